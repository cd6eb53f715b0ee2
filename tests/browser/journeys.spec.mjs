// From a model to a file for a phone, as a user goes. Each download is run on the real MNN runtime.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { unzipSync } from 'fflate';
import { python, testEnvironment } from '../../scripts/lib/toolchain.mjs';
import { button, choose, convertAndDownload, download, drop, enter, openTab, pick, status, verdict } from './app.mjs';
import { pictures, test, writeFiles } from './support.mjs';
import { seriousFindings } from './watch.mjs';

const SCRIPT = new URL('journeys.py', import.meta.url).pathname;
let sources;

async function inPython(...args) {
  const settings = { cwd: sources, env: await testEnvironment(), encoding: 'utf8' };
  const { status, stderr } = spawnSync(await python(), [SCRIPT, ...args], settings);
  return status === 0 ? 'right' : stderr;
}

test.beforeAll(async () => {
  sources = path.join(test.info().project.outputDir, 'journey-sources');
  fs.mkdirSync(sources, { recursive: true });
  expect(await inPython('write')).toBe('right');
});

test.beforeEach(({ page }) => page.goto('/app/'));

test('a classifier goes to int8 from pictures', async ({ page }) => {
  await button(page, 'ONNX sample').click();
  await expect(page.getByRole('radio', { name: 'int8' })).toBeDisabled();
  await page.getByRole('radio', { name: 'Phone CPU' }).check();
  await drop(page, writeFiles({ ...pictures(16), 'notes.txt': 'text' }));
  await expect(page.getByRole('alert')).toContainText('were left out: notes.txt');
  await page.getByLabel('Pixels').selectOption('ImageNet mean and std');

  const chart = page.getByRole('region', { name: 'Size against error' });
  await expect(chart.locator('.point')).toHaveCount(5);
  await enter(page.getByLabel('Error budget'), '100');
  await expect(page.getByRole('radio', { name: '4-bit' })).toBeChecked();
  await enter(page.getByLabel('Error budget'), '0');
  await expect(chart).toContainText('No size is within it');

  await button(chart, 'int8').click();
  await expect(verdict(page)).toContainText(/The check passed.*For a phone’s CPU.*worst of your samples/s);
  await expect(page.locator('.command code')).toContainText('--int8 --samples samples --mean 0.485,0.456,0.406');
  expect(await inPython('int8', await download(page, 'classifier.mnn'))).toBe('right');
  const answers = page.getByRole('region', { name: 'Answers side by side' });
  await expect(answers).toContainText('The top class stays for 16 of 16 samples');
  const [name, source, result] = await answers.getByRole('row').nth(1).getByRole('cell').allTextContents();
  const topOf = (scores) => /Class (\d+)/.exec(scores)[1];
  expect([name, topOf(result)]).toEqual([expect.stringMatching(/picture\d+\.png/), topOf(source)]);
  expect(await seriousFindings(page)).toEqual([]);

  await openTab(page, 'Graph');
  await page.getByRole('button', { name: 'marked nodes' }).click();
  await expect(page.getByRole('complementary')).toContainText(/conv0.*error [\d.]+%/s);
  await page.getByRole('radio', { name: 'Phone GPU' }).check();
  await button(page, 'Convert to MNN').click();
  await openTab(page, 'Result');
  await expect(verdict(page)).toContainText('A GPU has no int8 kernels');
});

test('a model that overflows is repaired for fp16', async ({ page }) => {
  await pick(page, path.join(sources, 'wide.onnx'));
  const samples = ['input0.npy', 'input1.npy'].map((name) => path.join(sources, name));
  await choose(page, button(page, 'Add samples'), samples);
  expect(await inPython('halves', await convertAndDownload(page, 'wide.mnn'))).toContain('it is off by');
  await expect(verdict(page)).toContainText(/fp16 ends at 65504.*Choosing “Phone CPU” repairs it/s);

  await button(page, 'Repair it for a phone’s CPU').click();
  await expect(verdict(page)).toContainText(/The check passed.*For a phone’s CPU/s);
  await expect(page.getByRole('region', { name: 'In fp16' })).toContainText('Kept in float32');
  expect(await inPython('halves', await download(page, 'wide.mnn'))).toBe('right');
  await openTab(page, 'Graph');
  await page.getByRole('button', { name: /marked node/ }).click();
  await expect(page.getByRole('complementary')).toContainText('stays float32');

  await page.getByRole('radio', { name: 'Phone GPU' }).check();
  await button(page, 'Convert to MNN').click();
  await openTab(page, 'Result');
  await expect(verdict(page)).toContainText('Run it at high precision there');
  await expect(verdict(page)).toHaveClass(/warning/);
});

test("a language model's folder is fitted to a text", async ({ page }) => {
  await drop(page, [path.join(sources, 'llama3')]);
  await expect(status(page)).toHaveText('Ready to convert');
  await drop(page, writeFiles({ 'text.txt': 'The ferry leaves the harbour at six in the morning. '.repeat(8) }));
  await page.getByRole('radio', { name: '8-bit' }).check();
  await expect(page.locator('.command code')).toContainText('--samples samples');
  await button(page, 'Convert to MNN').click();
  await expect(verdict(page)).toContainText('of next tokens are unchanged');
  const started = page.waitForEvent('download');
  await button(page, 'Download as a zip').click();
  const [first] = writeFiles(unzipSync(fs.readFileSync(await (await started).path())));
  expect(await inPython('language', path.dirname(first))).toBe('right');
});
