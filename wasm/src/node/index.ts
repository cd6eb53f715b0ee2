// The package in Node.
import { fileURLToPath } from 'node:url';
import type {
  CheckOptions,
  CodeOptions,
  Content,
  Converted,
  ConvertOptions,
  GeneratedFile,
  InspectOptions,
  MnnFiles,
  RewriteOptions,
} from '../api.js';
import { Calls } from '../calls.js';
import { failure } from '../errors.js';
import { type GivenFiles, gatherFiles, gatherMnnFiles } from '../given-files.js';
import type { GraphRewrite, ModelGraphs } from '../graph.js';
import type { Written } from '../host.js';
import type { CheckReport, Inspection, PassInfo, Report } from '../reports.generated.js';
import { convertToFileInWorker, inWorker } from './in-worker.js';
import type { Bytes } from './memory-files.js';
import { cannotRead } from './system-error.js';
import type { NodeFiles } from './worker.js';

export * from '../shared-exports.js';

/** A path, a `file:` URL, or the model itself. */
export type Source = string | URL | Content;

export interface Saved {
  report: Report;
  /** The path of the `.mnn` file. */
  model: string;
  /** The path of the `.mnn.weight` file, when weights are stored outside the model. */
  weights?: string;
  /** With the option `check`, `checkInputs` or `testdir`. */
  check?: CheckReport;
  /** With the option `emit` or `driver`. Each `content` is a path, beside the model's. */
  code?: GeneratedFile<string>[];
  /** Of a language model: all the files of its folder, `model` and `weights` among them. Each `content` is a path. */
  files?: GeneratedFile<string>[];
}

const isLocation = (source: Source) => typeof source === 'string' || source instanceof URL;

function toPath(location: string | URL, what: string): string {
  if (typeof location === 'string' && location !== '') return location;
  if (location instanceof URL && location.protocol === 'file:') return fileURLToPath(location);
  throw failure('invalid-option', `${what} must be a path or a file: URL`);
}

/** Node cannot read a Blob synchronously, so it is loaded whole. */
async function bytesOf(content: Blob | Uint8Array): Promise<Uint8Array> {
  if (!(content instanceof Blob)) return content;
  try {
    return new Uint8Array(await content.arrayBuffer());
  } catch (cause) {
    // One from fs.openAsBlob fails when its file has changed.
    throw cannotRead('a Blob', cause);
  }
}

async function loaded({ modelPath, model, companions }: GivenFiles): Promise<NodeFiles> {
  const contents = new Map<string, Uint8Array>();
  for (const [name, content] of companions) contents.set(name, await bytesOf(content));
  return { modelPath, model: await bytesOf(model), companions: contents };
}

const calls = new Calls<Source, NodeFiles>({
  sourceFiles(source, companions) {
    if (!isLocation(source)) return loaded(gatherFiles(source, companions));
    if (companions) throw failure('invalid-option', 'A model given by path takes its companions from its own folder');
    return toPath(source, 'The model');
  },
  convertedFiles(files) {
    if (!isLocation(files?.model)) return loaded(gatherMnnFiles(files as MnnFiles));
    return toPath(files.model, 'The converted model');
  },
  modelPathOf: (files) => (typeof files === 'string' ? files.replaceAll('\\', '/') : files.modelPath),
  run: inWorker,
});

const asBlobs = (files: GeneratedFile<Bytes>[]) =>
  files.map((file) => ({ ...file, content: new Blob([file.content]) }));

/** Converts a model to the file `output`, or a language model to that folder, which is replaced only on success. */
export function convert(source: Source, options: ConvertOptions & { output: string | URL }): Promise<Saved>;
/** Converts a model in memory. Rejects with a ConversionError. */
export function convert(source: Source, options?: ConvertOptions): Promise<Converted>;
export async function convert(
  source: Source,
  { output, ...options }: ConvertOptions & { output?: string | URL } = {},
): Promise<Saved | Converted> {
  const { job, controls } = await calls.conversion(source, options);
  if (output !== undefined) return convertToFileInWorker(job, toPath(output, 'output'), controls);

  const { model, weights, code, files, ...reports } = await inWorker<Written<Bytes>>(job, controls);
  const folder = files && asBlobs(files);
  return {
    ...reports,
    model: folder?.[0]?.content ?? new Blob([model]),
    ...(weights && { weights: folder?.[1]?.content ?? new Blob([weights]) }),
    ...(folder && { files: folder }),
    ...(code && { code: asBlobs(code) }),
    dispose: () => Promise.resolve(),
  };
}

/** Describes a model and lists what would block its conversion. Rejects only if it cannot be read as a model. */
export function inspect(source: Source, options: InspectOptions = {}): Promise<Inspection> {
  return calls.describe('inspect', source, options);
}

/** The report that `convert` would give, with exact sizes, without writing the weights. */
export function plan(source: Source, options: ConvertOptions = {}): Promise<Report> {
  return calls.describe('plan', source, options);
}

/** The model's graph before and after conversion, as data to draw. */
export function describeGraph(source: Source, options: InspectOptions = {}): Promise<ModelGraphs> {
  return calls.describe('describeGraph', source, options);
}

/** Compares a converted model with its source. A mismatch is a verdict, and does not reject. */
export function check(source: Source, converted: MnnFiles<Source>, options: CheckOptions = {}): Promise<CheckReport> {
  return calls.check(source, converted, options);
}

/** The programs that the options `emit` and `driver` ask for. */
export async function generateCode(
  converted: MnnFiles<Source>,
  options: CodeOptions<Source>,
): Promise<GeneratedFile[]> {
  return asBlobs(await calls.generateCode(converted, options));
}

/** Runs `passes` on a graph in the text form that `dumpPass` shows. */
export function rewriteGraph(text: string, options: RewriteOptions = {}): Promise<GraphRewrite> {
  return calls.rewriteGraph(text, options);
}

/** The optimizer's passes, for the options `passes` and `skipPasses`. */
export function listPasses(): Promise<PassInfo[]> {
  return inWorker({ task: 'listPasses', options: {} }, {});
}
