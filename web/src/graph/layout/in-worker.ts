/// <reference types="vite/client" />
import type { Layout, LayoutRequest } from './types.js';
import workerPath from './worker.js?worker&url';

let workerUrl: string | undefined;

// A worker's own script must be of the page's origin, but may import one that is not.
function urlOfWorker(): string {
  const url = new URL(workerPath, import.meta.url);
  if (url.origin === location.origin) return url.href;
  return URL.createObjectURL(new Blob([`import ${JSON.stringify(url.href)};`], { type: 'text/javascript' }));
}

export function layOutInWorker(request: LayoutRequest, signal: AbortSignal): Promise<Layout> {
  workerUrl ??= urlOfWorker();
  const worker = new Worker(workerUrl, { type: 'module' });
  return new Promise<Layout>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
    signal.addEventListener('abort', () => reject(signal.reason));
    worker.postMessage(request);
  }).finally(() => worker.terminate());
}
