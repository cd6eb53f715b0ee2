// --checkFile: compares a .mnn file that exists with its source.
import { checkModel } from '../core.js';
import { ConversionError } from '../errors.js';
import { DiskFiles } from '../node/disk-files.js';
import { loadModule } from '../node/module.js';
import type { CheckCall } from './call.js';
import { exitCodeOfCheck, printFailure } from './outcome.js';
import { print, showProgress } from './terminal.js';
import { checkLines, diagnosticLines } from './text.js';

export async function checkFile(call: CheckCall): Promise<number> {
  const { source, converted, options } = call;
  try {
    const files = [new DiskFiles(source, options), new DiskFiles(converted, {})] as const;
    const check = await checkModel(loadModule(), ...files, options, { onProgress: showProgress });
    if (check.verdict === 'failed') throw new ConversionError(check.diagnostics, check);
    if (call.json) print([JSON.stringify({ source, check })]);
    else print([`${converted} against ${source}`, ...checkLines(check), ...diagnosticLines(check.diagnostics)]);
    return exitCodeOfCheck(check);
  } catch (error) {
    return printFailure(source, error, call);
  }
}
