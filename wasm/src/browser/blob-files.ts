// Reads blobs for the core. A synchronous read costs about a millisecond and its garbage is freed late, so weights are
// streamed into reused buffers before the core asks for them.
import { failure, messageOf } from '../errors.js';
import { fileFinder, type GivenFiles, memoryFile, namesIn } from '../given-files.js';
import type { FileRange, HostFile, HostFiles } from '../host.js';
import { BlobBlocks } from './blob-blocks.js';

const SHORTEST_READ_BYTES = 64 << 10;
const LONGEST_READ_AHEAD_BYTES = 1 << 20;
const KEPT_READS = 256;
const SHORTEST_STREAM_BYTES = 256 << 10;
const MAX_GAP_BYTES = 64 << 10;
const MAX_PREFETCH_BYTES = 128 << 20;

interface Held extends FileRange {
  bytes: Uint8Array;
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
  readonly #blocks = new BlobBlocks();
  /** What a parser read between the large tensors: small ones, and the beginnings of the large. */
  readonly #shortReads: Held[] = [];
  #lastRead: Held | undefined;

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
    this.#blocks.release();
    for (const { path, offset, size } of mergeNeighbours(ranges)) {
      const blob = this.#find(path);
      if (!(blob instanceof Blob) || this.#blocks.heldBytes + size > MAX_PREFETCH_BYTES) continue;
      // A short range elsewhere, such as a bias, is not worth leaving the stream's place for.
      if (size < SHORTEST_STREAM_BYTES && !this.#blocks.isNear(blob, offset)) continue;
      await this.#blocks.hold(blob, path, offset, size).catch((error) => {
        throw cannotRead(path, error);
      });
    }
  }

  #read(blob: Blob, range: FileRange, out: Uint8Array): void {
    if (this.#blocks.copy(range.path, range.offset, out)) return;
    const isInLast = this.#lastRead && covers(this.#lastRead, range);
    const held = isInLast ? this.#lastRead : this.#shortReads.find((read) => covers(read, range));
    const { bytes, offset } = held ?? this.#readNow(blob, range);
    out.set(bytes.subarray(range.offset - offset, range.offset - offset + range.size));
  }

  /** Reads further ahead for as long as reads follow each other. */
  #readNow(blob: Blob, range: FileRange): Held {
    const last = this.#lastRead;
    const follows = last && covers({ ...last, size: last.size + MAX_GAP_BYTES }, { ...range, size: 0 });
    const ahead = follows ? Math.min(2 * last.size, LONGEST_READ_AHEAD_BYTES) : 0;
    try {
      const slice = blob.slice(range.offset, range.offset + Math.max(range.size, ahead, SHORTEST_READ_BYTES));
      const bytes = new Uint8Array(new FileReaderSync().readAsArrayBuffer(slice));
      if (bytes.length < range.size) throw new Error('it ended early');
      this.#lastRead = { ...range, size: bytes.length, bytes };
    } catch (error) {
      throw cannotRead(range.path, error);
    }
    if (this.#lastRead.size <= SHORTEST_READ_BYTES) this.#shortReads.push(this.#lastRead);
    if (this.#shortReads.length > KEPT_READS) this.#shortReads.shift();
    return this.#lastRead;
  }
}
