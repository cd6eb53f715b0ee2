// An instance of the WebAssembly module, and how files, sinks and results cross into and out of it.
import createModule, { type MainModule } from 'tomnn-core';
import { ConversionError, diagnosticsOf, failure } from './errors.js';
import type { HostFiles, HostSink } from './host.js';
import type { Diagnostic } from './reports.generated.js';

// The bundler defers what is required. These libraries build tables as they load, and few models need them.
const inflater = (): typeof import('./inflate.js') => require('./inflate.js');
const pictures = (): typeof import('./picture.js') => require('./picture.js');

/** Each call gets a fresh instance, so a trap cannot harm the next one. */
export async function withInstance<T>(
  module: WebAssembly.Module,
  use: (core: MainModule) => T | Promise<T>,
): Promise<T> {
  let lastWords: string | undefined;
  const core = await createModule({
    inflateInto: (deflated: Uint8Array, out: Uint8Array) => inflater().inflateInto(deflated, out),
    decodePicture: (file: Uint8Array) => pictures().decodePicture(file),
    locateFile: (name: string) => name,
    printErr(line: string) {
      lastWords ??= line;
    },
    instantiateWasm(imports: WebAssembly.Imports, receive: (instance: WebAssembly.Instance) => void) {
      receive(new WebAssembly.Instance(module, imports));
    },
  });
  try {
    return await use(core);
  } catch (error) {
    // A failed assertion prints its text and then traps.
    throw error instanceof WebAssembly.RuntimeError && lastWords ? new Error(lastWords) : error;
  }
}

/** Turns an exception into a value, since C++ cannot catch it. */
function attempt<T>(action: () => T): { value: T } | { error: Diagnostic | undefined } {
  try {
    return { value: action() };
  } catch (error) {
    return { error: diagnosticsOf(error)[0] };
  }
}

export function unwrap<T>(outcome: string, files?: CoreFiles): T {
  const { value, diagnostics } = JSON.parse(outcome) as { value: T; diagnostics?: Diagnostic[] };
  if (diagnostics) throw new ConversionError(files?.nameMissing(diagnostics) ?? diagnostics);
  return value;
}

export class CoreFiles {
  readonly #files: HostFiles;
  readonly #missing: string[] = [];

  constructor(files: HostFiles) {
    this.#files = files;
  }

  /** Called by the core. */
  open(path: string) {
    return attempt(() => {
      const file = this.#files.open(path);
      if (!file) this.#missing.push(path);
      return file && { size: file.size, read: (at: number, out: Uint8Array) => attempt(() => file.read(at, out)) };
    });
  }

  /** Called by the core. */
  list(folder: string) {
    return attempt(() => this.#files.list(folder));
  }

  /** Gives each diagnostic about a missing companion the path that was looked for. */
  nameMissing(diagnostics: Diagnostic[]): Diagnostic[] {
    return diagnostics.map((diagnostic) => {
      const quoted =
        diagnostic.code === 'missing-external-data' && / '(.+)',? (?:is|are) missing/s.exec(diagnostic.message)?.[1];
      const file = quoted && this.#missing.find((path) => path === quoted || path.endsWith(`/${quoted}`));
      return file ? { ...diagnostic, file } : diagnostic;
    });
  }
}

/** Holds the core to the size that it announced, on which the hosts rely. */
export function sinkForCore(sink: HostSink<unknown> | undefined, size: number) {
  let written = 0;
  const mismatch = () => failure('internal', `The writer announced ${size} bytes but gave ${written}`);
  const append = (bytes: Uint8Array) => {
    written += bytes.length;
    if (written > size) throw mismatch();
    sink?.append(bytes);
  };
  return {
    append: (bytes: Uint8Array) => attempt(() => append(bytes)),
    checkWhole() {
      if (written !== size) throw mismatch();
    },
  };
}
