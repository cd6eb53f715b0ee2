// Several models convert side by side, each in a worker.
import { setMaxListeners } from 'node:events';
import { availableParallelism } from 'node:os';
import { convertToFileInWorker } from '../node/in-worker.js';
import type { ConvertCall } from './call.js';
import { printDump, printFailure, printSuccess } from './outcome.js';
import { onInterrupt } from './signals.js';
import { print, showBar } from './terminal.js';

export async function convertMany(call: ConvertCall): Promise<number> {
  const { tasks } = call;
  const laneCount = Math.min(availableParallelism(), tasks.length);
  const interrupted = new AbortController();
  const { signal } = interrupted;
  setMaxListeners(laneCount, signal);
  const controls = { signal, onDump: (pass: string, graph: string) => printDump(pass, graph, call) };
  const waiting = tasks.values();
  const exitCodes: number[] = [];

  async function lane(): Promise<void> {
    for (const { source, output } of waiting) {
      showBar('Converting', exitCodes.length / tasks.length, `of ${tasks.length} models`);
      try {
        exitCodes.push(
          printSuccess(source, await convertToFileInWorker({ source, options: call.options }, output, controls), call),
        );
      } catch (error) {
        if (signal.aborted) return;
        exitCodes.push(printFailure(source, error, call, source));
      }
    }
  }

  const finished = Promise.all(Array.from({ length: laneCount }, lane));
  onInterrupt(async () => {
    interrupted.abort();
    await finished;
  });
  await finished;
  if (!call.json) print([`${exitCodes.filter((code) => code === 0).length} of ${tasks.length} models converted`]);
  return exitCodes.reduce((worst, code) => Math.max(worst, code), signal.aborted ? 1 : 0);
}
