// Prints how one model's conversion ended, and gives the exit code for it.
import { asConversionError } from '../errors.js';
import type { Written } from '../host.js';
import type { CheckReport, Diagnostic } from '../reports.generated.js';
import type { ConvertCall, ModelCall } from './call.js';
import { print, printError } from './terminal.js';
import { checkLines, diagnosticLines, remarksOf, reportLines, summaryLine } from './text.js';

/** The file is written, but a check that was asked for could not be made. */
export const NOT_CHECKED = 3;

export const exitCodeOfCheck = (check: CheckReport | undefined) => (check?.verdict === 'not-checked' ? NOT_CHECKED : 0);

export function exitCodeOf(diagnostics: Diagnostic[]): number {
  if (diagnostics.some(({ code }) => code === 'internal')) return 70;
  return diagnostics.some(({ code }) => code === 'invalid-option') ? 2 : 1;
}

export function printDump(pass: string, graph: string, call: ConvertCall): void {
  (call.json ? printError : print)([`// After ${pass}`, ...graph.split('\n')]);
}

function mnnConvertLines({ check }: Written<string>): string[] {
  const passedTest = check?.verdict === 'passed' && check.against === 'answers';
  return ['Converted Success!', ...(passedTest ? ['TEST_SUCCESS'] : [])];
}

export function printSuccess(source: string, written: Written<string>, call: ConvertCall): number {
  if (call.json) print([JSON.stringify({ source, ...written })]);
  else if (call.tasks.length > 1) print([summaryLine(source, written), ...diagnosticLines(remarksOf(written), source)]);
  else {
    const closing = call.speaksMnnConvert ? mnnConvertLines(written) : [];
    print([...reportLines(source, written, call.showsPasses), ...closing]);
  }
  return exitCodeOfCheck(written.check);
}

/** `label` starts each diagnostic, where there are several models. */
export function printFailure(source: string, error: unknown, call: ModelCall, label?: string): number {
  const { diagnostics, check } = asConversionError(error);
  if (call.json) print([JSON.stringify({ source, diagnostics, check })]);
  else printError([...diagnosticLines(diagnostics, label), ...(check ? checkLines(check) : [])]);
  return exitCodeOf(diagnostics);
}
