// A model on disk, the companion files in its folder, and the files that the options name.
import fs from 'node:fs';
import path from 'node:path';
import { failure } from '../errors.js';
import type { HostFile, HostFiles } from '../host.js';
import { type CoreOptions, pathsIn } from '../options.js';
import { DiskReader } from './disk-reader.js';

function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

export class DiskFiles extends DiskReader implements HostFiles {
  readonly modelPath: string;
  /** The user names these files and folders, so they may be anywhere. */
  readonly #named: string[];
  readonly #listed = new Set<string>();
  /** The model's own file. It is opened first, and differs from `modelPath` when that is a folder. */
  #modelFile: string | undefined;

  constructor(modelPath: string, options: CoreOptions) {
    super();
    this.modelPath = modelPath.replaceAll(path.sep, '/');
    this.#named = pathsIn(options);
  }

  override open(file: string): HostFile | undefined {
    const opened = super.open(file);
    if (!opened || this.#named.includes(file) || this.#listed.has(path.resolve(file, '..'))) return opened;
    if (isInside(this.modelPath, file)) this.#modelFile ??= file;
    if (file !== this.#modelFile) this.#refuseEscape(file);
    return opened;
  }

  list(folder: string): string[] | undefined {
    const names = this.namesIn(folder);
    // What is in a folder that the user names may be a link to anywhere.
    if (names && this.#named.includes(folder)) this.#listed.add(path.resolve(folder));
    return names;
  }

  #refuseEscape(companion: string): void {
    const real = fs.realpathSync.native(companion);
    const modelFile = this.#modelFile ?? this.modelPath;
    const folders = [path.dirname(modelFile), ...this.#named].filter((folder) => fs.existsSync(folder));
    if (folders.some((folder) => isInside(fs.realpathSync.native(folder), real))) return;
    // In Hugging Face's cache the model and its data are both links into one store.
    if (this.#modelFile && path.dirname(real) === path.dirname(fs.realpathSync.native(modelFile))) return;
    const hint = "If you trust it, copy the file into the model's folder.";
    throw failure('unsafe-path', `${companion} leads out of the model's folder through a link`, hint);
  }
}
