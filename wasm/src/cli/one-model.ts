// One model converts on the main thread, which saves a worker's start-up and memory.
import path from 'node:path';
import type { Store, Written } from '../host.js';
import { DiskFiles } from '../node/disk-files.js';
import { loadModule } from '../node/module.js';
import { commit, discard, stage, storeOf } from '../node/output.js';
import { asksForCheck, convertModel } from '../tasks.js';
import type { ConvertCall, Task } from './call.js';
import { printDump, printFailure, printSuccess } from './outcome.js';
import { onInterrupt } from './signals.js';
import { showProgress } from './terminal.js';

async function convertHere(task: Task, call: ConvertCall) {
  const files = new DiskFiles(task.source, call.options);
  const output = await stage(task.source, task.output);
  const staged = storeOf(output, task.inPlace ? undefined : files);
  const store: Store<string> = {
    readBack: (written) => staged.readBack(written),
    create(part, size) {
      // Not sooner: a handler cannot run while the optimizer holds the thread, and there is nothing to remove till now.
      if (part === 'model') onInterrupt(() => discard(output));
      return staged.create(part, size);
    },
  };
  const job = { name: path.basename(task.output), options: call.options };
  try {
    const written = await convertModel(loadModule(), files, job, store, {
      onProgress: showProgress,
      onDump: (pass, graph) => printDump(pass, graph, call),
      betweenSteps: () => new Promise((resume) => setImmediate(resume)),
    });
    await commit(output, written);
    return written;
  } finally {
    discard(output);
    await staged.closeUnfinished();
  }
}

async function convertInWorker({ source, output, inPlace }: Task, call: ConvertCall) {
  const { convertToFileInWorker } = await import('../node/in-worker.js');
  const interrupted = new AbortController();
  const finished = convertToFileInWorker({ source, options: call.options, inPlace }, output, {
    signal: interrupted.signal,
    onProgress: showProgress,
    onDump: (pass, graph) => printDump(pass, graph, call),
  });
  // It never settles after an interruption, since the signal then ends the process.
  return new Promise<Written<string>>((resolve, reject) => {
    finished.then(resolve, (error) => interrupted.signal.aborted || reject(error));
    onInterrupt(async () => {
      interrupted.abort();
      await finished.catch(() => {});
    });
  });
}

export async function convertOne(task: Task, call: ConvertCall): Promise<number> {
  try {
    // A check would hold this thread for long, and keep Ctrl+C from being heard.
    const convert = asksForCheck(call.options) ? convertInWorker : convertHere;
    return printSuccess(task.source, await convert(task, call), call);
  } catch (error) {
    return printFailure(task.source, error, call);
  }
}
