// Formats all code, or the code under the given paths.
import path from 'node:path';
import { main, npmBin, root, run } from './lib/process.mjs';
import { cppFiles } from './lib/sources.mjs';
import { compilers, installNodeModules, python } from './lib/toolchain.mjs';

await main(async () => {
  installNodeModules();
  const paths = (process.argv.length > 2 ? process.argv.slice(2) : [root]).map((given) => path.resolve(given));
  const cpp = cppFiles().filter((file) => paths.some((given) => `${path.join(root, file)}/`.startsWith(`${given}/`)));
  if (cpp.length > 0) run((await compilers()).bin('clang-format'), ['-i', ...cpp]);
  run(npmBin('biome'), ['check', '--write', '--linter-enabled=false', '--no-errors-on-unmatched', ...paths]);
  // Ruff would read a named file as Python whatever its extension.
  const pythonPaths = paths.filter((given) => given === root || ['', '.py'].includes(path.extname(given)));
  if (pythonPaths.length === 0) return;
  run(await python(), ['-m', 'ruff', 'check', '--quiet', '--select=I', '--fix', ...pythonPaths]);
  run(await python(), ['-m', 'ruff', 'format', '--quiet', ...pythonPaths]);
});
