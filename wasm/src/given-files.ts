// A model and its companions that the caller handed over, as opposed to those found on a disk.
import type { Content, InspectOptions, MnnFiles } from './api.js';
import { failure } from './errors.js';
import type { HostFile } from './host.js';
import { baseName } from './paths.js';

export interface GivenFiles<T = Blob | Uint8Array> {
  modelPath: string;
  model: T;
  companions: Map<string, T>;
}

function checked(content: Content, what: string): Blob | Uint8Array {
  if (content instanceof Blob) return content;
  if (ArrayBuffer.isView(content)) return new Uint8Array(content.buffer, content.byteOffset, content.byteLength);
  if (content instanceof ArrayBuffer) return new Uint8Array(content);
  throw failure('invalid-option', `${what} must be a File, a Blob, an ArrayBuffer or a Uint8Array`);
}

export function gatherFiles(source: Content, companions: InspectOptions['companions'] = []): GivenFiles {
  const named: [string, Content][] =
    Symbol.iterator in companions ? Array.from(companions, (file) => [file.name, file]) : Object.entries(companions);
  if (named.some(([name]) => !name)) {
    throw failure(
      'invalid-option',
      'A companion has no name',
      'Pass File objects, or an object from names to contents.',
    );
  }
  return {
    model: checked(source, 'The model'),
    modelPath: (source instanceof File && baseName(source.name)) || 'model',
    companions: new Map(named.map(([name, content]) => [name, checked(content, `The companion "${name}"`)])),
  };
}

/** The name that a model's result goes by, where the caller has given none. */
export function resultName(modelPath: string): string {
  return baseName(modelPath).replace(/(?<=.)(\.mnn)?\.[^.]*$|$/i, '.mnn');
}

export function mnnFiles<T>({ model, weights }: MnnFiles<T>, modelPath = 'model.mnn'): GivenFiles<T> {
  return { modelPath, model, companions: new Map(weights === undefined ? [] : [[`${modelPath}.weight`, weights]]) };
}

export function gatherMnnFiles(files: MnnFiles): GivenFiles {
  const model = checked(files?.model, "The converted model's `model`");
  const weights = files.weights && checked(files.weights, "The converted model's `weights`");
  return mnnFiles({ model, weights }, model instanceof File ? resultName(model.name) : undefined);
}

/** Finds the file that the core asks for. */
export function fileFinder<T>({ modelPath, model, companions }: GivenFiles<T>): (path: string) => T | undefined {
  // A file picker drops folders, so a bare name may stand for a path, but never for two different ones.
  const standsFor = new Map<string, string>();
  return (asked) => {
    if (asked === modelPath) return model;
    const path = asked.replace(/(^|(?<=\/))(\.\/)+/g, '');
    const name = companions.has(path) ? path : baseName(path);
    if ((standsFor.get(name) ?? path) !== path) return undefined;
    standsFor.set(name, path);
    return companions.get(name);
  };
}

/** A folder is there when a companion's name starts with it. */
export function namesIn(folder: string, { companions }: GivenFiles<unknown>): string[] | undefined {
  const start = folder.replace(/\/?$/, '/');
  const names = [...companions.keys()].filter((path) => path.startsWith(start)).map((path) => path.slice(start.length));
  return names.length > 0 ? names.filter((name) => !name.includes('/')) : undefined;
}

export function memoryFile(bytes: Uint8Array): HostFile {
  return { size: bytes.length, read: (offset, out) => out.set(bytes.subarray(offset, offset + out.length)) };
}
