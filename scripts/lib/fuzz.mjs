// The seeds of the fuzz targets, which the fuzzer starts from and the unit tests replay.
import path from 'node:path';
import { root, run } from './process.mjs';
import { python } from './toolchain.mjs';

export const SEEDS = path.join(root, 'build/seeds');

/** @param {string} buildFolder Its command makes the .mnn seeds. */
export async function writeSeeds(buildFolder) {
  const env = { ...process.env, TOMNN: path.join(buildFolder, 'tomnn-native') };
  run(await python(), ['tests/fuzz/seeds.py', SEEDS], { env });
}
