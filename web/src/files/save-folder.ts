// Hands a language model's folder to the user. Both ways stream, so that no file is in memory as a whole.
import { BlobReader, BlobWriter, ZipWriter } from '@zip.js/zip.js/lib/zip-core-custom.js';
import type { GeneratedFile } from 'tomnn';
import type { Controls } from '../state/task.js';

/** Calls `write` for each file, with what it is to tell of the bytes that it has written. */
async function eachFile(
  files: GeneratedFile[],
  { onProgress }: Controls,
  write: (file: GeneratedFile, tell: (bytes: number) => void) => Promise<unknown>,
): Promise<void> {
  const total = files.reduce((sum, { content }) => sum + content.size, 0);
  let done = 0;
  for (const file of files) {
    await write(file, (bytes) => onProgress({ stage: 'write', done: done + bytes, total }));
    done += file.content.size;
  }
}

/** Codes do not compress, so the files are stored. */
export async function zipOf(folder: string, files: GeneratedFile[], controls: Controls): Promise<Blob> {
  const { signal } = controls;
  const zip = new ZipWriter(new BlobWriter(), { level: 0, useWebWorkers: false, signal });
  await eachFile(files, controls, ({ name, content }, tell) =>
    zip.add(`${folder}/${name}`, new BlobReader(content), { onprogress: async (bytes) => tell(bytes) }),
  );
  return zip.close();
}

/** Makes a new folder, with a number after its name if that is taken, and gives that name. */
export async function saveInto(
  parent: FileSystemDirectoryHandle,
  wanted: string,
  files: GeneratedFile[],
  controls: Controls,
): Promise<string> {
  const taken = new Set<string>();
  for await (const name of parent.keys()) taken.add(name.toLowerCase());
  let name = wanted;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${wanted}-${number}`;
  const folder = await parent.getDirectoryHandle(name, { create: true });
  // Apps know a model by this file, so it comes once the rest is there.
  const configLast = files.toSorted((a, b) => Number(a.name === 'config.json') - Number(b.name === 'config.json'));
  try {
    await eachFile(configLast, controls, async (file, tell) => {
      let bytes = 0;
      const counter = new TransformStream<Uint8Array, Uint8Array>({
        transform(chunk, next) {
          bytes += chunk.length;
          tell(bytes);
          next.enqueue(chunk);
        },
      });
      const sink = await (await folder.getFileHandle(file.name, { create: true })).createWritable();
      await file.content.stream().pipeThrough(counter).pipeTo(sink, { signal: controls.signal });
    });
  } catch (error) {
    await parent.removeEntry(name, { recursive: true }).catch(() => {});
    throw error;
  }
  return name;
}
