// A model of each format goes through the page, and the download is run on the real MNN runtime.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { unzipSync, zipSync } from 'fflate';
import { python } from '../../scripts/lib/toolchain.mjs';
import { button, choose, convertAndDownload, drop, pick, verdict } from './app.mjs';
import { asFile, test } from './support.mjs';

const JUDGE = new URL('judge.py', import.meta.url).pathname;

async function judge(name, file) {
  const { status, stderr } = spawnSync(await python(), [JUDGE, name, file], { encoding: 'utf8' });
  return status === 0 ? 'right' : stderr;
}

test.beforeEach(({ page }) => page.goto('/app/'));

for (const [format, name, answers] of [
  ['ONNX', 'classifier.mnn', 'classifier'],
  ['TensorFlow', 'classifier.mnn', 'channels-last-classifier'],
  ['TFLite', 'int8-network.mnn', 'tflite'],
  ['Caffe', 'classifier.mnn', 'classifier'],
  ['PyTorch', 'convnet.mnn', 'torch'],
]) {
  test(`the ${format} sample is right on the runtime`, async ({ page }) => {
    await button(page, `${format} sample`).click();
    await expect(page.locator('.facts')).toContainText(format);
    expect(await judge(answers, await convertAndDownload(page, name))).toBe('right');
  });
}

test('the judge and the check both notice what 4-bit weights lose', async ({ page }) => {
  await button(page, 'ONNX sample').click();
  await page.getByRole('radio', { name: '4-bit' }).check();
  expect(await judge('classifier', await convertAndDownload(page, 'classifier.mnn'))).toContain(
    'Not equal to tolerance',
  );
  await expect(verdict(page)).toContainText('compression moves them by');
});

test('a SavedModel is right from a dropped folder, a chosen folder and a zip', async ({ page }, testInfo) => {
  await judge('write', testInfo.outputPath('stored.zip'));
  const files = unzipSync(fs.readFileSync(testInfo.outputPath('stored.zip')));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(testInfo.outputPath(name)), { recursive: true });
    fs.writeFileSync(testInfo.outputPath(name), content);
  }
  const folder = testInfo.outputPath('model');

  await drop(page, [folder]);
  const fromDrop = await convertAndDownload(page, 'model.mnn');
  expect(await judge('saved-model', fromDrop)).toBe('right');
  const right = fs.readFileSync(fromDrop);

  await button(page, 'Remove model').click();
  await choose(page, button(page, 'Choose a folder'), folder);
  expect(fs.readFileSync(await convertAndDownload(page, 'model.mnn')).equals(right)).toBe(true);

  await pick(page, asFile('packed.zip', zipSync(files)));
  expect(await judge('saved-model', await convertAndDownload(page, 'packed.mnn'))).toBe('right');

  await pick(page, path.join(folder, 'saved_model.pb'));
  await expect(page.getByRole('region', { name: 'needs another file' })).toContainText('variables/variables.index');
  await choose(page, button(page, 'Add its folder'), path.join(folder, 'variables'));
  expect(fs.readFileSync(await convertAndDownload(page, 'saved_model.mnn')).equals(right)).toBe(true);
});
