// Runs a program of the toolchain, such as python, pytest, ruff, clang-format or flatc: tool.mjs NAME [ARGS...]
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { main, ScriptError } from './lib/process.mjs';
import { compilers, python, testEnvironment } from './lib/toolchain.mjs';

await main(async () => {
  const [name = '', ...args] = process.argv.slice(2);
  const candidates = [path.join(path.dirname(await python()), name), (await compilers()).bin(name)];
  const program = candidates.find((file) => name !== '' && fs.existsSync(file));
  if (!program) throw new ScriptError(`The toolchain has no program "${name}". Usage: tool.mjs NAME [ARGS...]`);
  const env = name === 'pytest' ? await testEnvironment() : process.env;
  process.exitCode = spawnSync(program, args, { stdio: 'inherit', env }).status ?? 1;
});
