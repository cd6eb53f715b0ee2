// --info: describes models without converting them.
import { inspectModel } from '../core.js';
import { DiskFiles } from '../node/disk-files.js';
import { loadModule } from '../node/module.js';
import type { InfoCall } from './call.js';
import { printFailure } from './outcome.js';
import { print } from './terminal.js';
import { inspectionLines } from './text.js';

export async function describeModels(call: InfoCall): Promise<number> {
  let exitCode = 0;
  for (const source of call.sources) {
    const files = new DiskFiles(source, call.options);
    try {
      const inspection = await inspectModel(loadModule(), files, call.options);
      print(call.json ? [JSON.stringify({ source, inspection })] : inspectionLines(source, inspection));
    } catch (error) {
      exitCode = Math.max(exitCode, printFailure(source, error, call, source));
    }
  }
  return exitCode;
}
