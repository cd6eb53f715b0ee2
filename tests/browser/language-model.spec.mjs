// A language model on the page: a folder goes in, and a folder or a zip comes out.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { unzipSync } from 'fflate';
import { convert } from 'tomnn';
import { languageModelFiles } from '../package/language-model.mjs';
import { button, drop, openTab, verdict, watchForSurprises } from './app.mjs';
import { sha256, test } from './support.mjs';

test("a folder is saved as a zip and as a folder, with Node's bytes", async ({ page, origin }) => {
  const source = test.info().outputPath('tiny');
  fs.mkdirSync(source, { recursive: true });
  for (const [name, content] of Object.entries(languageModelFiles()))
    fs.writeFileSync(path.join(source, name), content);
  const expected = {};
  for (const { name, content } of (await convert(source, { weightQuantBits: 4 })).files) {
    expected[`tiny-mnn/${name}`] = sha256(new Uint8Array(await content.arrayBuffer()));
  }
  const surprises = watchForSurprises(page, origin);
  // The browser's own storage stands in for the folder that a user would pick.
  await page.addInitScript(() =>
    Object.assign(window, { showDirectoryPicker: () => navigator.storage.getDirectory() }),
  );
  await page.goto('/app/');
  await drop(page, [source]);
  await expect(page.locator('.facts li').first()).toHaveText('Hugging Face');
  await expect(page.getByRole('tabpanel')).toContainText('in 2 layers');
  await page.getByRole('radio', { name: '4-bit' }).check();
  await button(page, 'Convert to MNN').click();
  await expect(verdict(page)).toContainText('of next tokens are unchanged');
  await expect(page.getByRole('tabpanel')).toContainText('adb push ./tiny-mnn /data/local/tmp/mnn_models/');

  const started = page.waitForEvent('download');
  await button(page, 'Download as a zip').click();
  const zip = await started;
  expect(zip.suggestedFilename()).toBe('tiny-mnn.zip');
  const unpacked = Object.entries(unzipSync(fs.readFileSync(await zip.path())));
  expect(Object.fromEntries(unpacked.map(([name, bytes]) => [name, sha256(bytes)]))).toEqual(expected);

  await button(page, 'Save as a folder').click();
  await expect(page.getByText('Saved as tiny-mnn.')).toBeVisible();
  const saved = await page.evaluate(async () => {
    const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle('tiny-mnn');
    const entry = async (handle) => [handle.name, [...new Uint8Array(await (await handle.getFile()).arrayBuffer())]];
    return Promise.all((await Array.fromAsync(folder.values())).map(entry));
  });
  expect(
    Object.fromEntries(saved.map(([name, bytes]) => [`tiny-mnn/${name}`, sha256(Uint8Array.from(bytes))])),
  ).toEqual(expected);
  await button(page, 'Save as a folder').click();
  await expect(page.getByText('Saved as tiny-mnn-2.')).toBeVisible();

  await openTab(page, 'Code');
  await expect(page.locator('pre')).toContainText('from MNN import llm');
  expect(surprises).toEqual([]);
});
