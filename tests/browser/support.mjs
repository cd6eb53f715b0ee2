import { createHash } from 'node:crypto';
import { test as base } from '@playwright/test';
import { convert } from 'tomnn';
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

/** How many conversions have files in the origin's storage. */
export function storedResults(page) {
  return page.evaluate(async () => {
    const parent = await (await navigator.storage.getDirectory()).getDirectoryHandle('tomnn', { create: true });
    return (await Array.fromAsync(parent.keys())).length;
  });
}
