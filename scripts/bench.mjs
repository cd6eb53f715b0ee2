// Builds the package and runs the benchmark; --help lists its arguments.
import path from 'node:path';
import { buildPackage } from './lib/package.mjs';
import { main, root, succeeds } from './lib/process.mjs';
import { python } from './lib/toolchain.mjs';

await main(async () => {
  await buildPackage();
  const args = [path.join(root, 'tests/bench/bench.py'), ...process.argv.slice(2)];
  // npm moves to the project's root, but folders are named from where the user stands.
  if (!succeeds(await python(), args, { cwd: process.env.INIT_CWD ?? process.cwd() })) process.exitCode = 1;
});
