import type { Diagnostic } from './report.js';

/** A refused model, a wrong call or a bug of tomnn's. `diagnostics` lists every cause that was found. */
export class ConversionError extends Error {
  override readonly name = 'ConversionError';
  readonly diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic[]) {
    super(diagnostics.map(({ message }) => message).join('\n'));
    this.diagnostics = diagnostics;
  }
}

type HostCode = 'invalid-option' | 'unsafe-path' | 'read-failed' | 'write-failed' | 'internal';

export function failure(code: HostCode, message: string, hint?: string): ConversionError {
  return new ConversionError([{ code, severity: 'error', message, ...(hint && { hint }) }]);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Anything but a ConversionError is a bug of ours. */
export function diagnosticsOf(error: unknown): Diagnostic[] {
  if (error instanceof ConversionError) return error.diagnostics;
  const hint = 'This is a bug in tomnn. Please report it, with the model if you can.';
  return failure('internal', `The converter failed: ${messageOf(error)}`, hint).diagnostics;
}
