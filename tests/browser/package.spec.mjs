// The package in a page without a bundler.
import fs from 'node:fs';
import { expect } from '@playwright/test';
import { layeredModel, sampleModel, unsupportedModel } from '../package/models.mjs';
import { digestsInNode, storedResults, test } from './support.mjs';

const sample = sampleModel();

async function openWith(page, model) {
  await page.goto('/');
  const path = test.info().outputPath('m.onnx');
  if (!fs.existsSync(path)) fs.writeFileSync(path, model);
  await page.locator('input').setInputFiles(path);
  await page.evaluate(async () => {
    window.tomnn = await import('/package/browser.js');
    window.file = document.querySelector('input').files[0];
    window.digests = ({ model, weights }) =>
      Promise.all(
        [model, weights].filter(Boolean).map(async (blob) => {
          const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', await blob.arrayBuffer()));
          return Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('');
        }),
      );
  });
}

function convertIn(page, options = {}) {
  return page.evaluate(async (options) => {
    try {
      window.result = await tomnn.convert(file, options);
      return await digests(window.result);
    } catch (error) {
      return error instanceof tomnn.ConversionError ? error.diagnostics : String(error);
    }
  }, options);
}

/** Runs `code` in each worker before the package's own. */
function patchWorker(page, code) {
  return page.context().route('**/browser-worker.js', async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `${code};\n${await response.text()}` });
  });
}

test("a model of many steps gives Node's bytes, also compressed and with external weights", async ({ page }) => {
  const model = layeredModel(6);
  await openWith(page, model);
  for (const options of [{}, { saveExternalData: true }, { weightQuantBits: 4, weightQuantBlock: 64 }]) {
    expect(await convertIn(page, options)).toEqual(await digestsInNode(model, options));
  }
});

test('weights are streamed, and not read synchronously', async ({ page }) => {
  const model = layeredModel(6);
  await patchWorker(
    page,
    `let syncBytes = 0;
    const readSync = FileReaderSync.prototype.readAsArrayBuffer;
    FileReaderSync.prototype.readAsArrayBuffer = function (blob) {
      if ((syncBytes += blob.size) > ${model.length / 4}) throw new Error('too much was read synchronously');
      return readSync.call(this, blob);
    }`,
  );
  await openWith(page, model);
  expect(await convertIn(page)).toEqual(await digestsInNode(model));
});

test('a garbage collection during a read does not stall the conversion', async ({ page }) => {
  const model = layeredModel(6);
  await patchWorker(
    page,
    `const { stream } = Blob.prototype;
    Blob.prototype.stream = function () {
      for (let turn = 0; turn < 60; turn++) setTimeout(gc, 8 * turn);
      return stream.call(this);
    }`,
  );
  await openWith(page, model);
  expect(await convertIn(page)).toEqual(await digestsInNode(model));
});

test('works where a blob has no BYOB reader, as in Safari', async ({ page }) => {
  const model = layeredModel(2);
  await patchWorker(page, 'Blob.prototype.stream = () => new ReadableStream()');
  await openWith(page, model);
  expect(await convertIn(page)).toEqual(await digestsInNode(model));
});

test('takes bytes as well as a File, and inspects', async ({ page }) => {
  await openWith(page, sample);
  const fromBytes = await page.evaluate(async () => digests(await tomnn.convert(await file.arrayBuffer())));
  expect(fromBytes).toEqual(await digestsInNode(sample));
  expect(await page.evaluate(async () => (await tomnn.inspect(file)).sourceOps.Conv)).toBe(4);
});

test('rejects with diagnostics as data', async ({ page }) => {
  await openWith(page, unsupportedModel());
  expect(await convertIn(page)).toMatchObject([
    { code: 'unsupported-op', node: 'first' },
    { code: 'unsupported-op', node: 'second' },
  ]);
});

test('works without origin-private storage', async ({ page }) => {
  await page.addInitScript(() => delete StorageManager.prototype.getDirectory);
  await openWith(page, sample);
  const options = { saveExternalData: true };
  expect(await convertIn(page, options)).toEqual(await digestsInNode(sample, options));
});

const NO_ROOM = [{ code: 'write-failed', message: expect.stringContaining('no room') }];

test('an exhausted quota is a clear error and leaves nothing', async ({ page, origin }) => {
  await openWith(page, layeredModel(2));
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: 1 << 20 });
  expect(await convertIn(page)).toMatchObject(NO_ROOM);
  await expect.poll(() => storedResults(page)).toBe(0);
});

test("a write that fails without throwing, as a private window's do, is noticed", async ({ page }) => {
  await patchWorker(page, 'FileSystemSyncAccessHandle.prototype.write = () => 4294967288');
  await openWith(page, sample);
  expect(await convertIn(page)).toMatchObject(NO_ROOM);
  await expect.poll(() => storedResults(page)).toBe(0);
});

test("the next visit removes a closed tab's result and keeps an open tab's", async ({ page, context }) => {
  const closing = await context.newPage();
  for (const tab of [page, closing]) {
    await openWith(tab, sample);
    await convertIn(tab);
  }
  expect(await storedResults(page)).toBe(2);
  await closing.close();
  await expect.poll(() => page.evaluate(async () => (await navigator.locks.query()).held.length)).toBe(1);

  await (await context.newPage()).goto('/app/');
  await expect.poll(() => storedResults(page)).toBe(1);
  expect(await page.evaluate(() => digests(result))).toEqual(await digestsInNode(sample));
  await page.evaluate(() => result.dispose());
  expect(await storedResults(page)).toBe(0);
});
