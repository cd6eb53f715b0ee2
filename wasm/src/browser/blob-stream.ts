// Reads a blob's blocks in order. The browser reads ahead as the core computes, so one stream that stays open is
// several times as fast as a stream for each range.

export const BLOCK_BYTES = 1 << 20;

type Block = Uint8Array<ArrayBuffer>;

// Chromium collects a BYOB reader that only its own pending read refers to, and that read then never ends.
const openStreams = new Set<BlobStream>();

function byobReader(blob: Blob): ReadableStreamBYOBReader | undefined {
  try {
    return blob.stream().getReader({ mode: 'byob' });
  } catch {
    return undefined;
  }
}

export class BlobStream {
  readonly #reader: ReadableStreamBYOBReader | undefined;

  constructor(
    readonly blob: Blob,
    /** The index of the block that comes next. */
    public next: number,
  ) {
    this.#reader = byobReader(blob.slice(next * BLOCK_BYTES));
    openStreams.add(this);
  }

  /** Takes over the memory of `spare`, which has a block's size. */
  async read(spare: ArrayBuffer): Promise<Block> {
    const offset = this.next++ * BLOCK_BYTES;
    const size = Math.min(BLOCK_BYTES, this.blob.size - offset);
    let block = new Uint8Array(spare, 0, size);
    if (!this.#reader) {
      const bytes = new Uint8Array(await this.blob.slice(offset, offset + size).arrayBuffer());
      if (bytes.length < size) throw new Error('it ended early');
      block.set(bytes);
      return block;
    }
    for (let filled = 0; filled < size; ) {
      const piece = await this.#reader.read(block.subarray(filled));
      if (piece.done) throw new Error('it ended early');
      block = new Uint8Array(piece.value.buffer, 0, size);
      filled += piece.value.length;
    }
    return block;
  }

  close(): void {
    openStreams.delete(this);
    this.#reader?.cancel().catch(() => {});
  }
}
