// The tomnn command.
import fs from 'node:fs';
import { listPasses } from '../core.js';
import { diagnosticsOf } from '../errors.js';
import { loadModule } from '../node/module.js';
import { cannotWrite } from '../node/system-error.js';
import { type ConvertCall, parseCall } from './arguments.js';
import { tuneEngine } from './engine.js';
import { describeModels } from './info.js';
import { convertOne } from './one-model.js';
import { exitCodeOf } from './outcome.js';
import { print, printError } from './terminal.js';
import { diagnosticLines, passListLines } from './text.js';

function makeFolder(folder: string): void {
  try {
    fs.mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw cannotWrite(folder, error);
  }
}

async function convert(call: ConvertCall): Promise<number> {
  if (call.outDir) makeFolder(call.outDir);
  const [first, ...others] = call.tasks;
  if (first && others.length === 0) return convertOne(first, call);
  const { convertMany } = await import('./many-models.js');
  return convertMany(call);
}

async function main(args: string[]): Promise<number> {
  try {
    const call = parseCall(args);
    tuneEngine();
    if (call.action === 'convert') return await convert(call);
    if (call.action === 'info') return await describeModels(call);
    print(call.action === 'print' ? call.text.trimEnd().split('\n') : passListLines(await listPasses(loadModule())));
    return 0;
  } catch (error) {
    const diagnostics = diagnosticsOf(error);
    printError(diagnosticLines(diagnostics));
    return exitCodeOf(diagnostics);
  }
}

void main(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
