// Where the model will run, as the Runtime options that say so.
import type { ModelOptions } from 'tomnn';
import type { OptionChanges } from './options.js';

export const TARGETS = {
  server: { backend: undefined, precision: undefined },
  phoneCpu: { backend: 'cpu', precision: 'low' },
  // `auto` keeps the workarounds of every GPU, so that one file serves Android and iOS.
  phoneGpu: { backend: 'auto', precision: 'low' },
} satisfies Record<string, OptionChanges>;

export type Target = keyof typeof TARGETS;

export function targetOf({ backend = 'cpu', precision }: ModelOptions): Target {
  if (precision !== 'low') return 'server';
  return backend === 'cpu' ? 'phoneCpu' : 'phoneGpu';
}
