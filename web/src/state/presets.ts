import type { ModelOptions } from 'tomnn';
import { areSame, type OptionChanges, withChanges } from './options.js';

const NO_COMPRESSION = {
  fp16: undefined,
  weightQuantBits: undefined,
  weightQuantBlock: undefined,
  int8: undefined,
  maxError: undefined,
};

export const PRESETS = {
  original: NO_COMPRESSION,
  half: { ...NO_COMPRESSION, fp16: true },
  eightBit: { ...NO_COMPRESSION, weightQuantBits: 8 },
  int8: { ...NO_COMPRESSION, int8: true },
  fourBit: { ...NO_COMPRESSION, weightQuantBits: 4, weightQuantBlock: 64 },
} satisfies Record<string, OptionChanges>;

export type Preset = keyof typeof PRESETS;
/** `custom` is any other compression, chosen under Advanced. */
export type Size = Preset | 'custom';

export const PRESET_NAMES = Object.keys(PRESETS) as Preset[];

export function sizeOf(options: ModelOptions): Size {
  return PRESET_NAMES.find((name) => areSame(options, withChanges(options, PRESETS[name]))) ?? 'custom';
}

/** The preset that loses one step less. */
export const MILDER: Partial<Record<Size, Preset>> = {
  half: 'original',
  eightBit: 'half',
  int8: 'eightBit',
  fourBit: 'eightBit',
};

export function withSize(options: ModelOptions, size: Size): ModelOptions {
  return size === 'custom' ? options : withChanges(options, PRESETS[size]);
}
