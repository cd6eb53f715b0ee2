import type { ModelOptions } from 'tomnn';
import { areSame, type OptionChanges, withChanges } from './options.js';

const NO_COMPRESSION = { fp16: undefined, weightQuantBits: undefined, weightQuantBlock: undefined };

export const PRESETS = {
  original: NO_COMPRESSION,
  half: { ...NO_COMPRESSION, fp16: true },
  eightBit: { ...NO_COMPRESSION, weightQuantBits: 8 },
  fourBit: { ...NO_COMPRESSION, weightQuantBits: 4, weightQuantBlock: 64 },
} satisfies Record<string, OptionChanges>;

export type Preset = keyof typeof PRESETS;
/** `custom` is any other compression, chosen under Advanced. */
export type Size = Preset | 'custom';

export const PRESET_NAMES = Object.keys(PRESETS) as Preset[];

export function sizeOf(options: ModelOptions): Size {
  return PRESET_NAMES.find((name) => areSame(options, withChanges(options, PRESETS[name]))) ?? 'custom';
}

/** The preset that compresses one step less. */
export function milderThan(size: Size): Preset | undefined {
  return size === 'custom' ? undefined : PRESET_NAMES[PRESET_NAMES.indexOf(size) - 1];
}

export function withSize(options: ModelOptions, size: Size): ModelOptions {
  return size === 'custom' ? options : withChanges(options, PRESETS[size]);
}
