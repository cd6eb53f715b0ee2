// Reads ranges of a blob through one stream that stays open while they follow each other. The browser then reads ahead
// as the core computes, which is several times as fast as a stream for each range.

const MAX_SKIP_BYTES = 1 << 20;

function byobReader(blob: Blob): ReadableStreamBYOBReader | undefined {
  try {
    return blob.stream().getReader({ mode: 'byob' });
  } catch {
    return undefined;
  }
}

export class BlobStream {
  #blob: Blob | undefined;
  #reader: ReadableStreamBYOBReader | undefined;
  #position = 0;
  #skipped = new ArrayBuffer(MAX_SKIP_BYTES);

  /** Whether the open stream is at `offset` of `blob`, or shortly before it. */
  isNear(blob: Blob, offset: number): boolean {
    return blob === this.#blob && offset >= this.#position && offset - this.#position <= MAX_SKIP_BYTES;
  }

  /** Fills `out`. That moves the memory of its buffer to a new ArrayBuffer, which is returned. */
  async read(blob: Blob, offset: number, out: Uint8Array<ArrayBuffer>): Promise<ArrayBuffer> {
    if (!this.isNear(blob, offset)) {
      await this.#reader?.cancel();
      this.#blob = blob;
      this.#position = offset;
      this.#reader = byobReader(blob.slice(offset));
    }
    if (!this.#reader) {
      out.set(new Uint8Array(await blob.slice(offset, offset + out.length).arrayBuffer()));
      return out.buffer;
    }
    this.#skipped = await this.#fill(this.#reader, new Uint8Array(this.#skipped, 0, offset - this.#position));
    return this.#fill(this.#reader, out);
  }

  async #fill(reader: ReadableStreamBYOBReader, out: Uint8Array<ArrayBuffer>): Promise<ArrayBuffer> {
    const end = out.byteOffset + out.length;
    let buffer = out.buffer;
    for (let at = out.byteOffset; at < end; ) {
      const { value, done } = await reader.read(new Uint8Array(buffer, at, end - at));
      if (done) throw new Error('it ended early');
      buffer = value.buffer;
      at += value.length;
      this.#position += value.length;
    }
    return buffer;
  }
}
