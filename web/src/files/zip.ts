// Reads a zip file without holding it in memory: a stored entry is a slice of it, and the browser inflates the others.
import { BlobReader, BlobWriter, type FileEntry, ZipReader } from '@zip.js/zip.js/lib/zip-core-custom.js';

export interface ZipEntry {
  path: string;
  /** Throws if the entry is damaged or encrypted. */
  read(): Promise<Blob>;
}

const STORED = 0;

async function contentOf(zip: Blob, entry: FileEntry): Promise<Blob> {
  if (entry.compressionMethod !== STORED || entry.encrypted) {
    return entry.getData(new BlobWriter(), { checkCrc32: true });
  }
  // This reads only the entry's header.
  await entry.getData(new WritableStream(), { checkOverlappingEntryOnly: true });
  const start = entry.localDirectory?.dataOffset ?? zip.size;
  const content = zip.slice(start, start + entry.compressedSize);
  if (content.size !== entry.uncompressedSize) throw new Error('The zip file is damaged');
  return content;
}

/** Throws if the file is no whole zip file. */
export async function listZip(zip: Blob): Promise<ZipEntry[]> {
  // The names never reach a disk, so none is unsafe.
  const options = { useWebWorkers: false, filenameEncoding: 'utf-8', strictness: 'tolerant' } as const;
  const entries = await new ZipReader(new BlobReader(zip), options).getEntries();
  return entries
    .filter((entry) => !entry.directory)
    .map((entry) => ({ path: entry.filename.replaceAll('\\', '/'), read: () => contentOf(zip, entry) }))
    .filter(({ path }) => !path.endsWith('/'));
}
