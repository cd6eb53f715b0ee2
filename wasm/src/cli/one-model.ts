// One model converts on the main thread, which saves a worker's start-up and memory.
import { convertModel } from '../core.js';
import type { OpenSink } from '../host.js';
import { DiskFiles } from '../node/disk-files.js';
import { loadModule } from '../node/module.js';
import { commitOutput, discardOutput, stagedSinks, stageOutput } from '../node/staged-output.js';
import type { ConvertCall, Task } from './arguments.js';
import { printDump, printFailure, printSuccess } from './outcome.js';
import { onInterrupt } from './signals.js';
import { showProgress } from './terminal.js';

async function convertHere(task: Task, call: ConvertCall) {
  const files = new DiskFiles(task.source, call.options.prototxt);
  const output = stageOutput(task.output);
  const openSink: OpenSink<string> = (part, size) => {
    // Not sooner: a handler cannot run while the optimizer holds the thread, and there is nothing to remove till now.
    if (part === 'model') onInterrupt(() => discardOutput(output));
    return stagedSinks(output, task.inPlace ? undefined : files)(part, size);
  };
  try {
    const written = await convertModel(loadModule(), files, call.options, openSink, {
      onProgress: showProgress,
      onDump: (pass, graph) => printDump(pass, graph, call),
      betweenSteps: () => new Promise((resume) => setImmediate(resume)),
    });
    commitOutput(output);
    return written;
  } finally {
    discardOutput(output);
  }
}

export async function convertOne(task: Task, call: ConvertCall): Promise<number> {
  try {
    return printSuccess(task.source, await convertHere(task, call), call);
  } catch (error) {
    return printFailure(task.source, error, call);
  }
}
