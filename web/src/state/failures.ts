// What was thrown, as diagnostics. A part of the page that could not be fetched is no bug of the converter's.
import type { ConversionError, Diagnostic } from 'tomnn';

// As the package and each browser word it.
const NOT_FETCHED =
  /Cannot load the converter|worker could not be loaded|dynamically imported module|Importing a module script failed/;

const CONNECTION_HINT = 'Check the connection, and try again.';

export const notFetched = (what: string): Diagnostic => ({
  code: 'read-failed',
  severity: 'error',
  message: `${what} could not be downloaded.`,
  hint: CONNECTION_HINT,
});

export const wasNotFetched = ({ hint }: Diagnostic) => hint === CONNECTION_HINT;

export function diagnosticsOf(error: unknown): Diagnostic[] {
  const unexpected: Diagnostic = { code: 'internal', severity: 'error', message: String(error) };
  const diagnostics = (error as Partial<ConversionError> | undefined)?.diagnostics ?? [unexpected];
  return diagnostics.map((diagnostic) =>
    diagnostic.code === 'internal' && NOT_FETCHED.test(diagnostic.message)
      ? notFetched('A part of the converter')
      : diagnostic,
  );
}
