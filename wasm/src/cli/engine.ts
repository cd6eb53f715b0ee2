// Tunes V8 for a process that converts and exits. The library leaves its host's engine alone.
import os from 'node:os';
import v8 from 'node:v8';

/** Later versions have another format for the hints that the build puts in the module. */
const LAST_V8_WITH_HINTS = 13;

/**
 * By default V8 optimises hundreds of functions that a conversion is done with before they are ready, which takes more
 * time than the conversion and 20 MB. With this budget only the kernels, and the passes of a large graph, qualify.
 */
export function tuneEngine(): void {
  v8.setFlagsFromString('--wasm-tiering-budget=60000000');
  v8.setFlagsFromString('--wasm-lazy-validation');
  const otherCores = os.availableParallelism() - 1;
  if (otherCores > 0 && Number.parseInt(process.versions.v8, 10) <= LAST_V8_WITH_HINTS) {
    v8.setFlagsFromString('--experimental-wasm-compilation-hints');
    // More would take turns with the conversion itself.
    v8.setFlagsFromString(`--wasm-num-compilation-tasks=${otherCores}`);
  }
}
