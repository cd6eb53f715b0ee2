// Several models convert side by side, each in a worker.
import { setMaxListeners } from 'node:events';
import { availableParallelism } from 'node:os';
import { convertToFileInWorker } from '../node/in-worker.js';
import type { ConvertCall } from './call.js';
import { NOT_CHECKED, printDump, printFailure, printSuccess } from './outcome.js';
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
  const failures = exitCodes.filter((code) => code !== 0 && code !== NOT_CHECKED);
  const unchecked = exitCodes.filter((code) => code === NOT_CHECKED).length;
  const remark = unchecked > 0 ? `, ${unchecked} of them not checked` : '';
  if (!call.json) print([`${exitCodes.length - failures.length} of ${tasks.length} models converted${remark}`]);
  // A model that was not converted matters more than one that was not checked.
  if (failures.length > 0 || signal.aborted) return Math.max(1, ...failures);
  return unchecked > 0 ? NOT_CHECKED : 0;
}
