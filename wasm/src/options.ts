// Checks options against their declaration, and puts them in the form that the core reads.
import declared from '../../schema/options.json';
import { failure } from './errors.js';
import type { OptionSpec } from './option-spec.js';

export const OPTIONS = declared as OptionSpec[];

export type CoreOptions = Record<string, boolean | number | string | string[]>;

const INT32_MAX = 2 ** 31 - 1;

function checkInteger(spec: OptionSpec, value: unknown): number {
  const { choices, minimum = 0 } = spec;
  if (typeof value === 'number' && Number.isInteger(value)) {
    if (choices ? choices.includes(value) : value >= minimum && value <= INT32_MAX) return value;
  }
  throw wrongValue(spec, choices ? `one of ${choices.join(', ')}` : `a whole number from ${minimum} up`);
}

function wrongValue(spec: OptionSpec, expected: string) {
  return failure('invalid-option', `${spec.name} must be ${expected}`);
}

function isShape(value: unknown): value is (number | null)[] {
  return Array.isArray(value) && value.every((size) => size === null || (Number.isSafeInteger(size) && size >= 0));
}

/** The core reads each of these texts. */
function shapeTexts(spec: OptionSpec, value: unknown): string[] {
  const textOf = (shape: unknown) => {
    if (typeof shape === 'string') return shape;
    if (isShape(shape)) return shape.map((size) => size ?? '?').join('x') || '[]';
    throw wrongValue(spec, 'a shape such as [1, 3, null, null], or an object such as { image: [1, 3, null, null] }');
  };
  // Only a name starts another shape, so the other commas are between sizes.
  if (typeof value === 'string') return value.split(/,\s*(?=[^,]*:)/).filter((text) => text !== '');
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return [textOf(value)];
  return Object.entries(value).map(([name, shape]) => `${name}:${textOf(shape)}`);
}

/** As they are typed, or pasted from Python with their brackets. */
export const numbersIn = (text: string): number[] => (text.match(/[^\s,()[\]]+/g) ?? []).map(Number);

export function coreValue(spec: OptionSpec, value: unknown): CoreOptions[string] {
  switch (spec.type) {
    case 'boolean':
      if (typeof value === 'boolean') return value;
      throw wrongValue(spec, 'true or false');
    case 'number':
      if (typeof value === 'number' && value >= 0 && value < Number.POSITIVE_INFINITY) return value;
      throw wrongValue(spec, 'a number from 0 up');
    case 'numbers':
      if (Array.isArray(value) && value.every(Number.isFinite)) return value.map(String);
      throw wrongValue(spec, 'a list of numbers');
    case 'string':
    case 'path':
      if (typeof value === 'string' && (spec.choices?.includes(value) ?? true)) return value;
      throw wrongValue(spec, spec.choices ? `one of ${spec.choices.filter(Boolean).join(', ')}` : 'a string');
    case 'list':
    case 'paths':
      if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
      throw wrongValue(spec, 'an array of strings');
    case 'integer':
      return checkInteger(spec, value);
    case 'shapes':
      return shapeTexts(spec, value);
  }
}

export function toCoreOptions(options: object): CoreOptions {
  const result: CoreOptions = {};
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const spec = OPTIONS.find((option) => option.name === name);
    if (!spec) {
      const names = OPTIONS.map((option) => option.name).join(', ');
      throw failure('invalid-option', `There is no option "${name}" here`, `The model's options are ${names}.`);
    }
    result[name] = coreValue(spec, value);
  }
  return result;
}

/** The files and folders that the options name. */
export function pathsIn(options: CoreOptions): string[] {
  const specs = OPTIONS.filter(({ type }) => type === 'path' || type === 'paths');
  return specs.flatMap(({ name }) => (options[name] || []) as string | string[]);
}
