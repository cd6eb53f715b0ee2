// The entry point of a browser worker.
import { convertModel, inspectModel, type Observer } from '../core.js';
import type { GivenFiles } from '../given-files.js';
import type { OpenSink } from '../host.js';
import { serveJob } from '../job.js';
import type { CoreOptions } from '../options.js';
import { BlobFiles } from './blob-files.js';
import { blobSink, storageSink } from './sinks.js';

export interface BrowserJob {
  task: 'inspect' | 'convert';
  source: GivenFiles;
  options: CoreOptions;
  workspace?: string | undefined;
}

function work(module: WebAssembly.Module, { task, source, options, workspace }: BrowserJob, observer: Observer) {
  const files = new BlobFiles(source);
  if (task === 'inspect') return inspectModel(module, files, options);
  const canStore = workspace !== undefined && 'createSyncAccessHandle' in FileSystemFileHandle.prototype;
  const openSink: OpenSink<Blob> = (part, size) => (canStore ? storageSink(workspace, part, size) : blobSink(size));
  return convertModel(module, files, options, openSink, observer);
}

self.onmessage = ({ data }: MessageEvent<{ module: WebAssembly.Module; job: BrowserJob }>) =>
  serveJob<unknown>(
    (message) => self.postMessage(message),
    (observer) => work(data.module, data.job, observer),
  );
