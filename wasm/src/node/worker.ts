// The entry point of a Node worker.
import { parentPort, workerData } from 'node:worker_threads';
import { convertModel, inspectModel, type Observer } from '../core.js';
import { failure } from '../errors.js';
import { fileFinder, type GivenFiles, memoryFile } from '../given-files.js';
import type { HostFiles, HostSink } from '../host.js';
import { serveJob } from '../job.js';
import type { CoreOptions } from '../options.js';
import { DiskFiles } from './disk-files.js';
import { type StagedOutput, stagedSinks } from './staged-output.js';

export interface NodeJob {
  task: 'inspect' | 'convert';
  source: string | GivenFiles<Uint8Array>;
  options: CoreOptions;
  /** Without it, the result is bytes. */
  output?: StagedOutput;
}

const MAX_BYTES_IN_MEMORY = 2 ** 32 - 1;
const resultBuffers: ArrayBuffer[] = [];

function memorySink(size: number): HostSink<Uint8Array> {
  if (size > MAX_BYTES_IN_MEMORY) {
    throw failure('write-failed', 'The result is too large to hold in memory', 'Give the `output` option a path.');
  }
  const whole = new Uint8Array(size);
  let filled = 0;
  return {
    append(bytes) {
      whole.set(bytes, filled);
      filled += bytes.length;
    },
    finish() {
      resultBuffers.push(whole.buffer);
      return whole;
    },
  };
}

function memoryFiles(given: GivenFiles<Uint8Array>): HostFiles {
  const find = fileFinder(given);
  return {
    modelPath: given.modelPath,
    open(path) {
      const bytes = find(path);
      return bytes && memoryFile(bytes);
    },
  };
}

function work(module: WebAssembly.Module, { task, source, options, output }: NodeJob, observer: Observer) {
  const files = typeof source === 'string' ? new DiskFiles(source, options.prototxt) : memoryFiles(source);
  if (task === 'inspect') return inspectModel(module, files, options);
  if (!output) return convertModel(module, files, options, (_, size) => memorySink(size), observer);
  const sinks = stagedSinks(output, files instanceof DiskFiles ? files : undefined);
  return convertModel(module, files, options, sinks, observer);
}

await serveJob<unknown>(
  (message) => parentPort?.postMessage(message, message.type === 'done' ? resultBuffers : []),
  (observer) => work(workerData.module, workerData.job, observer),
);
