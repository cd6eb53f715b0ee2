import type { GivenFile } from './given.js';

export const isZip = ({ path }: GivenFile) => /\.zip$/i.test(path);

/** The files in a zip, as if it were a folder. Null if it cannot be unpacked, or if `signal` stopped the work. */
export function unzip(zip: GivenFile, signal: AbortSignal): Promise<GivenFile[] | null> {
  const worker = new Worker(new URL('./unzip-worker.ts', import.meta.url), { type: 'module' });
  return new Promise<GivenFile[] | null>((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => resolve(null);
    signal.addEventListener('abort', () => resolve(null));
    worker.postMessage(zip);
  }).finally(() => worker.terminate());
}
