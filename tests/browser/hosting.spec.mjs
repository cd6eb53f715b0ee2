// The page on a static host: under a sub-path and a strict policy, and offline.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { build } from 'vite';
import { root } from '../../scripts/lib/process.mjs';
import { viteConfig } from '../../scripts/lib/web.mjs';
import { sampleModel } from '../package/models.mjs';
import { button, convertAndDownload, digests, openTab, watchForSurprises } from './app.mjs';
import { measureFirstScreen } from './first-screen.mjs';
import { startServer } from './server.mjs';
import { digestsInNode, test } from './support.mjs';

test.use({ serviceWorkers: 'allow' });

async function useEveryPart(page) {
  await button(page, 'ONNX sample').click();
  expect(digests(await convertAndDownload(page, 'classifier.mnn'))).toEqual(await digestsInNode(sampleModel()));
  await expect(page.getByText('The check passed')).toBeVisible();
  // The chart's widths are styles, which the policy could have blocked.
  await expect(page.locator('.bar i').first()).toHaveCSS('flex-grow', /^\d{6}$/);
  await openTab(page, 'Code');
  await expect(page.locator('pre')).toContainText('import MNN');
  await openTab(page, 'Graph');
  await expect(page.locator('tomnn-graph canvas').first()).toBeVisible();
}

test('under a sub-path and a strict policy, nothing is blocked or asked of another origin', async ({
  page,
  origin,
}) => {
  const surprises = watchForSurprises(page, origin);
  const response = await page.goto('/app/');
  expect(response.headers()['content-security-policy']).toBe(
    "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'",
  );
  expect(await page.evaluate(() => crossOriginIsolated)).toBe(false);
  await useEveryPart(page);
  expect(surprises).toEqual([]);
});

test('after one visit it works with the host gone, and leaves the paths beside it alone', async ({ page }) => {
  const server = await startServer();
  try {
    await page.goto(`${server.origin}/app/`);
    await expect.poll(() => page.evaluate(() => navigator.serviceWorker.controller?.state)).toBe('activated');
    for (const folder of ['docs/', 'playground/']) {
      const response = await page.goto(`${server.origin}/app/${folder}absent`);
      expect([response.status(), await response.text()]).toEqual([404, 'Not found']);
    }
  } finally {
    server.close();
  }
  await page.goto(`${server.origin}/app/?from=bookmark`);
  await useEveryPart(page);
});

test('an open tab keeps its build, and the next takes over when that is closed', async ({ page, context }) => {
  const site = test.info().outputPath('site');
  fs.cpSync(path.join(root, 'build/web'), site, { recursive: true, filter: (file) => !/docs$|playground$/.test(file) });
  const server = await startServer(site);
  const url = `${server.origin}/app/`;
  const registration = (tab, read) => tab.evaluate(`navigator.serviceWorker.ready.then(${read})`);
  try {
    await page.goto(url);
    await expect.poll(() => page.evaluate(() => navigator.serviceWorker.controller?.state)).toBe('activated');
    // This empties the folder, so the host no longer has the first build's scripts.
    const reword = { name: 'reword', transform: (code) => code.replace(/Drop a model here|Show everything/, '$& now') };
    await build({ ...viteConfig, logLevel: 'silent', build: { outDir: site }, plugins: [reword] });
    await registration(page, (own) => own.update().then(() => {}));
    await expect.poll(() => registration(page, ({ waiting }) => waiting?.state)).toBe('installed');
    await useEveryPart(page);
    await expect(button(page, 'Show everything')).toBeVisible();

    const successor = context.serviceWorkers().at(-1);
    await page.close();
    await expect.poll(() => successor.evaluate(() => serviceWorker.state)).toBe('activated');
  } finally {
    server.close();
  }
  const next = await context.newPage();
  await next.goto(url);
  await expect(next.getByText('Drop a model here now')).toBeVisible();
  await useEveryPart(next);
  await expect(button(next, 'Show everything now')).toBeVisible();
});

test('the first screen is under 100 kB compressed, and loads neither the converter nor the graph view', async ({
  browser,
}) => {
  const { gzipBytes, files } = await measureFirstScreen(browser);
  expect(gzipBytes).toBeLessThan(100_000);
  expect(files.filter((name) => /\.wasm$|worker|graph/.test(name))).toEqual([]);
});
