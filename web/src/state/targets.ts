// Where the model will run, as the Runtime options that say so.
import type { ModelOptions } from 'tomnn';
import { OPTIONS, type OptionChanges, withChanges } from './options.js';
import { sizeOf } from './presets.js';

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

/**
 * The check runs a file as a phone would only if it passes in float32. So that a small loss does not keep it from that,
 * and its error can be compared with the original's, a compressed file is held to the phone's threshold in both runs.
 */
export function withTargetThreshold(options: ModelOptions): ModelOptions {
  if (targetOf(options) === 'server' || sizeOf(options) === 'original' || options.threshold !== undefined)
    return options;
  const usual = OPTIONS.find(({ name }) => name === 'phoneThreshold')?.default;
  return withChanges(options, { threshold: options.phoneThreshold ?? usual });
}
