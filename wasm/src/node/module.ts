import { readFileSync } from 'node:fs';

let compiled: WebAssembly.Module | undefined;

export function loadModule(): WebAssembly.Module {
  compiled ??= new WebAssembly.Module(readFileSync(new URL('./tomnn.wasm', import.meta.url)));
  return compiled;
}
