// The page on a static host: under a sub-path and a strict policy, and offline.
import { expect } from '@playwright/test';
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
    for (const path of ['docs/', 'playground/']) {
      const response = await page.goto(`${server.origin}/app/${path}absent`);
      expect([response.status(), await response.text()]).toEqual([404, 'Not found']);
    }
  } finally {
    server.close();
  }
  await page.goto(`${server.origin}/app/?from=bookmark`);
  await useEveryPart(page);
});

test('the first screen is under 100 kB compressed, and loads neither the converter nor the graph view', async ({
  browser,
}) => {
  const { gzipBytes, files } = await measureFirstScreen(browser);
  expect(gzipBytes).toBeLessThan(100_000);
  expect(files.filter((name) => /\.wasm$|worker|graph/.test(name))).toEqual([]);
});
