// Converts one model in Chromium and prints the figures as JSON: chromium.mjs RUNS MODEL [COMPANION...]
// The variable OPTIONS may hold the options, as JSON.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { chromium } from '@playwright/test';
import { findChromium, launchOptions, NO_CHROMIUM } from '../../scripts/lib/browser.mjs';
import { startServer } from '../browser/server.mjs';

async function rendererPeakBytes(context) {
  const devtools = await context.browser().newBrowserCDPSession();
  const { processInfo } = await devtools.send('SystemInfo.getProcessInfo');
  const statuses = processInfo
    .filter(({ type }) => type === 'renderer')
    .map(({ id }) => fs.readFileSync(`/proc/${id}/status`, 'utf8'));
  return 1024 * Math.max(...statuses.map((status) => Number(/VmHWM:\s+(\d+)/.exec(status)[1])));
}

async function downloadDigest(page, part) {
  const started = page.waitForEvent('download');
  await page.evaluate((part) => {
    Object.assign(document.createElement('a'), { href: URL.createObjectURL(result[part]), download: part }).click();
  }, part);
  const hash = createHash('sha256');
  for await (const chunk of fs.createReadStream(await (await started).path())) hash.update(chunk);
  return hash.digest('hex');
}

async function convertOnFreshPage(page, origin, files) {
  await page.evaluate(() => window.result?.dispose());
  await page.goto(origin);
  await page.locator('input').setInputFiles(files);
  return page.evaluate(
    async (options) => {
      const start = performance.now();
      const [model, ...companions] = document.querySelector('input').files;
      const { convert } = await import('/package/browser.js');
      window.result = await convert(model, { ...options, companions });
      return (performance.now() - start) / 1000;
    },
    JSON.parse(process.env.OPTIONS ?? '{}'),
  );
}

async function measure(runs, files) {
  // Without a profile on disk, storage fills near 1.2 GiB.
  const profile = fs.mkdtempSync(path.join(os.tmpdir(), 'tomnn-profile-'));
  const context = await chromium.launchPersistentContext(profile, launchOptions());
  const server = await startServer();
  try {
    const page = await context.newPage();
    const times = [await convertOnFreshPage(page, server.origin, files)];
    const peakBytes = await rendererPeakBytes(context);
    while (times.length < runs) times.push(await convertOnFreshPage(page, server.origin, files));
    const digests = [await downloadDigest(page, 'model')];
    if (await page.evaluate(() => 'weights' in result)) digests.push(await downloadDigest(page, 'weights'));
    return { times, peakBytes, digests };
  } finally {
    server.close();
    await context.close();
    fs.rmSync(profile, { recursive: true, force: true });
  }
}

const [runs, ...files] = process.argv.slice(2);
if (!findChromium()) console.log(JSON.stringify({ skipped: NO_CHROMIUM }));
else if (process.platform !== 'linux')
  console.log(JSON.stringify({ skipped: "the renderer's memory is read from /proc" }));
else console.log(JSON.stringify(await measure(Number(runs), files)));
