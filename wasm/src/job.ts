// One job in one worker. The worker ends with the job, which returns its memory and makes cancelling immediate.
import type { ConvertOptions, Progress } from './api.js';
import type { Observer } from './core.js';
import { asConversionError, ConversionError } from './errors.js';
import type { CheckReport, Diagnostic } from './reports.generated.js';

export type WorkerMessage<Result = unknown> =
  | { type: 'progress'; progress: Progress }
  | { type: 'dump'; pass: string; graph: string }
  | { type: 'done'; result: Result }
  | { type: 'failed'; diagnostics: Diagnostic[]; check: CheckReport | undefined };

/** Starts a worker on its job, and returns what ends it. */
export type StartWorker<Result> = (
  onMessage: (message: WorkerMessage<Result>) => void,
  onError: (error: unknown) => void,
) => () => unknown;

export type JobControls = { [Name in 'signal' | 'onProgress' | 'onDump']?: ConvertOptions[Name] | undefined };

export async function runJob<Result>(start: StartWorker<Result>, controls: JobControls): Promise<Result> {
  const { signal, onProgress, onDump } = controls;
  signal?.throwIfAborted();
  const ended = new AbortController();
  let stop: (() => unknown) | undefined;
  try {
    return await new Promise<Result>((resolve, reject) => {
      signal?.addEventListener('abort', () => reject(signal.reason), { signal: ended.signal });
      const receive = (message: WorkerMessage<Result>) => {
        if (ended.signal.aborted) return;
        try {
          if (message.type === 'progress') onProgress?.(message.progress);
          else if (message.type === 'dump') onDump?.(message.pass, message.graph);
          else if (message.type === 'done') resolve(message.result);
          else reject(new ConversionError(message.diagnostics, message.check));
        } catch (error) {
          reject(error);
        }
      };
      stop = start(receive, (error) => reject(asConversionError(error)));
    });
  } finally {
    ended.abort();
    await stop?.();
  }
}

/** The worker's side of `runJob`. */
export async function serveJob<Result>(
  post: (message: WorkerMessage<Result>) => void,
  work: (observer: Observer) => Promise<Result>,
): Promise<void> {
  try {
    const result = await work({
      onProgress: (progress) => post({ type: 'progress', progress }),
      onDump: (pass, graph) => post({ type: 'dump', pass, graph }),
    });
    post({ type: 'done', result });
  } catch (error) {
    const { diagnostics, check } = asConversionError(error);
    post({ type: 'failed', diagnostics, check });
  }
}
