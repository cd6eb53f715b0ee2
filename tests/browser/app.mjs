// What a user does on the page.
import fs from 'node:fs';
import { expect } from '@playwright/test';
import { sha256, test } from './support.mjs';

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const status = (page) => page.getByRole('status');
export const verdict = (page) => page.getByRole('region', { name: 'Check', exact: true });
export const pick = (page, files) => page.locator('input[type=file]').setInputFiles(files);
export const openTab = (page, name) => page.getByRole('tab', { name }).click();

export async function choose(page, opener, files) {
  const chooser = page.waitForEvent('filechooser');
  await opener.click();
  await (await chooser).setFiles(files);
}

/** Drags files and folders from the disk onto the page. */
export async function drop(page, files) {
  const devtools = await page.context().newCDPSession(page);
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await devtools.send('Input.dispatchDragEvent', {
      type,
      x: 200,
      y: 200,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
}

/** Keeps the answers to these requests back, until the function that it gives is called. */
export async function hold(page, url) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route(url, (route) => released.then(() => route.continue()));
  return release;
}

export async function enter(field, text) {
  await field.fill(text);
  await field.press('Enter');
}

export async function openOptions(page, group) {
  if ((await page.locator('.advanced[open]').count()) === 0) await page.locator('.advanced > summary').click();
  await page.locator('.advanced summary', { hasText: group }).click();
}

/** Returns the path of the downloaded file. */
export async function download(page, name) {
  const started = page.waitForEvent('download');
  await page.getByRole('link', { name: `Download ${name}`, exact: true }).click();
  const file = await started;
  expect(file.suggestedFilename()).toBe(name);
  await file.saveAs(test.info().outputPath('downloads', name));
  return test.info().outputPath('downloads', name);
}

export async function convertAndDownload(page, name) {
  await button(page, 'Convert to MNN').click();
  return download(page, name);
}

export const digests = (...paths) => paths.map((path) => sha256(fs.readFileSync(path)));

/** Collects the page's errors, what its policy blocked, and its requests to other origins. */
export function watchForSurprises(page, origin) {
  const surprises = [];
  page.on('pageerror', (error) => surprises.push(error.message));
  page.on('console', (message) => message.type() === 'error' && surprises.push(message.text()));
  page.context().on('request', (request) => new URL(request.url()).origin !== origin && surprises.push(request.url()));
  return surprises;
}
