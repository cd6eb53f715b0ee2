// The manual's site, under a sub-path and the strict policy.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { rewriteGraph } from 'tomnn';
import { preview } from 'vite';
import { root } from '../../scripts/lib/process.mjs';
import { viteConfig } from '../../scripts/lib/web.mjs';
import { test } from './support.mjs';
import { seriousFindings, watch } from './watch.mjs';

const read = (file) => fs.readFileSync(path.join(root, file), 'utf8');
const pages = fs.readdirSync(path.join(root, 'docs')).flatMap((name) => /(.*)\.md$/.exec(name)?.[1] ?? []);

test('every page is in the sidebar, and every link leads somewhere', () => {
  const sidebar = /<aside class="VPSidebar".*?<\/aside>/s.exec(read('build/web/docs/index.html'))[0];
  expect(pages.filter((page) => !sidebar.includes(`href="./${page}.html"`))).toEqual([]);
  const broken = ['index', ...pages].flatMap((page) => {
    const links = read(`build/web/docs/${page}.html`).matchAll(/ (?:href|src)="(?![a-z]+:)([^"#]*)#?([^"]*)"/g);
    return Array.from(links).flatMap(([link, target, anchor]) => {
      const file = path.join('build/web/docs', (target || `${page}.html`).replace(/\/$/, '/index.html'));
      const leads = fs.existsSync(path.join(root, file)) && (!anchor || read(file).includes(`id="${anchor}"`));
      return leads ? [] : `${page}:${link}`;
    });
  });
  expect(broken).toEqual([]);
});

test('a reader finds the passes page, edits a graph and sees it rewritten', async ({ page, origin }) => {
  const seen = watch(page);
  await page.goto('/app/docs/');
  await page.getByRole('button', { name: 'Search' }).click();
  await page.getByRole('searchbox').fill('MergeBNToConvolution');
  await page.locator('.results a[href*="passes.html"]').first().click();
  await expect(page).toHaveURL(/\/app\/docs\/passes\.html/);
  const editor = page.getByRole('textbox', { name: 'Graph' });
  await expect(editor).toHaveValue(/BatchNorm/);
  expect(seen.requests.filter((url) => url.endsWith('.wasm'))).toEqual([]);

  await page.getByRole('combobox', { name: /^Pass/ }).selectOption('FoldConstants');
  await editor.fill('graph(%x: f32[2]) {\n  %c = Add(f32[](2), f32[](3))\n  %y = Mul(%x, %c)\n  return %y\n}');
  await expect(page.locator('tomnn-playground ins')).toHaveText(['  %y = Mul(%x, f32[](5)) : f32[2]']);
  for (const [line, message] of [
    ['%y = Softmax(%x)', "line 2, column 19: Softmax needs the attribute 'axis'"],
    ['%y = Softmax(%x) {axsi = 0}', "line 2, column 25: Softmax has no attribute 'axsi'"],
  ]) {
    await editor.fill(`graph(%x: f32[2]) {\n  ${line}\n  return %y\n}`);
    await expect(page.locator('.diagnostic')).toContainText(message);
  }
  await editor.pressSequentially('// a/b');
  await expect(editor).toHaveValue(/}\/\/ a\/b$/);
  await editor.fill('graph(%x: f32[2]) {\n  %y = Tan h(%x)\n  return %y\n}');
  await expect(page.locator('.diagnostic')).toContainText('line 2, column 12');
  await page.getByRole('button', { name: 'Go there' }).click();
  await page.keyboard.press('Backspace');
  await expect(page.locator('tomnn-playground').getByRole('status')).toHaveText('The graph stays as it is');

  expect(seen.errors).toEqual([]);
  expect(seen.requests.filter((url) => !url.startsWith(`${origin}/app/`))).toEqual([]);
  expect(await seriousFindings(page)).toEqual([]);
});

test('the guides come first, a search finds them by task, and a table fits a phone', async ({ page }) => {
  await page.goto('/app/docs/options.html');
  await expect(page.locator('.VPSidebar .group').nth(1).getByRole('link').last()).toHaveText(/why an answer is wrong/);
  await page.getByRole('button', { name: 'Search' }).click();
  await page.getByRole('searchbox').fill('smaller');
  await expect(page.locator('.results a').first()).toHaveAttribute('href', /compression\.html/);
  await page.keyboard.press('Escape');
  await page.setViewportSize({ width: 360, height: 800 });
  const rightEdges = (cells) => cells.map((cell) => cell.getBoundingClientRect().right);
  expect(Math.max(...(await page.locator('td').evaluateAll(rightEdges)))).toBeLessThanOrEqual(360);
  expect(await seriousFindings(page)).toEqual([]);
});

test('npm start leads from /docs to the manual, and has a page for a wrong address', async ({ page }) => {
  const server = await preview({ ...viteConfig, logLevel: 'silent', preview: { host: '127.0.0.1', port: 0 } });
  try {
    const origin = `http://127.0.0.1:${server.httpServer.address().port}`;
    await page.goto(`${origin}/docs`);
    await expect(page.locator('.VPSidebar')).toBeVisible();
    expect((await page.goto(`${origin}/docs/absent.html`)).status()).toBe(404);
    await expect(page.getByRole('heading')).toHaveText('Page not found');
    await page.getByRole('link', { name: 'the one above' }).click();
    await expect(page.locator('.drop-zone')).toBeVisible();
  } finally {
    await server.close();
  }
  expect(read('build/web/404.html')).toContain('Page not found');
});

test("the playgrounds follow the site's theme, and a link leads to the app", async ({ page }) => {
  await page.goto('/app/docs/playground.html');
  await expect(page.locator('tomnn-playground[theme=light]')).toHaveCount(2);
  await page.getByRole('switch').first().click();
  await expect(page.locator('tomnn-playground[theme=dark]')).toHaveCount(2);
  await page.reload();
  await expect(page.locator('tomnn-playground[theme=dark]')).toHaveCount(2);
  expect(await seriousFindings(page)).toEqual([]);
  await page.getByRole('link', { name: 'Open the converter' }).click();
  await expect(page).toHaveURL(/\/app\/$/);
});

test("the examples give what the passes' tests expect", async () => {
  for (const { name, examples } of JSON.parse(read('build/web/playground/examples.json'))) {
    // Only these are read with more than their text.
    const example = examples.findLast(({ after, options }) => after.length + Object.keys(options).length > 0);
    if (!example) continue;
    const outcome = await rewriteGraph(example.text, { ...example.options, passes: [...example.after, name] }).then(
      ({ text, passes }) => (text === passes.at(-1).before ? '-- stays' : `-- becomes\n${text}`),
      ({ diagnostics }) => `-- is refused\n${diagnostics[0].message}`,
    );
    expect(read(`tests/passes/${name}.txt`)).toContain(`${example.text}\n${outcome}`);
  }
});
