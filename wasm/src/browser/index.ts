// The package in a browser.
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
import { type GivenFiles, gatherFiles, gatherMnnFiles } from '../given-files.js';
import type { GraphRewrite, ModelGraphs } from '../graph.js';
import type { Written } from '../host.js';
import type { CheckReport, Inspection, PassInfo, Report } from '../reports.generated.js';
import { inWorker } from './in-worker.js';
import { claimWorkspace } from './storage.js';

export * from '../shared-exports.js';
export { removeAbandonedResults } from './storage.js';

const calls = new Calls<Content, GivenFiles>({
  sourceFiles: gatherFiles,
  convertedFiles: gatherMnnFiles,
  modelPathOf: ({ modelPath }) => modelPath,
  run: inWorker,
});

/** Converts a model. Rejects with a ConversionError. */
export async function convert(source: Content, options: ConvertOptions = {}): Promise<Converted> {
  const { job, controls } = await calls.conversion(source, options);
  const workspace = await claimWorkspace();
  const dispose = async () => workspace?.release();
  try {
    return { ...(await inWorker<Written<Blob>>({ ...job, workspace: workspace?.name }, controls)), dispose };
  } catch (error) {
    // Not awaited, so that cancelling is immediate.
    void dispose();
    throw error;
  }
}

/** Describes a model and lists what would block its conversion. Rejects only if it cannot be read as a model. */
export function inspect(source: Content, options: InspectOptions = {}): Promise<Inspection> {
  return calls.describe('inspect', source, options);
}

/** The report that `convert` would give, with exact sizes, without writing the weights. */
export function plan(source: Content, options: ConvertOptions = {}): Promise<Report> {
  return calls.describe('plan', source, options);
}

/** The model's graph before and after conversion, as data to draw. */
export function describeGraph(source: Content, options: InspectOptions = {}): Promise<ModelGraphs> {
  return calls.describe('describeGraph', source, options);
}

/** Compares a converted model with its source. A mismatch is a verdict, and does not reject. */
export function check(source: Content, converted: MnnFiles, options: CheckOptions = {}): Promise<CheckReport> {
  return calls.check(source, converted, options);
}

/** The programs that the options `emit` and `driver` ask for. */
export function generateCode(converted: MnnFiles, options: CodeOptions): Promise<GeneratedFile[]> {
  return calls.generateCode(converted, options);
}

/** Runs `passes` on a graph in the text form that `dumpPass` shows. */
export function rewriteGraph(text: string, options: RewriteOptions = {}): Promise<GraphRewrite> {
  return calls.rewriteGraph(text, options);
}

/** The optimizer's passes, for the options `passes` and `skipPasses`. */
export function listPasses(): Promise<PassInfo[]> {
  return inWorker({ task: 'listPasses', options: {} }, {});
}
