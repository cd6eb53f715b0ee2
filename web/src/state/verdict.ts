// How much harm a check has found.
import type { CheckReport } from 'tomnn';

/** `drifted` is past the threshold with no layer wrong, and `wrong` is a failure that no chosen loss explains. */
export type Damage = 'none' | 'drifted' | 'slight' | 'heavy' | 'ruinous' | 'wrong' | 'unknown';

export const TONES = {
  none: 'good',
  drifted: 'warning',
  slight: 'warning',
  heavy: 'error',
  ruinous: 'error',
  wrong: 'error',
  unknown: 'warning',
} as const satisfies Record<Damage, string>;

// Shares of an output's largest value.
const MOST_SLIGHT = 0.1;
const MOST_HEAVY = 0.5;
// A language model's divergence, or an embedder's distance, as a share of the one at which its check fails.
const LEAST_NOTICED = 0.1;

/** Infinite where shapes or NaNs differ. */
export const worstError = ({ outputs }: CheckReport) => Math.max(0, ...outputs.map(({ error }) => error ?? Infinity));

export function damageOf(report: CheckReport): Damage {
  const { verdict, cause, threshold, language } = report;
  const error = worstError(report);
  if (verdict === 'not-checked') return 'unknown';
  if (verdict === 'failed' && !cause) return 'wrong';
  if (language) {
    if (verdict === 'failed') return 'ruinous';
    return (language.divergence ?? Infinity) > Math.max(LEAST_NOTICED * threshold, 1e-3) ? 'slight' : 'none';
  }
  if (verdict === 'passed') return error <= threshold ? 'none' : 'drifted';
  return error <= MOST_SLIGHT ? 'slight' : error <= MOST_HEAVY ? 'heavy' : 'ruinous';
}
