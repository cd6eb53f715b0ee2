// Builds the fuzzer, and runs each target or those named: fuzz.mjs [--minutes N] [--jobs N] [TARGET...]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { SEEDS, writeSeeds } from './lib/fuzz.mjs';
import { buildNative } from './lib/native.mjs';
import { announce, main, root, ScriptError } from './lib/process.mjs';
import { compilers } from './lib/toolchain.mjs';

// The sanitizers make the core some thirty times slower, and several times larger.
const LIBFUZZER_FLAGS = ['-timeout=300', '-rss_limit_mb=4096', '-malloc_limit_mb=2048', '-max_len=40000'];

/**
 * @param {string} folder
 * @param {string} target
 * @param {number} minutes
 * @returns {Promise<boolean>} Whether it found nothing.
 */
async function fuzz(folder, target, minutes) {
  const work = path.join(folder, 'runs', target);
  const log = path.join(work, 'log');
  fs.mkdirSync(path.join(work, 'corpus'), { recursive: true });
  const regressions = path.join(root, 'tests/fuzz/regressions', target);
  const inputs = ['corpus', path.join(SEEDS, target), ...[regressions].filter(fs.existsSync)];
  const flags = [...LIBFUZZER_FLAGS, `-max_total_time=${Math.ceil(minutes * 60)}`, '-print_final_stats=1'];
  const symbolizer = (await compilers()).bin('llvm-symbolizer');
  const output = fs.openSync(log, 'w');
  const child = spawn(path.join(folder, 'tomnn-fuzz'), [...flags, ...inputs], {
    cwd: work,
    env: { ...process.env, TOMNN_FUZZ_TARGET: target, ASAN_SYMBOLIZER_PATH: symbolizer },
    stdio: ['ignore', output, output],
  });
  const [status] = await once(child, 'exit');
  fs.closeSync(output);
  const runs = /number_of_executed_units: (\d+)/.exec(fs.readFileSync(log, 'utf8'))?.[1] ?? '?';
  console.log(`${target}: ${runs} runs, ${status === 0 ? 'nothing found' : `a finding: see ${log}`}`);
  return status === 0;
}

await main(async () => {
  const { values, positionals } = parseArgs({
    options: {
      minutes: { type: 'string', default: '10' },
      jobs: { type: 'string', default: String(os.availableParallelism()) },
    },
    allowPositionals: true,
  });
  const [minutes, jobs] = [Number(values.minutes), Number(values.jobs)];
  if (!(minutes > 0 && jobs >= 1)) throw new ScriptError('--minutes and --jobs take positive numbers');
  const folder = await buildNative('fuzz', ['tomnn-fuzz', 'tomnn-native']);
  await writeSeeds(folder);
  const known = fs.readdirSync(SEEDS);
  if (!positionals.every((name) => known.includes(name))) throw new ScriptError(`The targets are ${known.join(', ')}`);

  announce(`Fuzzing each target for ${minutes} minutes`);
  const waiting = (positionals.length > 0 ? positionals : known).values();
  async function lane() {
    for (const target of waiting) if (!(await fuzz(folder, target, minutes))) process.exitCode = 1;
  }
  await Promise.all(Array.from({ length: jobs }, lane));
});
