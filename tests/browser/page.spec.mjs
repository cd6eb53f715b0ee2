import fs from 'node:fs';
import AxeBuilder from '@axe-core/playwright';
import { expect } from '@playwright/test';
import { externalData, externalModel, sampleModel, unsupportedModel, writeSlowModel } from '../package/models.mjs';
import { asFile, digestsInNode, sha256, storedResults, test } from './support.mjs';

const sample = sampleModel();
const pick = (page, files) => page.locator('input[type=file]').setInputFiles(files);
const button = (page, name) => page.getByRole('button', { name });

async function download(page, name) {
  const started = page.waitForEvent('download');
  await page.getByRole('link', { name: `Download ${name}`, exact: true }).click();
  const file = await started;
  expect(file.suggestedFilename()).toBe(name);
  return sha256(fs.readFileSync(await file.path()));
}

test.beforeEach(({ page }) => page.goto('/app/'));

test("the sample converts to Node's bytes, with no error and no request elsewhere", async ({ page, origin }) => {
  const surprises = [];
  page.on('pageerror', (error) => surprises.push(error.message));
  page.on('console', (message) => message.type() === 'error' && surprises.push(message.text()));
  page.context().on('request', (request) => new URL(request.url()).origin !== origin && surprises.push(request.url()));
  await page.reload();
  await button(page, 'Try a sample').click();
  expect([await download(page, 'sample-classifier.mnn')]).toEqual(await digestsInNode(sample));
  await expect(page.getByRole('status')).toHaveText(/^Converted: \d+ kB to \d+ kB, 16 ops to \d+\.$/);
  await expect(page.getByRole('row', { name: 'Input image float32 [batch, 3, 64, 64]' })).toBeVisible();
  expect(surprises).toEqual([]);
});

test('a dropped model converts', async ({ page }) => {
  const dataTransfer = await page.evaluateHandle((base64) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], 'dropped.onnx'));
    return transfer;
  }, sample.toString('base64'));
  await page.getByText('Drop a model here').dispatchEvent('drop', { dataTransfer });
  expect([await download(page, 'dropped.mnn')]).toEqual(await digestsInNode(sample));
});

test('choosing a size converts again and frees the earlier result', async ({ page }) => {
  await pick(page, asFile('m.onnx', sample));
  await expect(page.getByRole('status')).toContainText('Converted');
  await page.getByRole('radio', { name: '8-bit' }).check();
  await expect(page.getByText('Largest compression errors')).toBeVisible();
  await expect.poll(() => storedResults(page)).toBe(1);
  expect([await download(page, 'm.mnn')]).toEqual(await digestsInNode(sample, { weightQuantBits: 8 }));
});

test('missing external data is asked for by name, and can be added', async ({ page }) => {
  const [model, data] = [externalModel('m.data'), externalData()];
  await pick(page, asFile('m.onnx', model));
  await expect(page.getByRole('listitem')).toContainText('m.data');
  const chooser = page.waitForEvent('filechooser');
  await button(page, 'Add the missing file').click();
  await (await chooser).setFiles(asFile('m.data', data));
  expect([await download(page, 'm.mnn')]).toEqual(await digestsInNode(model, { companions: { 'm.data': data } }));
});

test('every blocker is shown as text, and a good model converts afterwards', async ({ page }) => {
  await pick(page, asFile('bad.onnx', unsupportedModel('<b>bold</b>')));
  await expect(page.getByRole('listitem')).toContainText(['node "<b>bold</b>" (Frobnicate', 'node "second"']);
  await expect(page.getByRole('link')).toHaveCount(0);
  await pick(page, asFile('cut.onnx', sample.subarray(0, 100_000)));
  await expect(page.getByRole('listitem')).toContainText(['damaged-file']);
  await pick(page, asFile('good.onnx', sample));
  expect([await download(page, 'good.mnn')]).toEqual(await digestsInNode(sample));
});

test('two models at once are declined', async ({ page }) => {
  await pick(page, [asFile('a.onnx', sample), asFile('b.onnx', sample)]);
  await expect(page.getByRole('alert')).toContainText('one model at a time');
});

test('Cancel ends the worker and leaves nothing stored', async ({ page }, testInfo) => {
  const files = writeSlowModel(testInfo.outputPath());
  const started = page.waitForEvent('worker');
  await pick(page, files);
  const ended = (await started).waitForEvent('close');
  await expect(page.getByRole('status')).toHaveText('Writing…');
  await button(page, 'Cancel').click();
  await expect(button(page, 'Convert again')).toBeVisible();
  await ended;
  await expect.poll(() => storedResults(page)).toBe(0);
});

for (const colorScheme of ['light', 'dark']) {
  test(`has no accessibility violation and fits a phone, in ${colorScheme}`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width: 360, height: 740 });
    for (const [model, status] of [
      [sample, 'Converted'],
      [unsupportedModel(), 'not converted'],
    ]) {
      await pick(page, asFile('m.onnx', model));
      await expect(page.getByRole('status')).toContainText(status);
      expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    }
  });
}
