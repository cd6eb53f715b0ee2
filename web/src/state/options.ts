// The options as the page holds them: only those that differ from their defaults.
import type { ModelOptions } from 'tomnn';
import declared from '../../../schema/options.json';
import type { OptionSpec } from '../../../wasm/src/option-spec.js';
import type { Shape } from './typed-values.js';

export type { OptionSpec };
export type OptionValue =
  boolean | number | string | readonly string[] | readonly number[] | Readonly<Record<string, Shape>>;
/** An undefined value puts an option back to its default. */
export type OptionChanges = Readonly<Record<string, OptionValue | undefined>>;

export const OPTIONS = declared as OptionSpec[];

// These have controls of their own: with the model's files and inputs, in the result, and with the code.
const NOT_ADVANCED = ['prototxt', 'inputShape', 'inputs', 'outputs', 'samples', 'check', 'emit', 'driver'];
export const ADVANCED_OPTIONS = OPTIONS.filter(({ name }) => !NOT_ADVANCED.includes(name));

export const optionValue = (options: ModelOptions, name: string) => (options as OptionChanges)[name];

function keep(options: OptionChanges, isKept: (spec: OptionSpec, value: OptionValue) => boolean): ModelOptions {
  const entries = OPTIONS.flatMap((spec) => {
    const value = options[spec.name];
    return value !== undefined && isKept(spec, value) ? [[spec.name, value]] : [];
  });
  return Object.fromEntries(entries);
}

export function withChanges(options: ModelOptions, changes: OptionChanges): ModelOptions {
  return keep({ ...options, ...changes } as OptionChanges, (spec, value) =>
    typeof value === 'object' ? Object.keys(value).length > 0 : value !== spec.default,
  );
}

export function optionsOfGroup(options: ModelOptions, group: string): ModelOptions {
  return keep(options as OptionChanges, (spec) => spec.group === group);
}

/** Those that decide the file's bytes. */
export function fileOptions(options: ModelOptions): ModelOptions {
  // The repair for fp16 runs a check of its own.
  const repairs = options.precision === 'low' ? ['precision', 'threshold', 'phoneThreshold', 'checkSeed'] : [];
  const decisive = ['backend', ...repairs];
  return keep(
    options as OptionChanges,
    ({ name, group }) =>
      decisive.includes(name) || (group !== 'Check' && (group !== 'Runtime' || !!options.mergeSession)),
  );
}

export const areSame = (a: ModelOptions, b: ModelOptions) => JSON.stringify(a) === JSON.stringify(b);
