// The blocks of blobs that were streamed last. A graph reads its weights in nearly the order of its file, so keeping a
// few blocks behind, and reading through short gaps ahead, lets one stream serve a whole model.
import { BLOCK_BYTES, BlobStream } from './blob-stream.js';

const KEPT_BLOCKS = 24;
const LONGEST_GAP_BLOCKS = 12;

function* blocksOf(offset: number, size: number): Generator<number> {
  for (let index = Math.floor(offset / BLOCK_BYTES); index * BLOCK_BYTES < offset + size; index++) yield index;
}

const keyOf = (path: string, index: number) => `${index} ${path}`;

export class BlobBlocks {
  /** From the oldest. */
  readonly #blocks = new Map<string, Uint8Array<ArrayBuffer>>();
  #stream: BlobStream | undefined;
  readonly #needed = new Set<string>();

  /** Lets go of the blocks of earlier calls to `hold`. */
  release(): void {
    this.#needed.clear();
  }

  isNear(blob: Blob, offset: number): boolean {
    const gap = Math.floor(offset / BLOCK_BYTES) - (this.#stream?.next ?? 0);
    return this.#stream?.blob === blob && gap >= 0 && gap <= LONGEST_GAP_BLOCKS;
  }

  get heldBytes(): number {
    return this.#needed.size * BLOCK_BYTES;
  }

  /** Streams what is missing of the range, and keeps it until `release`. */
  async hold(blob: Blob, path: string, offset: number, size: number): Promise<void> {
    for (const index of blocksOf(offset, size)) this.#needed.add(keyOf(path, index));
    for (const index of blocksOf(offset, size)) {
      if (this.#blocks.has(keyOf(path, index))) continue;
      if (!this.#stream || !this.isNear(blob, index * BLOCK_BYTES)) {
        this.#stream?.close();
        this.#stream = new BlobStream(blob, index);
      }
      while (this.#stream.next <= index) {
        const key = keyOf(path, this.#stream.next);
        this.#blocks.set(key, await this.#stream.read(this.#spareBuffer()));
      }
    }
  }

  /** Fills `out` if all of its blocks are there. */
  copy(path: string, offset: number, out: Uint8Array): boolean {
    for (const index of blocksOf(offset, out.length)) {
      const block = this.#blocks.get(keyOf(path, index));
      if (!block) return false;
      const start = offset - index * BLOCK_BYTES;
      out.set(block.subarray(Math.max(start, 0), start + out.length), Math.max(-start, 0));
    }
    return true;
  }

  #spareBuffer(): ArrayBuffer {
    if (this.#blocks.size < KEPT_BLOCKS) return new ArrayBuffer(BLOCK_BYTES);
    for (const [key, block] of this.#blocks) {
      if (!this.#needed.has(key) && this.#blocks.delete(key)) return block.buffer;
    }
    return new ArrayBuffer(BLOCK_BYTES);
  }
}
