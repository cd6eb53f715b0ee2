// The CMake builds of the core.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { announce, root, run } from './process.mjs';
import { clangTidyFolder, compilers, installNodeModules } from './toolchain.mjs';

export const VARIANTS = ['dev', 'asan', 'fuzz', 'wasm'];

/**
 * Configures a variant unless that is done, and returns its folder.
 * @param {string} variant
 */
async function configure(variant) {
  const { prefix, env, bin } = await compilers();
  const compiler = variant === 'tidy' ? path.join(await clangTidyFolder(), 'clang++') : bin('clang++');
  const toolchain = variant === 'tidy' ? `${prefix} ${compiler}` : prefix;
  const folder = path.join(root, 'build', variant);
  const stamp = path.join(folder, 'toolchain');
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === toolchain) return folder;
  fs.rmSync(folder, { recursive: true, force: true });
  const cmake = ['-S', root, '-B', folder, '-G', 'Ninja', `-DTOMNN_VARIANT=${variant}`, `-DTOMNN_TOOLS=${prefix}`];
  if (variant === 'wasm') run(bin('emcmake'), ['cmake', ...cmake], { env });
  else run(bin('cmake'), [...cmake, `-DCMAKE_CXX_COMPILER=${compiler}`], { env });
  fs.writeFileSync(stamp, toolchain);
  return folder;
}

/**
 * @param {string} variant
 * @param {string[]} [ninjaArgs] Targets and flags.
 */
export async function buildNative(variant, ninjaArgs = []) {
  // Emscripten runs tsc to write the module's declarations.
  if (variant === 'wasm') installNodeModules();
  const { env, bin } = await compilers();
  announce(`Building the core (${variant})`);
  const folder = await configure(variant);
  run(bin('ninja'), ['-C', folder, '-j', String(os.availableParallelism()), ...ninjaArgs], { env });
  return folder;
}
