// Converts a thousand times in one process, with a refusal now and then, and prints its memory as that goes on.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { convert } from 'tomnn';
import { sampleModel } from '../package/models.mjs';

const ROUNDS = 5;
const CONVERSIONS_A_ROUND = 200;

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tomnn-bench-'));
const [good, damaged, output] = ['good.onnx', 'damaged.onnx', 'out.mnn'].map((name) => path.join(folder, name));
fs.writeFileSync(good, sampleModel());
fs.writeFileSync(damaged, sampleModel().subarray(0, 100_000));

console.log('| Conversions | Resident memory, median | Against the first row |\n|---|---|---|');
let first;
for (let round = 0; round < ROUNDS; round++) {
  const sizes = [];
  for (let index = 0; index < CONVERSIONS_A_ROUND; index++) {
    if (index % 10 === 0) await convert(damaged, { output }).catch(() => {});
    await convert(good, index % 2 ? { output } : {});
    sizes.push(process.memoryUsage.rss());
  }
  const median = sizes.sort((a, b) => a - b)[sizes.length / 2];
  first ??= median;
  const range = `${round * CONVERSIONS_A_ROUND + 1} to ${(round + 1) * CONVERSIONS_A_ROUND}`;
  console.log(`| ${range} | ${(median / 1e6).toFixed(0)} MB | ${(median / first).toFixed(2)}x |`);
}
fs.rmSync(folder, { recursive: true });
