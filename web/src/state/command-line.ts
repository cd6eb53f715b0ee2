// The call of the command that writes the same file as the page.
import type { ModelOptions } from 'tomnn';
import type { OptionValue } from './options.js';

/** For a POSIX shell. */
export const quoted = (word: string) => (/^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function flag(name: string, value: OptionValue): string[] {
  if (typeof value === 'boolean') return [value ? `--${name}` : `--${name}=0`];
  if (typeof value !== 'object') return [`--${name}`, String(value)];
  if (Array.isArray(value)) return [`--${name}`, value.join(',')];
  return Object.entries(value).flatMap(([input, shape]: [string, (number | null)[]]) => [
    `--${name}`,
    `${input}:${shape.map((size) => size ?? '?').join('x')}`,
  ]);
}

/** `outputName` is given where it is not the one that the command would choose. */
export function commandLine(modelName: string, options: ModelOptions, outputName?: string): string {
  const flags = Object.entries(options).flatMap(([name, value]) => flag(name, value));
  // The command does not write over its source unless it is told to.
  const output = outputName ? ['-o', outputName] : /\.mnn$/.test(modelName) ? ['--outDir', 'converted'] : [];
  return ['tomnn', modelName.replace(/^-/, './-'), ...flags, ...output].map(quoted).join(' ');
}
