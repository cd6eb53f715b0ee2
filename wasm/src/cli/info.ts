// --info: describes models without converting them.
import { inspectModel } from '../core.js';
import { diagnosticsOf } from '../errors.js';
import { DiskFiles } from '../node/disk-files.js';
import { loadModule } from '../node/module.js';
import type { InfoCall } from './arguments.js';
import { exitCodeOf } from './outcome.js';
import { print, printError } from './terminal.js';
import { diagnosticLines, inspectionLines } from './text.js';

export async function describeModels({ sources, options, json }: InfoCall): Promise<number> {
  const module = loadModule();
  let exitCode = 0;
  for (const source of sources) {
    try {
      const inspection = await inspectModel(module, new DiskFiles(source, options.prototxt), options);
      print(json ? [JSON.stringify({ source, inspection })] : inspectionLines(source, inspection));
    } catch (error) {
      const diagnostics = diagnosticsOf(error);
      if (json) print([JSON.stringify({ source, diagnostics })]);
      else printError(diagnosticLines(diagnostics, source));
      exitCode = Math.max(exitCode, exitCodeOf(diagnostics));
    }
  }
  return exitCode;
}
