import { defineConfig } from '@playwright/test';
import { launchOptions } from '../../scripts/lib/browser.mjs';

// Each test compiles the module anew, and is over before optimised code would pay.
const ENGINE_FLAGS = '--expose-gc --wasm-lazy-validation --wasm-tiering-budget=60000000';

export default defineConfig({
  outputDir: '../../build/results/browser',
  forbidOnly: true,
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 60_000 },
  // Each test is a first visit, on which the service worker would store the whole page.
  use: { launchOptions: launchOptions([`--js-flags=${ENGINE_FLAGS}`]), serviceWorkers: 'block' },
});
