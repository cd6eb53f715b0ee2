// Prints how one model's conversion ended, and gives the exit code for it.
import { diagnosticsOf } from '../errors.js';
import type { Written } from '../host.js';
import type { Diagnostic } from '../report.js';
import type { ConvertCall } from './arguments.js';
import { print, printError } from './terminal.js';
import { diagnosticLines, reportLines, summaryLine } from './text.js';

export function exitCodeOf(diagnostics: Diagnostic[]): number {
  if (diagnostics.some(({ code }) => code === 'internal')) return 70;
  return diagnostics.some(({ code }) => code === 'invalid-option') ? 2 : 1;
}

export function printDump(pass: string, graph: string, call: ConvertCall): void {
  (call.json ? printError : print)([`// After ${pass}`, ...graph.split('\n')]);
}

export function printSuccess(source: string, written: Written<string>, call: ConvertCall): number {
  const remarks = written.report.diagnostics;
  if (call.json) print([JSON.stringify({ source, ...written })]);
  else if (call.tasks.length > 1) print([summaryLine(source, written), ...diagnosticLines(remarks, source)]);
  else print([...reportLines(source, written), ...diagnosticLines(remarks)]);
  return 0;
}

export function printFailure(source: string, error: unknown, call: ConvertCall): number {
  const diagnostics = diagnosticsOf(error);
  if (call.json) print([JSON.stringify({ source, diagnostics })]);
  else printError(diagnosticLines(diagnostics, call.tasks.length > 1 ? source : undefined));
  return exitCodeOf(diagnostics);
}
