import type { CheckReport, Diagnostic } from './reports.generated.js';

/** A refused model, a wrong call or a bug of tomnn's. `diagnostics` lists every cause that was found. */
export class ConversionError extends Error {
  override readonly name = 'ConversionError';
  readonly diagnostics: Diagnostic[];
  /** The check's report, when a failed check is the cause. */
  readonly check: CheckReport | undefined;

  constructor(diagnostics: Diagnostic[], check?: CheckReport) {
    super(diagnostics.map(({ message }) => message).join('\n'));
    this.diagnostics = diagnostics;
    this.check = check;
  }
}

type HostCode = 'invalid-option' | 'unsafe-path' | 'read-failed' | 'write-failed' | 'out-of-memory' | 'internal';

export function failure(code: HostCode, message: string, hint?: string): ConversionError {
  return new ConversionError([{ code, severity: 'error', message, ...(hint && { hint }) }]);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Anything but a ConversionError is a bug of ours, unless the host ran out of memory. */
export function asConversionError(error: unknown): ConversionError {
  if (error instanceof ConversionError) return error;
  if (/out of memory|allocation failed/i.test(messageOf(error))) {
    return failure('out-of-memory', `The converter ran out of memory: ${messageOf(error)}`);
  }
  const hint = 'This is a bug in tomnn. Please report it, with the model if you can.';
  return failure('internal', `The converter failed: ${messageOf(error)}`, hint);
}

export const diagnosticsOf = (error: unknown) => asConversionError(error).diagnostics;
