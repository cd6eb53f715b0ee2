// Positioned reads of regular files, through a bounded number of descriptors.
import fs from 'node:fs';
import { failure } from '../errors.js';
import type { HostFile } from '../host.js';
import { cannotRead, errorCode } from './system-error.js';

// A model can have a companion file for each of thousands of tensors.
const MAX_DESCRIPTORS = 32;

const identityOf = ({ dev, ino }: fs.BigIntStats) => `${dev}:${ino}`;
// A copy may put the time of modification back, but not that of the last change.
const versionOf = (stats: fs.BigIntStats) => `${identityOf(stats)}:${stats.size}:${stats.mtimeNs}:${stats.ctimeNs}`;

function currentVersion(file: string): string | undefined {
  try {
    return versionOf(fs.statSync(file, { bigint: true }));
  } catch {
    return undefined;
  }
}

function changed(file: string) {
  const hint = 'Try again when nothing else is writing it.';
  return failure('read-failed', `Cannot read ${file}: it changed while it was being read`, hint);
}

export class DiskReader {
  readonly #descriptors = new Map<string, number>();
  readonly #identities = new Set<string>();
  /** Of each file, when it was first opened. */
  readonly #versions = new Map<string, string>();

  open(file: string): HostFile | undefined {
    if (file.includes('\0')) return undefined;
    try {
      const stats = fs.statSync(file, { bigint: true });
      if (!stats.isFile()) throw new Error(stats.isDirectory() ? 'it is a folder' : 'it is not a regular file');
      this.#identities.add(identityOf(stats));
      if (!this.#versions.has(file)) this.#versions.set(file, versionOf(stats));
      return { size: Number(stats.size), read: (offset, out) => this.#read(file, offset, out) };
    } catch (error) {
      if (['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'].includes(errorCode(error))) return undefined;
      throw cannotRead(file, error);
    }
  }

  protected namesIn(folder: string): string[] | undefined {
    try {
      return fs.readdirSync(folder);
    } catch (error) {
      if (['ENOENT', 'ENOTDIR', 'ENAMETOOLONG', 'ERR_INVALID_ARG_VALUE'].includes(errorCode(error))) return undefined;
      throw cannotRead(folder, error);
    }
  }

  /** Whether `file` is, under any name, one of those that were opened. */
  includes(file: string): boolean {
    const stats = fs.statSync(file, { bigint: true, throwIfNoEntry: false });
    return stats !== undefined && this.#identities.has(identityOf(stats));
  }

  /** Closes the files, as Windows needs before one is replaced. A later read opens its file again. */
  release(): void {
    this.#close();
    for (const [file, version] of this.#versions) if (currentVersion(file) !== version) throw changed(file);
  }

  #close(): void {
    for (const descriptor of this.#descriptors.values()) fs.closeSync(descriptor);
    this.#descriptors.clear();
  }

  #descriptor(file: string): number {
    const known = this.#descriptors.get(file);
    if (known !== undefined) return known;
    if (this.#descriptors.size === MAX_DESCRIPTORS) this.#close();
    const descriptor = fs.openSync(file, 'r');
    this.#descriptors.set(file, descriptor);
    return descriptor;
  }

  #read(file: string, offset: number, out: Uint8Array): void {
    try {
      const descriptor = this.#descriptor(file);
      for (let done = 0; done < out.length; ) {
        const count = fs.readSync(descriptor, out, done, Math.min(out.length - done, 2 ** 30), offset + done);
        if (count === 0) throw new Error('it became shorter while it was being read');
        done += count;
      }
    } catch (error) {
      throw cannotRead(file, error);
    }
  }
}
