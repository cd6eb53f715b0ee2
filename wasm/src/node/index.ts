// The package in Node.
import { fileURLToPath } from 'node:url';
import type { Content, Converted, ConvertOptions, InspectOptions } from '../api.js';
import { failure } from '../errors.js';
import { gatherFiles } from '../given-files.js';
import type { Written } from '../host.js';
import { toCoreOptions } from '../options.js';
import type { Inspection, Report } from '../report.js';
import { convertToFileInWorker, inWorker } from './in-worker.js';
import type { NodeJob } from './worker.js';

export * from '../shared-exports.js';

/** A path, a `file:` URL, or the model itself. */
export type Source = string | URL | Content;

export interface Saved {
  report: Report;
  /** The path of the `.mnn` file. */
  model: string;
  /** The path of the `.mnn.weight` file, when weights are stored outside the model. */
  weights?: string;
}

function toPath(location: string | URL, what: string): string {
  if (typeof location === 'string' && location !== '') return location;
  if (location instanceof URL && location.protocol === 'file:') return fileURLToPath(location);
  throw failure('invalid-option', `${what} must be a path or a file: URL`);
}

/** Node cannot read a Blob synchronously, so it is loaded whole. */
async function bytesOf(content: Blob | Uint8Array): Promise<Uint8Array> {
  return content instanceof Blob ? new Uint8Array(await content.arrayBuffer()) : content;
}

async function jobSource(source: Source, companions: InspectOptions['companions']): Promise<NodeJob['source']> {
  if (typeof source === 'string' || source instanceof URL) {
    if (companions) throw failure('invalid-option', 'A model given by path takes its companions from its own folder');
    return toPath(source, 'The model');
  }
  const given = gatherFiles(source, companions);
  const loaded = new Map<string, Uint8Array>();
  for (const [name, content] of given.companions) loaded.set(name, await bytesOf(content));
  return { modelPath: given.modelPath, model: await bytesOf(given.model), companions: loaded };
}

/** Describes a model and lists what would block its conversion. Rejects only if it cannot be read as a model. */
export async function inspect(source: Source, options: InspectOptions = {}): Promise<Inspection> {
  const { companions, signal, ...rest } = options;
  const coreOptions = toCoreOptions(rest);
  return inWorker({ task: 'inspect', source: await jobSource(source, companions), options: coreOptions }, { signal });
}

/** Converts a model to the file `output`, which is replaced only on success. Rejects with a ConversionError. */
export function convert(source: Source, options: ConvertOptions & { output: string | URL }): Promise<Saved>;
/** Converts a model in memory. Rejects with a ConversionError. */
export function convert(source: Source, options?: ConvertOptions): Promise<Converted>;
export async function convert(
  source: Source,
  options: ConvertOptions & { output?: string | URL } = {},
): Promise<Saved | Converted> {
  const { companions, output, signal, onProgress, onDump, ...rest } = options;
  const controls = { signal, onProgress, onDump };
  const job = { options: toCoreOptions(rest), source: await jobSource(source, companions) };
  if (output !== undefined) return convertToFileInWorker(job.source, toPath(output, 'output'), job.options, controls);

  const written = await inWorker<Written<Uint8Array<ArrayBuffer>>>({ task: 'convert', ...job }, controls);
  return {
    report: written.report,
    model: new Blob([written.model]),
    ...(written.weights && { weights: new Blob([written.weights]) }),
    dispose: () => Promise.resolve(),
  };
}
