// Runs clang-tidy on the units of the build, side by side.
import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { buildNative } from './native.mjs';
import { root } from './process.mjs';
import { clangTidyFolder, compilers } from './toolchain.mjs';

/**
 * The bindings are in no native build, so their flags are spelt out.
 * @param {string} buildFolder
 */
async function bindingFlags(buildFolder) {
  const { bin, env } = await compilers();
  const target = execFileSync(bin('em++'), ['--cflags'], { env, encoding: 'utf8' }).trim().split(' ');
  return ['--', ...target, '-std=c++20', '-fexceptions', '-Inative', `-isystem${buildFolder}/generated`];
}

/** @param {string[]} files Those of the core and its tests are checked through the units that include them. */
export async function clangTidy(files) {
  const tools = await clangTidyFolder();
  const folder = await buildNative('tidy', ['generated']);
  const forBindings = await bindingFlags(folder);
  /** @type {{ file: string }[]} */
  const commands = JSON.parse(fs.readFileSync(path.join(folder, 'compile_commands.json'), 'utf8'));
  const bindings = files.filter((file) => file.startsWith('wasm/') && file.endsWith('.cpp'));
  const sources = [...commands.map(({ file }) => file), ...bindings];
  const waiting = sources.values();
  let failures = 0;

  async function lane() {
    for (const file of waiting) {
      const args = [
        '--quiet',
        '--config-file=.clang-tidy',
        file,
        ...(file.startsWith('wasm/') ? forBindings : ['-p', folder]),
      ];
      await promisify(execFile)(path.join(tools, 'clang-tidy'), args, { cwd: root }).catch((error) => {
        console.log(error.stdout || error.message);
        failures++;
      });
    }
  }

  await Promise.all(Array.from({ length: os.availableParallelism() }, lane));
  console.log(`Checked ${sources.length} units, of which ${failures} have findings.`);
  return failures === 0;
}
