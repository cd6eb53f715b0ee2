// Shows a large model in the graph view, works it, and tells how long that took.
import { residualModel, showGraph } from '../browser/graphs.mjs';
import { startServer } from '../browser/server.mjs';

const nextFrames = (page) =>
  page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));

async function work(page) {
  await page.getByRole('application').focus();
  for (const key of ['0', '+', '+', '+', 'End', 'ArrowUp', 'PageUp', '-', '-', '-', '-', 'Home']) {
    await page.keyboard.press(key);
    await nextFrames(page);
  }
  await page.getByRole('searchbox').pressSequentially('relu_99');
  await page.mouse.move(300, 300);
  await page.mouse.down();
  await page.mouse.move(400, 100, { steps: 10 });
  await page.mouse.up();
  await nextFrames(page);
}

/** Needs the site in build/web. `browser` is Playwright's. */
export async function measureGraphView(browser, nodes) {
  const server = await startServer();
  try {
    const page = await browser.newPage({ baseURL: server.origin });
    await page.goto('/');
    await page.evaluate(() => {
      window.longTasks = [];
      new PerformanceObserver((list) => longTasks.push(...list.getEntries())).observe({ type: 'longtask' });
    });
    const shown = await showGraph(page, residualModel(nodes));
    await work(page);
    const longestTaskMs = await page.evaluate(() => {
      // What came before the start is Playwright handing the file over.
      const [{ startTime }] = performance.getEntriesByName('start');
      const durations = longTasks
        .filter((task) => task.startTime + task.duration > startTime)
        .map(({ duration }) => duration);
      // Chromium reports no task under 50 ms, so null means less than that.
      return durations.length > 0 ? Math.max(...durations) : null;
    });
    return { ...shown, longestTaskMs };
  } finally {
    server.close();
  }
}
