import { defineConfig } from '@playwright/test';
import { launchOptions } from '../../scripts/lib/browser.mjs';

export default defineConfig({
  outputDir: '../../build/results/browser',
  forbidOnly: true,
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 60_000 },
  // Each test is a first visit, on which the service worker would store the whole page.
  use: { launchOptions: launchOptions(['--js-flags=--expose-gc']), serviceWorkers: 'block' },
});
