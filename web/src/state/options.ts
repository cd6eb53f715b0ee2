// The options as the page holds them: only those that differ from their defaults.
import type { ModelOptions } from 'tomnn';
import declared from '../../../schema/options.json';
import type { OptionSpec } from '../../../wasm/src/option-spec.js';

export type { OptionSpec };
export type Shape = readonly (number | null)[];
export type OptionValue = boolean | number | string | readonly string[] | Readonly<Record<string, Shape>>;
/** An undefined value puts an option back to its default. */
export type OptionChanges = Readonly<Record<string, OptionValue | undefined>>;

export const OPTIONS = declared as OptionSpec[];

// These have controls of their own: beside the inputs, in the result, and with the code.
const NOT_ADVANCED = ['inputShape', 'inputs', 'outputs', 'check', 'emit', 'driver'];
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
  const storesRuntime = optionValue(options, 'mergeSession') === true;
  return keep(options as OptionChanges, ({ group }) => group !== 'Check' && (group !== 'Runtime' || storesRuntime));
}

export const areSame = (a: ModelOptions, b: ModelOptions) => JSON.stringify(a) === JSON.stringify(b);

/** Reads `1x3x?x224` and `[batch, 3, 224, 224]` alike. Undefined if the text is no shape. */
export function parseShape(text: string): Shape | undefined {
  const bare = text.trim().replace(/^[[(](.*)[\])]$/, '$1');
  // A name may hold an x, so that only parts a shape without commas.
  const separator = /[,，]/.test(bare) || !/[\d?]/.test(bare) ? /[,，]/ : /\s*[x×]\s*|\s+/i;
  const shape = bare
    .trim()
    .split(separator)
    .map((part) => {
      const word = part.trim();
      if (/^\d{1,10}$/.test(word)) return Number(word);
      return /^(\?|-1|[\p{L}_].*|\d+\s*\*\s*[\p{L}_?].*)$/u.test(word) ? null : undefined;
    });
  return shape.every((size) => size !== undefined) ? shape : undefined;
}

export const parseList = (text: string) =>
  text
    .split(/[,，]/)
    .map((item) => item.trim())
    .filter((item) => item !== '');
