// Models and results that are bytes, and not on the disk.
import { failure } from '../errors.js';
import { fileFinder, type GivenFiles, memoryFile, mnnFiles, namesIn } from '../given-files.js';
import type { HostFiles, HostSink, Part, Store, Written } from '../host.js';

export type Bytes = Uint8Array<ArrayBuffer>;

const MAX_BYTES_IN_MEMORY = 2 ** 32 - 1;

export function memoryFiles(given: GivenFiles<Uint8Array>): HostFiles {
  const find = fileFinder(given);
  return {
    modelPath: given.modelPath,
    open(path) {
      const bytes = find(path);
      return bytes && memoryFile(bytes);
    },
    list: (folder) => namesIn(folder, given),
  };
}

export class MemoryStore implements Store<Bytes> {
  /** To be handed to the main thread without a copy. */
  readonly buffers: ArrayBuffer[] = [];

  create(_: Part, size: number): HostSink<Bytes> {
    if (size > MAX_BYTES_IN_MEMORY) {
      throw failure('write-failed', 'The result is too large to hold in memory', 'Give the `output` option a path.');
    }
    const whole = new Uint8Array(size);
    this.buffers.push(whole.buffer);
    let filled = 0;
    return {
      append(bytes) {
        whole.set(bytes, filled);
        filled += bytes.length;
      },
      finish: () => whole,
    };
  }

  readBack(written: Written<Bytes>): HostFiles {
    return memoryFiles(mnnFiles(written));
  }
}
