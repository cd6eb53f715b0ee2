// The package in a browser.
import type { Content, Converted, ConvertOptions, InspectOptions } from '../api.js';
import { failure, messageOf } from '../errors.js';
import { gatherFiles } from '../given-files.js';
import type { Written } from '../host.js';
import { type JobControls, runJob } from '../job.js';
import { toCoreOptions } from '../options.js';
import type { Inspection } from '../report.js';
import { claimWorkspace } from './storage.js';
import type { BrowserJob } from './worker.js';

export * from '../shared-exports.js';
export { removeAbandonedResults } from './storage.js';

let compiled: Promise<WebAssembly.Module> | undefined;

async function compileModule(): Promise<WebAssembly.Module> {
  try {
    const response = await fetch(new URL('./tomnn.wasm', import.meta.url));
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
    // Streaming needs the right content type, which not every static host sends.
    if (response.headers.get('content-type') === 'application/wasm')
      return await WebAssembly.compileStreaming(response);
    return await WebAssembly.compile(await response.arrayBuffer());
  } catch (error) {
    compiled = undefined;
    const hint = 'Check the connection. The browser must support WebAssembly with SIMD and exceptions.';
    throw failure('internal', `Cannot load the converter: ${messageOf(error)}`, hint);
  }
}

function inWorker<Result>(job: BrowserJob, controls: JobControls): Promise<Result> {
  return runJob<Result>((onMessage, onError) => {
    const worker = new Worker(new URL('./browser-worker.js', import.meta.url), { type: 'module' });
    worker.onmessage = ({ data }) => onMessage(data);
    worker.onerror = ({ message }) => onError(message ?? 'its worker could not be loaded');
    compiled ??= compileModule();
    compiled.then((module) => worker.postMessage({ module, job })).catch(onError);
    return () => worker.terminate();
  }, controls);
}

/** Describes a model and lists what would block its conversion. Rejects only if it cannot be read as a model. */
export async function inspect(source: Content, options: InspectOptions = {}): Promise<Inspection> {
  const { companions, signal, ...rest } = options;
  return inWorker(
    { task: 'inspect', source: gatherFiles(source, companions), options: toCoreOptions(rest) },
    { signal },
  );
}

/** Converts a model. Rejects with a ConversionError. */
export async function convert(source: Content, options: ConvertOptions = {}): Promise<Converted> {
  const { companions, signal, onProgress, onDump, ...rest } = options;
  const job: BrowserJob = { task: 'convert', source: gatherFiles(source, companions), options: toCoreOptions(rest) };
  const workspace = await claimWorkspace();
  const dispose = async () => workspace?.release();
  try {
    const controls = { signal, onProgress, onDump };
    return { ...(await inWorker<Written<Blob>>({ ...job, workspace: workspace?.name }, controls)), dispose };
  } catch (error) {
    // Not awaited, so that cancelling is immediate.
    void dispose();
    throw error;
  }
}
