// What a first visit downloads to show the page. The service worker fetches the rest afterwards, and is left out.
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { startServer } from './server.mjs';

/** Needs the page in build/web. `browser` is Playwright's. */
export async function measureFirstScreen(browser) {
  const server = await startServer();
  const context = await browser.newContext({ serviceWorkers: 'block' });
  try {
    const responses = new Map();
    context.on('response', (response) => responses.set(new URL(response.url()).pathname, response));
    const page = await context.newPage();
    await page.goto(`${server.origin}/app/`, { waitUntil: 'networkidle' });
    await page.locator('.drop-zone').waitFor();
    const bodies = await Promise.all([...responses.values()].map((response) => response.body()));
    const total = (compress) => bodies.reduce((sum, body) => sum + compress(body).length, 0);
    return { gzipBytes: total(gzipSync), brotliBytes: total(brotliCompressSync), files: [...responses.keys()] };
  } finally {
    await context.close();
    server.close();
  }
}
