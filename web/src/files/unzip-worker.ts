// Unpacks one zip file. It answers with the files, or with null if it cannot.
import { baseName } from '../../../wasm/src/paths.js';
import { type GivenFile, isHidden, MOST_FILES } from './given.js';
import { listZip } from './zip.js';

async function unpack(zip: GivenFile): Promise<GivenFile[]> {
  const entries = (await listZip(zip.file)).filter(({ path }) => !isHidden(path));
  // A PyTorch model is a zip file itself.
  if (entries.some(({ path }) => /^[^/]*\/(constants\.pkl|archive_format)$/.test(path))) return [zip];
  const files: GivenFile[] = [];
  for (const entry of entries.slice(0, MOST_FILES + 1)) {
    const file = new File([await entry.read()], baseName(entry.path));
    files.push({ path: `${zip.path}/${entry.path.replace(/^\.?\//, '')}`, file });
  }
  return files;
}

self.onmessage = async ({ data }: MessageEvent<GivenFile>) => self.postMessage(await unpack(data).catch(() => null));
