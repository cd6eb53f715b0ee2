// Playgrounds on a page of one local origin, with the script on another.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test as base, expect } from '@playwright/test';
import { preview } from 'vite';
import { root } from '../../scripts/lib/process.mjs';
import { sampleModel, unsupportedModel } from '../package/models.mjs';
import { hold } from './app.mjs';
import { modelOf, node } from './graphs.mjs';
import { asFile, digestsInNode, sha256 } from './support.mjs';
import { seriousFindings, watch } from './watch.mjs';

const test = base.extend({
  /** Opens a page with that body and that style sheet, under the policy that the manual gives. */
  embed: async ({ page }, use) => {
    const scripts = await preview({
      configFile: false,
      appType: 'mpa',
      build: { outDir: path.join(root, 'build/web/playground') },
      preview: { host: '127.0.0.1', port: 0, cors: true },
    });
    const host = `http://127.0.0.1:${scripts.httpServer.address().port}`;
    const policy = `default-src 'self'; script-src ${host} 'wasm-unsafe-eval'; connect-src ${host}; worker-src blob: ${host}`;
    const files = {};
    const pages = http.createServer(({ url }, response) => {
      const type = url.endsWith('.css') ? 'text/css' : 'text/html; charset=utf-8';
      response.writeHead(200, { 'Content-Security-Policy': policy, 'Content-Type': type }).end(files[url]);
    });
    await once(pages.listen(0, '127.0.0.1'), 'listening');
    await use(async (body, styles = '') => {
      files['/page.css'] = styles;
      files['/'] = `<!doctype html><html lang="en"><title>Host</title><link rel="stylesheet" href="page.css">
        <script type="module" src="${host}/tomnn-playground.js"></script>${body}`;
      await page.goto(`http://127.0.0.1:${pages.address().port}`);
      await page.evaluate(() => {
        window.events = [];
        for (const type of ['tomnn-result', 'tomnn-rewrite', 'tomnn-error']) {
          addEventListener(type, ({ target, detail }) => events.push({ type, id: target.id, ...detail }));
        }
      });
    });
    pages.close().closeAllConnections();
    await scripts.close();
  },
});

const button = (within, name) => within.getByRole('button', { name, exact: true });
const runAll = (page) =>
  page.evaluate(async () => {
    await Promise.all(Array.from(document.querySelectorAll('tomnn-playground'), (playground) => playground.run()));
    return Object.fromEntries(events.map(({ id, report, diagnostics, text }) => [id, { report, diagnostics, text }]));
  });

test('two playgrounds load the converter on first use, once, and each keeps its own settings', async ({
  page,
  embed,
}) => {
  const seen = watch(page);
  await embed(`<tomnn-playground id="half" options='{"fp16": true}'></tomnn-playground>
    <tomnn-playground id="few" passes="RemoveCopy, FoldConstants"></tomnn-playground>`);
  await expect(button(page, 'Convert')).toHaveCount(2);
  expect(seen.requests.filter((url) => /wasm|engine|worker|samples|graph/.test(url))).toEqual([]);

  for (const convert of await page.locator('.primary').all()) await convert.click();
  for (const [id, options] of Object.entries({
    half: { fp16: true },
    few: { passes: ['RemoveCopy', 'FoldConstants'] },
  })) {
    const download = page.waitForEvent('download');
    await page.locator(`#${id}`).getByRole('link', { name: 'Download classifier.mnn' }).click();
    const bytes = fs.readFileSync(await (await download).path());
    expect([sha256(bytes)]).toEqual(await digestsInNode(sampleModel(), options));
    const sizes = await page.evaluate(
      (id) => events.filter((event) => event.id === id).map(({ model }) => model.size),
      id,
    );
    expect(sizes).toEqual([bytes.length]);
  }
  expect(seen.requests.filter((url) => url.endsWith('.wasm'))).toHaveLength(1);

  await button(page.locator('#half'), 'Graph after').click();
  await page.getByRole('searchbox').fill('relu0');
  await expect(page.getByRole('complementary')).toContainText('Convolution');
  expect(seen.errors).toEqual([]);
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    expect(await seriousFindings(page)).toEqual([]);
  }
});

test('every sample converts, and wrong attributes are reported', async ({ page, embed }) => {
  const formats = ['tf', 'tflite', 'caffe', 'torch'];
  const wrong = {
    sample: 'sample="keras"',
    json: 'options="{fp16}"',
    option: `options='{"fp61": true}'`,
    pass: 'passes="No"',
  };
  const tags = [...formats.map((format) => [format, `sample="${format}"`]), ...Object.entries(wrong)];
  await embed(tags.map(([id, attribute]) => `<tomnn-playground id="${id}" ${attribute}></tomnn-playground>`).join(''));
  const outcomes = await runAll(page);
  for (const format of formats) expect(outcomes[format].report.format).toBe(format.toUpperCase());
  for (const id of Object.keys(wrong)) {
    expect(outcomes[id].diagnostics[0].code).toBe('invalid-option');
    await expect(page.locator(`#${id} .error`)).toContainText(outcomes[id].diagnostics[0].message);
  }
});

test("a reader's own model is refused with its blockers in the graph, and the next converts", async ({
  page,
  embed,
}) => {
  await embed('<tomnn-playground></tomnn-playground>');
  await page.locator('input[type=file]').setInputFiles(asFile('odd.onnx', unsupportedModel()));
  await expect(page.locator('.error')).toHaveCount(2);
  await button(page, 'Graph before').click();
  await expect(button(page, '2 blocked nodes')).toBeVisible();
  await page.locator('input[type=file]').setInputFiles(asFile('mine.onnx', sampleModel()));
  await expect(page.getByRole('link', { name: 'Download mine.mnn' })).toBeVisible();
  await expect(page.locator('.error')).toHaveCount(0);
});

test('a double click converts, the check and the driver show, and a graph can be closed as it loads', async ({
  page,
  embed,
}) => {
  await embed(`<tomnn-playground options='{"check": true, "driver": "python"}'></tomnn-playground>`);
  await button(page, 'Convert').dblclick();
  await expect(page.getByText('The check passed')).toBeVisible();
  await expect(page.getByRole('group', { name: /\.py$/ })).toContainText('import MNN');
  await expect(page.getByRole('link', { name: /^Download .*\.py$/ })).toBeVisible();
  expect(await seriousFindings(page)).toEqual([]);

  const release = await hold(page, '**/*graph*.js');
  await button(page, 'Graph after').click();
  await expect(page.getByText('Loading the graph')).toBeVisible();
  await button(page, 'Graph after').click();
  expect(await page.getByRole('status').textContent()).toMatch(/kB → /);
  release();
});

test('a failed download is no bug, and its message goes with the next try', async ({ page, embed }) => {
  await embed('<tomnn-playground></tomnn-playground>');
  for (const [url, action] of [
    ['**/engine*', 'Convert'],
    ['**/samples/*', 'Convert'],
    ['**/*.wasm', 'Convert'],
    ['**/browser-worker*', 'Convert'],
    [undefined, 'Convert'],
    ['**/*graph*.js', 'Graph before'],
    [undefined, 'Graph before'],
  ]) {
    await page.unrouteAll();
    if (url) await page.route(url, (route) => route.abort());
    const told = await page.evaluate(() => events.length);
    await button(page, action).click();
    if (url) await expect.poll(() => page.evaluate(() => events.length), url).toBe(told + 1);
    else await expect(action === 'Convert' ? page.getByRole('link') : page.getByRole('application')).toBeVisible();
    await expect(page.locator('.error'), url).toHaveText(
      url ? [/could not be downloaded\.\s+Check the connection/] : [],
    );
  }
});

test('a hint names options and not flags, and its cut is a button', async ({ page, embed }) => {
  await embed('<tomnn-playground></tomnn-playground>');
  const model = modelOf([node('Relu', 't', 'x'), node('Frobnicate', 'y', 't')]);
  await page.locator('input[type=file]').setInputFiles(asFile('odd.onnx', model));
  await expect(page.locator('.error')).toContainText('set the option allowCustomOp');
  await expect(page.locator('.error')).not.toContainText('--');
  await button(page, 'End here').click();
  await expect(page.getByRole('status')).toContainText('ending at t');
});

test("a pass runs on the page's own graph, after those that prepare it", async ({ page, embed }) => {
  await embed(`<tomnn-playground id="own" mode="passes" passes="RemoveCopy,SelectOps">
    <pre>graph(%x: f32[2]) { %a = Identity(%x) %y = Tanh(%a) return %y }</pre></tomnn-playground>`);
  expect((await runAll(page)).own.text).toContain('%y = mnn.UnaryOp(%x)');
  await expect(page.locator('del')).toHaveText(['  %y = Tanh(%x) : f32[2]']);
});

test('styles cross in neither direction', async ({ page, embed }) => {
  const looks = (selector) =>
    page.locator(selector).evaluateAll((elements) =>
      elements.map((element) => {
        const style = getComputedStyle(element);
        const names = ['color', 'background-color', 'font', 'letter-spacing', 'text-transform', 'border', '--accent'];
        return names.map((name) => style.getPropertyValue(name)).join('; ');
      }),
    );
  const own = '<div id="own" class="root"><button class="primary">Own</button><p class="status">Own</p></div>';
  const playground = '<tomnn-playground></tomnn-playground>';
  await embed(own);
  const outside = await looks('html, body, #own, #own *');
  await embed(own + playground);
  await expect(button(page, 'Convert')).toBeVisible();
  expect(await looks('html, body, #own, #own *')).toEqual(outside);

  const inside = await looks('tomnn-playground .root *');
  const loud = 'color: red; font: italic 40px serif; letter-spacing: 9px; text-transform: uppercase; --accent: red';
  await embed(playground, `* { ${loud.replaceAll(/;|$/g, ' !important;')} } html { font-size: 3px !important }`);
  await expect(button(page, 'Convert')).toBeVisible();
  expect(await looks('tomnn-playground .root *')).toEqual(inside);
});
