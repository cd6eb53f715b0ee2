// Runs every linter and type checker, or those named: lint.mjs [clang-format] [clang-tidy] [biome] [ruff] [tsc] [mypy]
import { buildPackage } from './lib/package.mjs';
import { announce, main, npmBin, ScriptError, succeeds } from './lib/process.mjs';
import { cppFiles } from './lib/sources.mjs';
import { printTally } from './lib/tally.mjs';
import { clangTidy } from './lib/tidy.mjs';
import { compilers, installNodeModules, python } from './lib/toolchain.mjs';

/** @type {Record<string, () => Promise<boolean>>} */
const CHECKS = {
  'clang-format': async () =>
    succeeds((await compilers()).bin('clang-format'), ['--dry-run', '-Werror', ...cppFiles()]),
  'clang-tidy': () => clangTidy(cppFiles()),
  biome: async () => succeeds(npmBin('biome'), ['ci', '--error-on-warnings']),
  async ruff() {
    const isClean = succeeds(await python(), ['-m', 'ruff', 'check']);
    return succeeds(await python(), ['-m', 'ruff', 'format', '--check']) && isClean;
  },
  async tsc() {
    // The types of the module, the options and the reports are generated.
    await buildPackage();
    return succeeds(npmBin('tsc'), []);
  },
  mypy: async () => succeeds(await python(), ['-m', 'mypy']),
};

await main(async () => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CHECKS);
  if (!names.every((name) => name in CHECKS)) throw new ScriptError(`The checks are ${Object.keys(CHECKS).join(', ')}`);
  installNodeModules();
  const results = new Map();
  for (const name of names) {
    announce(name);
    const passed = await CHECKS[name]?.().catch((error) => {
      console.error(error instanceof ScriptError ? error.message : error);
      return false;
    });
    results.set(name, { passed: Number(passed), failed: Number(!passed) });
  }
  printTally(results);
});
