// How the command and the page put a report's figures into words.
import type { Diagnostic, Report, TensorInfo } from './reports.generated.js';

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  const power = Math.min(3, Math.floor(Math.log10(bytes * 1.0005) / 3));
  const scaled = bytes / 1000 ** power;
  return `${scaled.toFixed(scaled < 100 ? 1 : 0)} ${['kB', 'MB', 'GB'][power - 1]}`;
}

export function formatShape({ shape }: TensorInfo): string {
  if (!shape) return 'unknown rank';
  return shape.length === 0 ? 'scalar' : `[${shape.join(', ')}]`;
}

export function formatType({ type, sourceType }: TensorInfo): string {
  return type === sourceType ? type : `${type} (was ${sourceType})`;
}

/** Where in the model a diagnostic points; empty when nowhere. */
export function formatPlace({ node, op }: Diagnostic): string {
  if (!node) return op ?? '';
  return op ? `node "${node}" (${op})` : `node "${node}"`;
}

export function totalOps(counts: Record<string, number>): number {
  return Object.values(counts).reduce((sum, count) => sum + count, 0);
}

/** False when an option asked for a file that no release of the inference runtime runs as it is. */
export function runsOnStockRuntime({ diagnostics }: Report): boolean {
  return !diagnostics.some(({ code }) => ['custom-op', 'merged-session', 'for-training', 'no-weights'].includes(code));
}

export const resultBytes = ({ language, modelBytes, weightBytes }: Report) =>
  language?.folderBytes ?? modelBytes + weightBytes;
