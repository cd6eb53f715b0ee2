import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test as base } from '@playwright/test';
import { encode } from 'fast-png';
import { convert } from 'tomnn';
import { seededValues } from '../../scripts/lib/onnx-writer.mjs';
import { startServer } from './server.mjs';

export const test = base.extend({
  origin: [
    async ({ browserName: _ }, use) => {
      const server = await startServer();
      await use(server.origin);
      server.close();
    },
    { scope: 'worker' },
  ],
  baseURL: ({ origin }, use) => use(origin),
});

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** The digests of the files that Node writes for a model. */
export async function digestsInNode(source, options) {
  const { model, weights } = await convert(source, options);
  const blobs = weights ? [model, weights] : [model];
  return Promise.all(blobs.map(async (blob) => sha256(new Uint8Array(await blob.arrayBuffer()))));
}

export const asFile = (name, content) => ({ name, mimeType: 'application/octet-stream', buffer: Buffer.from(content) });

/** Writes them into the test's own folder, and gives their paths. */
export function writeFiles(files) {
  return Object.entries(files).map(([name, content]) => {
    const file = test.info().outputPath(name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
    return file;
  });
}

/** Floats in NumPy's format, of two or more axes. */
export function npyOf(values, shape) {
  const header = `${`{'descr': '<f4', 'fortran_order': False, 'shape': (${shape.join(', ')})}`.padEnd(117)}\n`;
  return Buffer.concat([
    Buffer.from(`\x93NUMPY\x01\0${String.fromCharCode(header.length)}\0${header}`, 'latin1'),
    Buffer.from(values.buffer),
  ]);
}

/** PNG files of noise, by their names. */
export function pictures(count, side = 64) {
  const picture = (seed) =>
    encode({
      width: side,
      height: side,
      channels: 3,
      data: Uint8Array.from(seededValues(3 * side ** 2, seed, 0, 256)),
    });
  return Object.fromEntries(Array.from({ length: count }, (_, seed) => [`picture${seed}.png`, picture(seed)]));
}

/** How many conversions have files in the origin's storage. */
export function storedResults(page) {
  return page.evaluate(async () => {
    const parent = await (await navigator.storage.getDirectory()).getDirectoryHandle('tomnn', { create: true });
    return (await Array.fromAsync(parent.keys())).length;
  });
}
