// A tiny Llama's folder, as names and contents.
import fs from 'node:fs';
import path from 'node:path';
import { root } from '../../scripts/lib/process.mjs';

const fixture = (name) => fs.readFileSync(path.join(root, 'tests/fixtures/language', name));

export function languageModelFiles() {
  const { config, shapes } = JSON.parse(fixture('cases.json')).llama3;
  let count = 0;
  const entries = Object.entries(shapes).map(([name, shape]) => {
    const start = count;
    count += shape.reduce((product, size) => product * size);
    return [name, { dtype: 'F32', shape, data_offsets: [4 * start, 4 * count] }];
  });
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const weights = Float32Array.from({ length: count }, (_, index) => Math.sin(index * index) / 4);
  const parts = [BigUint64Array.of(BigInt(header.length)).buffer, header, weights.buffer];
  return {
    'config.json': Buffer.from(JSON.stringify(config)),
    'model.safetensors': Buffer.concat(parts.map((part) => Buffer.from(part))),
    'tokenizer.json': fixture('byte_level.json'),
  };
}

export const RESULT_FILES = ['config.json', 'llm.mnn', 'llm.mnn.weight', 'llm_config.json', 'tokenizer.mtok'];
