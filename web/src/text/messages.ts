// Puts the converter's messages into a page's words: its controls in place of the command's flags.
import type { Diagnostic } from 'tomnn';

/** The replacement may use the pattern's groups, as `$1`. */
export type Rewording = readonly [pattern: RegExp, replacement: string];

export interface Wording {
  rewordings: readonly Rewording[];
  /** What stands for the flag of this option in a sentence. */
  control(option: string): string;
}

const CUT_ADVICE = / ?To convert what comes before it, pass --outputs (.+)$/s;
// Names from the model are in quotes, and stay as they are.
const NAME_OR_FLAG = /(^|[\s(])(?:'[^']*'|--([a-z][A-Za-z0-9]*)|-(f)\b)/g;

export function reworded(text: string, { rewordings, control }: Wording): string {
  const sentences = rewordings.reduce((so, [pattern, replacement]) => so.replace(pattern, replacement), text);
  const replaceFlag = (whole: string, space: string, long?: string, short?: string) =>
    long || short ? space + control(long ?? 'framework') : whole;
  return sentences.replace(/ ?--listPasses shows them all\./, '').replace(NAME_OR_FLAG, replaceFlag);
}

/** A hint to end the model before a blocker becomes the tensors for a button. */
export function hintOf({ hint = '' }: Diagnostic): { advice: string; endAt: string[] } {
  return { advice: hint.replace(CUT_ADVICE, ''), endAt: CUT_ADVICE.exec(hint)?.[1]?.split(',') ?? [] };
}
