// Writes a file. What one step of the core made goes to the disk on another thread, while the core makes the next.
import fs from 'node:fs';
import type { HostSink } from '../host.js';
import { asWriteFailure, writing } from './system-error.js';

/** More than most steps make. What does not fit is written at once. */
const BUFFER_BYTES = 4 << 20;
/** A smaller file is written at once too, since it would not make up for the buffers. */
const SMALLEST_BUFFERED_FILE = 32 << 20;

async function writeAll(descriptor: number, bytes: Uint8Array, position: number): Promise<void> {
  for (let done = 0; done < bytes.length; ) {
    done += await new Promise<number>((resolve, reject) =>
      fs.write(descriptor, bytes, done, bytes.length - done, position + done, (error, count) =>
        error ? reject(error) : resolve(count),
      ),
    );
  }
}

export class FileSink implements HostSink<string> {
  readonly #name: string;
  readonly #descriptor: number;
  #isOpen = true;
  #filling: Uint8Array;
  #draining: Uint8Array;
  #filled = 0;
  /** Where in the file `#filling` begins. */
  #position = 0;
  #drained: Promise<void> = Promise.resolve();

  /** `name` is the file's as the user spelt it. */
  constructor(name: string, descriptor: number, size: number) {
    this.#name = name;
    this.#descriptor = descriptor;
    this.#filling = new Uint8Array(size < SMALLEST_BUFFERED_FILE ? 0 : BUFFER_BYTES);
    this.#draining = new Uint8Array(this.#filling.length);
  }

  append(bytes: Uint8Array): void {
    if (this.#filled + bytes.length <= this.#filling.length) {
      this.#filling.set(bytes, this.#filled);
      this.#filled += bytes.length;
    } else {
      this.#writeNow(this.#takeFilled());
      this.#writeNow(bytes);
    }
  }

  async endStep(): Promise<void> {
    await this.#drained;
    const bytes = this.#takeFilled();
    this.#drained = writeAll(this.#descriptor, bytes, this.#position).catch((cause) => {
      throw asWriteFailure(this.#name, cause);
    });
    // Whoever next waits for it hears of a failure, which is not unhandled till then.
    this.#drained.catch(() => {});
    this.#position += bytes.length;
    [this.#filling, this.#draining] = [this.#draining, this.#filling];
  }

  async finish(): Promise<string> {
    await this.#drained;
    this.#writeNow(this.#takeFilled());
    await this.close();
    return this.#name;
  }

  /** Waits for a write that is under way, which would otherwise land in the next file to get this descriptor. */
  async close(): Promise<void> {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    await this.#drained.catch(() => {});
    writing(this.#name, () => fs.closeSync(this.#descriptor));
  }

  #takeFilled(): Uint8Array {
    const bytes = this.#filling.subarray(0, this.#filled);
    this.#filled = 0;
    return bytes;
  }

  #writeNow(bytes: Uint8Array): void {
    writing(this.#name, () => {
      for (let done = 0; done < bytes.length; ) {
        done += fs.writeSync(this.#descriptor, bytes, done, bytes.length - done, this.#position + done);
      }
    });
    this.#position += bytes.length;
  }
}

/** The files of one output. */
export class FileSinks {
  readonly #sinks: FileSink[] = [];

  add(name: string, descriptor: number, size: number): FileSink {
    const sink = new FileSink(name, descriptor, size);
    this.#sinks.push(sink);
    return sink;
  }

  async closeAll(): Promise<void> {
    for (const sink of this.#sinks.splice(0)) await sink.close();
  }
}
