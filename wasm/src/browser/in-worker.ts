// Loads the module, and runs jobs off the main thread.
import { failure, messageOf } from '../errors.js';
import { type JobControls, runJob } from '../job.js';
import type { BrowserJob } from './worker.js';

let compiled: Promise<WebAssembly.Module> | undefined;
let workerStub: string | undefined;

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

/** A worker's script must be of the page's origin, but it may import one of another. */
function workerScript(): string {
  const { href, origin } = new URL('./browser-worker.js', import.meta.url);
  if (origin === location.origin) return href;
  workerStub ??= URL.createObjectURL(new Blob([`import ${JSON.stringify(href)};`], { type: 'text/javascript' }));
  return workerStub;
}

export function inWorker<Result>(job: BrowserJob, controls: JobControls): Promise<Result> {
  return runJob<Result>((onMessage, onError) => {
    const worker = new Worker(workerScript(), { type: 'module' });
    worker.onmessage = ({ data }) => onMessage(data);
    worker.onerror = ({ message }) => onError(message ?? 'its worker could not be loaded');
    compiled ??= compileModule();
    compiled.then((module) => worker.postMessage({ module, job })).catch(onError);
    return () => worker.terminate();
  }, controls);
}
