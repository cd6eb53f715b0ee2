// The entry point of a browser worker.
import { type GivenFiles, mnnFiles } from '../given-files.js';
import type { Store } from '../host.js';
import { serveJob } from '../job.js';
import { type Job, perform } from '../tasks.js';
import { BlobFiles } from './blob-files.js';
import { blobSink, storageSink } from './sinks.js';

export type BrowserJob = Job<GivenFiles> & { workspace?: string | undefined };

function storeIn(workspace: string | undefined): Store<Blob> {
  const canStore = workspace !== undefined && 'createSyncAccessHandle' in FileSystemFileHandle.prototype;
  return {
    create: (part, size) => (canStore ? storageSink(workspace, part, size) : blobSink(size)),
    readBack: (written) => new BlobFiles(mnnFiles(written)),
  };
}

self.onmessage = ({ data: { module, job } }: MessageEvent<{ module: WebAssembly.Module; job: BrowserJob }>) =>
  serveJob<unknown>(
    (message) => self.postMessage(message),
    (observer) =>
      perform(module, job, { open: (given) => new BlobFiles(given), storeFor: () => storeIn(job.workspace) }, observer),
  );
