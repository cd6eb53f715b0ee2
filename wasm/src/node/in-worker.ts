// Runs jobs off the main thread.
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Written } from '../host.js';
import { type JobControls, runJob } from '../job.js';
import type { CoreOptions } from '../options.js';
import { loadModule } from './module.js';
import { commit, discard, type Output, stage } from './output.js';
import type { NodeFiles, NodeJob } from './worker.js';

export function inWorker<Result>(job: NodeJob, controls: JobControls): Promise<Result> {
  return runJob<Result>((onMessage, onError) => {
    // A worker would inherit flags such as --input-type, which stop it from loading a file.
    const settings = { workerData: { module: loadModule(), job }, execArgv: [] };
    const worker = new Worker(new URL('./node-worker.js', import.meta.url), settings);
    worker.on('message', onMessage).on('error', onError);
    worker.on('exit', () => onError(new Error('its worker ended early')));
    return () => worker.terminate();
  }, controls);
}

/** The outputs being written, which the program may exit in the middle of. */
const unfinished = new Set<Output>();
const discardUnfinished = () => unfinished.forEach(discard);

export async function convertToFileInWorker(
  job: { source: NodeFiles; options: CoreOptions; inPlace?: boolean },
  outputPath: string,
  controls: JobControls,
): Promise<Written<string>> {
  const output = await stage(job.source, outputPath, controls.signal);
  if (unfinished.add(output).size === 1) process.on('exit', discardUnfinished);
  try {
    const name = path.basename(outputPath);
    const written = await inWorker<Written<string>>({ ...job, task: 'convert', name, output }, controls);
    controls.signal?.throwIfAborted();
    await commit(output, written, controls.signal);
    return written;
  } finally {
    discard(output);
    unfinished.delete(output);
    if (unfinished.size === 0) process.off('exit', discardUnfinished);
  }
}
