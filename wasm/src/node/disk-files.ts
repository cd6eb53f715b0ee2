// A model on disk, and the companion files in its folder.
import fs from 'node:fs';
import path from 'node:path';
import { ConversionError, failure } from '../errors.js';
import type { HostFile, HostFiles } from '../host.js';
import { cannotRead, errorCode } from './system-error.js';

// A model can have a companion file for each of thousands of tensors.
const MAX_DESCRIPTORS = 32;

const identityOf = ({ dev, ino }: fs.BigIntStats) => `${dev}:${ino}`;

function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

export class DiskFiles implements HostFiles {
  readonly modelPath: string;
  readonly #definition: unknown;
  readonly #descriptors = new Map<string, number>();
  readonly #identities = new Set<string>();

  /** `definition` is a Caffe model's other half. The user names it, so it may be anywhere. */
  constructor(modelPath: string, definition?: unknown) {
    this.#definition = definition;
    this.modelPath = modelPath.replaceAll(path.sep, '/');
  }

  open(file: string): HostFile | undefined {
    if (file.includes('\0')) return undefined;
    try {
      const stats = fs.statSync(file, { bigint: true });
      if (file !== this.modelPath && file !== this.#definition) this.#refuseEscape(file);
      if (!stats.isFile()) throw cannotRead(file, stats.isDirectory() ? 'it is a folder' : 'it is not a regular file');
      this.#identities.add(identityOf(stats));
      return { size: Number(stats.size), read: (offset, out) => this.#read(file, offset, out) };
    } catch (error) {
      if (['ENOENT', 'ENOTDIR'].includes(errorCode(error))) return undefined;
      throw error instanceof ConversionError ? error : cannotRead(file, error);
    }
  }

  /** Whether `file` is, under any name, one of those that were opened. */
  includes(file: string): boolean {
    const stats = fs.statSync(file, { bigint: true, throwIfNoEntry: false });
    return stats !== undefined && this.#identities.has(identityOf(stats));
  }

  #refuseEscape(companion: string): void {
    const real = fs.realpathSync.native(companion);
    if (isInside(fs.realpathSync.native(path.dirname(this.modelPath)), real)) return;
    // In Hugging Face's cache the model and its data are both links into one store.
    if (path.dirname(real) === path.dirname(fs.realpathSync.native(this.modelPath))) return;
    const hint = "If you trust it, copy the file into the model's folder.";
    throw failure('unsafe-path', `${companion} leads out of the model's folder through a link`, hint);
  }

  #descriptor(file: string): number {
    const known = this.#descriptors.get(file);
    if (known !== undefined) return known;
    if (this.#descriptors.size === MAX_DESCRIPTORS) {
      for (const descriptor of this.#descriptors.values()) fs.closeSync(descriptor);
      this.#descriptors.clear();
    }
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
