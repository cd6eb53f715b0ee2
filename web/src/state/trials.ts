// What each size costs on the user's samples: the model is converted and checked once for each.
import { type CheckOptions, type ConvertOptions, check, convert } from 'tomnn';
import { resultBytes } from '../../../wasm/src/wording.js';
import type { Controls } from './task.js';
import { worstError } from './verdict.js';

export interface Trial {
  bytes: number;
  /** The check's, on the worst sample. Undefined when the file could not be checked. */
  error: number | undefined;
}

export async function runTrial(
  source: File,
  options: { conversion: ConvertOptions; check: CheckOptions },
  controls: Controls,
): Promise<Trial> {
  const converted = await convert(source, { ...options.conversion, ...controls });
  try {
    const report = await check(source, converted, { ...options.check, ...controls });
    const isMeasured = report.verdict !== 'not-checked' && report.outputs.length > 0;
    return { bytes: resultBytes(converted.report), error: isMeasured ? worstError(report) : undefined };
  } finally {
    void converted.dispose();
  }
}

/** The smallest of those whose error is within the budget. */
export function smallestWithin<Point extends Trial>(points: Point[], budget: number): Point | undefined {
  return points.filter(({ error }) => error !== undefined && error <= budget).sort((a, b) => a.bytes - b.bytes)[0];
}
