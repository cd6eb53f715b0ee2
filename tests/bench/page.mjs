// Builds the site, and prints the size of its first screen and how the graph view bears a large model.
import { chromium } from '@playwright/test';
import { findChromium, launchOptions, NO_CHROMIUM } from '../../scripts/lib/browser.mjs';
import { run } from '../../scripts/lib/process.mjs';
import { measureFirstScreen } from '../browser/first-screen.mjs';
import { measureGraphView } from './graph-view.mjs';

const kilobytes = (bytes) => `${(bytes / 1e3).toFixed(0)} kB`;

async function measure(browser) {
  const { gzipBytes, brotliBytes } = await measureFirstScreen(browser);
  console.log(`The first screen is ${kilobytes(gzipBytes)} with gzip, and ${kilobytes(brotliBytes)} with Brotli.`);
  const { nodes, describeSeconds, showSeconds, longestTaskMs } = await measureGraphView(browser, 10_000);
  const times = `described in ${describeSeconds.toFixed(1)} s and shown in ${showSeconds.toFixed(1)} s`;
  const longest = longestTaskMs === null ? 'under 50' : longestTaskMs.toFixed(0);
  console.log(`A graph of ${nodes} nodes is ${times}. The longest main-thread task took ${longest} ms.`);
}

if (findChromium()) {
  run(process.execPath, ['scripts/build.mjs', 'web'], { stdio: ['ignore', process.stderr, 'inherit'] });
  const browser = await chromium.launch(launchOptions());
  await measure(browser).finally(() => browser.close());
} else {
  console.log(`Skipped: ${NO_CHROMIUM}`);
}
