// Reads blobs for the core. A synchronous read costs about a millisecond and its garbage is freed late, so weights are
// streamed into one reused buffer before the core asks for them.
import { failure, messageOf } from '../errors.js';
import { fileFinder, type GivenFiles, memoryFile, namesIn } from '../given-files.js';
import type { FileRange, HostFile, HostFiles } from '../host.js';
import { BlobStream } from './blob-stream.js';

const READ_AHEAD_BYTES = 256 << 10;
const MAX_GAP_BYTES = 64 << 10;
const MAX_PREFETCH_BYTES = 128 << 20;

interface Held extends FileRange {
  bytes: () => Uint8Array;
}

function covers(outer: FileRange, inner: FileRange): boolean {
  const within = outer.offset <= inner.offset && inner.offset + inner.size <= outer.offset + outer.size;
  return within && outer.path === inner.path;
}

function mergeNeighbours(ranges: FileRange[]): FileRange[] {
  const merged: FileRange[] = [];
  for (const range of ranges.sort((a, b) => (a.path === b.path ? a.offset - b.offset : a.path < b.path ? -1 : 1))) {
    const last = merged.at(-1);
    if (last?.path === range.path && range.offset <= last.offset + last.size + MAX_GAP_BYTES) {
      last.size = Math.max(last.size, range.offset + range.size - last.offset);
    } else {
      merged.push({ ...range });
    }
  }
  return merged;
}

function cannotRead(path: string, cause: unknown) {
  const hint = 'If the file was moved or changed, choose it again.';
  return failure('read-failed', `Cannot read ${path}: ${messageOf(cause)}`, hint);
}

export class BlobFiles implements HostFiles {
  readonly modelPath: string;
  readonly list: (folder: string) => string[] | undefined;
  readonly #find: (path: string) => Blob | Uint8Array | undefined;
  readonly #stream = new BlobStream();
  #arena = new ArrayBuffer(0);
  #prefetched: Held[] = [];
  #readAhead: Held | undefined;

  constructor(given: GivenFiles) {
    this.modelPath = given.modelPath;
    this.#find = fileFinder(given);
    this.list = (folder) => namesIn(folder, given);
  }

  open(path: string): HostFile | undefined {
    const content = this.#find(path);
    if (!(content instanceof Blob)) return content && memoryFile(content);
    return { size: content.size, read: (offset, out) => this.#read(content, { path, offset, size: out.length }, out) };
  }

  async prefetch(ranges: FileRange[]): Promise<void> {
    let total = 0;
    const wanted = mergeNeighbours(ranges).filter(({ path, size }) => {
      if (!(this.#find(path) instanceof Blob) || total + size > MAX_PREFETCH_BYTES) return false;
      total += size;
      return true;
    });
    if (wanted.every((range) => this.#prefetched.some((held) => covers(held, range)))) return;

    this.#prefetched = [];
    if (this.#arena.byteLength < total) this.#arena = new ArrayBuffer(Math.min(2 * total, MAX_PREFETCH_BYTES));
    let used = 0;
    for (const range of wanted) {
      const blob = this.#find(range.path) as Blob;
      // A short range elsewhere, such as a bias, is not worth leaving the stream's place for.
      if (range.size < READ_AHEAD_BYTES && !this.#stream.isNear(blob, range.offset)) continue;
      const start = used;
      const bytes = () => new Uint8Array(this.#arena, start, range.size);
      this.#arena = await this.#stream.read(blob, range.offset, bytes()).catch((error) => {
        throw cannotRead(range.path, error);
      });
      this.#prefetched.push({ ...range, bytes });
      used += range.size;
    }
  }

  #read(blob: Blob, range: FileRange, out: Uint8Array): void {
    const held = this.#prefetched.find((candidate) => covers(candidate, range)) ?? this.#readNow(blob, range);
    const start = range.offset - held.offset;
    out.set(held.bytes().subarray(start, start + range.size));
  }

  #readNow(blob: Blob, range: FileRange): Held {
    if (this.#readAhead && covers(this.#readAhead, range)) return this.#readAhead;
    try {
      const slice = blob.slice(range.offset, range.offset + Math.max(range.size, READ_AHEAD_BYTES));
      const bytes = new Uint8Array(new FileReaderSync().readAsArrayBuffer(slice));
      if (bytes.length < range.size) throw new Error('it ended early');
      this.#readAhead = { ...range, size: bytes.length, bytes: () => bytes };
      return this.#readAhead;
    } catch (error) {
      throw cannotRead(range.path, error);
    }
  }
}
