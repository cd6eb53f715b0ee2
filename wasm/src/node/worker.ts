// The entry point of a Node worker.
import { parentPort, workerData } from 'node:worker_threads';
import type { GivenFiles } from '../given-files.js';
import { serveJob } from '../job.js';
import { type Host, type Job, perform } from '../tasks.js';
import { DiskFiles } from './disk-files.js';
import { MemoryStore, memoryFiles } from './memory-files.js';
import { type Output, storeOf } from './output.js';

/** A path, or the files themselves. */
export type NodeFiles = string | GivenFiles<Uint8Array>;

/** Without `output`, results are bytes. With `inPlace`, they may replace the source. */
export type NodeJob = Job<NodeFiles> & { output?: Output; inPlace?: boolean };

const job: NodeJob = workerData.job;
const inMemory = new MemoryStore();
const host: Host<NodeFiles, unknown> = {
  open: (files) => (typeof files === 'string' ? new DiskFiles(files, job.options) : memoryFiles(files)),
  storeFor: (sources) =>
    job.output ? storeOf(job.output, sources instanceof DiskFiles && !job.inPlace ? sources : undefined) : inMemory,
};

await serveJob<unknown>(
  (message) => parentPort?.postMessage(message, message.type === 'done' ? inMemory.buffers : []),
  (observer) => perform(workerData.module, job, host, observer),
);
