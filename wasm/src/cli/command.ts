// The tomnn command, from its arguments to its exit code.
import fs from 'node:fs';
import { listOps, listPasses } from '../core.js';
import { diagnosticsOf } from '../errors.js';
import { loadModule } from '../node/module.js';
import { writing } from '../node/system-error.js';
import { type Call, type ConvertCall, parseCall } from './call.js';
import { checkFile } from './check-file.js';
import { tuneEngine } from './engine.js';
import { describeModels } from './info.js';
import { convertOne } from './one-model.js';
import { exitCodeOf } from './outcome.js';
import { forgetInterrupts } from './signals.js';
import { print, printError, takePrintFailure } from './terminal.js';
import { diagnosticLines, passListLines } from './text.js';

/** The exit codes of a wrong call and of a bug. */
const WORSE_THAN_LOST_OUTPUT = [2, 70];

async function convert(call: ConvertCall): Promise<number> {
  const { outDir } = call;
  if (outDir) writing(outDir, () => fs.mkdirSync(outDir, { recursive: true }));
  const [first, ...others] = call.tasks;
  if (first && others.length === 0) return convertOne(first, call);
  const { convertMany } = await import('./many-models.js');
  return convertMany(call);
}

async function listing(call: Exclude<Call, { options: unknown }>): Promise<string[]> {
  if (call.action === 'print') return call.text.trimEnd().split('\n');
  if (call.action === 'listPasses') return passListLines(await listPasses(loadModule()));
  const ops = await listOps(loadModule(), call.format);
  return [...ops, `Total: ${ops.length}`];
}

function complain(error: unknown): number {
  const diagnostics = diagnosticsOf(error);
  printError(diagnosticLines(diagnostics));
  return exitCodeOf(diagnostics);
}

async function perform(args: string[]): Promise<number> {
  try {
    const call = parseCall(args);
    tuneEngine();
    if (call.action === 'convert') return await convert(call);
    if (call.action === 'info') return await describeModels(call);
    if (call.action === 'check') return await checkFile(call);
    print(await listing(call));
    return 0;
  } catch (error) {
    return complain(error);
  }
}

/** Leaves nothing behind in the process, so that the model tests can make all their calls in one. */
export async function runCommand(args: string[]): Promise<number> {
  const exitCode = await perform(args);
  forgetInterrupts();
  const printFailure = takePrintFailure();
  if (!printFailure) return exitCode;
  const lostOutputCode = complain(printFailure);
  return WORSE_THAN_LOST_OUTPUT.includes(exitCode) ? exitCode : lostOutputCode;
}
