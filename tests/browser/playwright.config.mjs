import { defineConfig } from '@playwright/test';
import { launchOptions } from '../../scripts/lib/browser.mjs';

export default defineConfig({
  outputDir: '../../build/results/browser',
  forbidOnly: true,
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 60_000 },
  use: { launchOptions: launchOptions() },
});
