import type { ModelOptions } from 'tomnn';

export interface Preset {
  label: string;
  detail: string;
  options: ModelOptions;
}

export const ORIGINAL: Preset = { label: 'Original', detail: 'Exact weights', options: {} };

export const PRESETS: Preset[] = [
  ORIGINAL,
  { label: 'Half size', detail: '16-bit floats', options: { fp16: true } },
  { label: '8-bit', detail: 'About a quarter', options: { weightQuantBits: 8 } },
  { label: '4-bit', detail: 'About a sixth', options: { weightQuantBits: 4, weightQuantBlock: 64 } },
];
