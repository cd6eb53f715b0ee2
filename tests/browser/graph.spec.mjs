import { expect } from '@playwright/test';
import { onnxModel } from '../../scripts/lib/onnx-writer.mjs';
import { sampleModel, unsupportedModel } from '../package/models.mjs';
import { modelOf, node, residualModel, showGraph } from './graphs.mjs';
import { test } from './support.mjs';

const details = (page) => page.getByRole('complementary');
const drawing = (page) => page.getByRole('application');
const announced = (page) => page.locator('[aria-live]');

test.beforeEach(({ page }) => page.goto('/'));

test('a search finds what became of a source node', async ({ page }) => {
  await showGraph(page, sampleModel(), { side: 'after' });
  await page.getByRole('searchbox').fill('NORM');
  await expect(page.getByRole('status')).toHaveText(/^1 of/);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('status')).toHaveText(/^2 of/);
  await page.getByRole('searchbox').fill('norm1');
  await expect(details(page).getByRole('list', { name: 'Source nodes' })).toContainText('norm1');
  await expect(details(page).getByRole('list', { name: 'Attributes' })).toContainText('common.kernelX 3');
  await expect(details(page).getByRole('list', { name: 'Outputs' })).toContainText('f32[batch, 32, 16, 16] NC4HW4');
  await expect(page.getByRole('button', { name: /End here/ })).toHaveCount(0);
  await page.getByRole('searchbox').fill('nothing like it');
  await expect(page.getByRole('status')).toHaveText('No match');
});

test("a search finds outputs, puts an exact name first, and outlasts the graph; a node has the file's attributes", async ({
  page,
}) => {
  const pool = { ...node('MaxPool', 'pooled', 'gate_10'), ints: { kernel_shape: [2, 2] } };
  const nodes = [
    node('Relu', 'gate_10', 'x'),
    pool,
    node('Tanh', 'gate_1', 'pooled'),
    node('Identity', 'answer', 'gate_1'),
  ];
  const [inputs, outputs] = [[{ name: 'x', shape: [1, 1, 4, 4] }], [{ name: 'answer', shape: [1, 1, 3, 3] }]];
  await showGraph(page, onnxModel({ inputs, outputs, nodes }));
  await page.getByRole('searchbox').fill('pooled');
  await expect(details(page).getByRole('list', { name: 'Attributes' })).toHaveText('kernel_shape [2, 2]');
  for (const name of ['answer', 'gate_1']) {
    await page.getByRole('searchbox').fill(name);
    await expect(announced(page)).toHaveText(/^(Tanh, gate_1|Identity, answer),/);
  }
  await page.locator('tomnn-graph').evaluate((view) => Object.assign(view, { graph: structuredClone(view.graph) }));
  await expect(page.getByRole('status')).toHaveText('1 of 2');
  await expect(announced(page)).toHaveText(/^Tanh, gate_1,/);
});

test('dragging pans, and the wheel, a pinch and the keys zoom', async ({ page }) => {
  const fingers = await page.context().newCDPSession(page);
  const touch = (type, x, y, ...offsets) =>
    fingers.send('Input.dispatchTouchEvent', { type, touchPoints: offsets.map((by, id) => ({ x: x + by, y, id })) });
  // The one node is in the middle, and 26 pixels high. Each move brings it under the point that is returned.
  const moves = {
    async drag(x, y) {
      await page.mouse.down();
      await page.mouse.move(x - 200, y + 50, { steps: 3 });
      await page.mouse.up();
      return [x - 200, y + 50];
    },
    async wheel(x, y) {
      await page.keyboard.down('Control');
      for (let turn = 0; turn < 4; turn++) await page.mouse.wheel(0, -100);
      await page.keyboard.up('Control');
      return [x, y + 24];
    },
    async keys(x, y) {
      for (let turn = 0; turn < 3; turn++) await drawing(page).press('+');
      return [x, y + 24];
    },
    async pinch(x, y) {
      await touch('touchStart', x, y, -30, 30);
      await touch('touchMove', x, y, -90, 90);
      await touch('touchEnd');
      return [x, y + 24];
    },
  };
  for (const move of Object.values(moves)) {
    await showGraph(page, modelOf([node('Tanh', 'y', 'x')]));
    const { x, y, width, height } = await drawing(page).boundingBox();
    const middle = [x + width / 2, y + height / 2];
    await page.mouse.click(middle[0], middle[1] + 24);
    await expect(announced(page)).toHaveText('1 node');
    await page.mouse.move(...middle);
    await page.mouse.click(...(await move(...middle)));
    await expect(details(page)).toContainText('Tanh');
  }
});

test('the keyboard walks the edges, and each node is announced', async ({ page }) => {
  await showGraph(page, residualModel(5));
  for (const [key, words] of [
    ['Home', /^input, x/],
    ['End', /^output, sum_0/],
    ['ArrowUp', /^Add, sum_0, inputs: 2, outputs: 1/],
    ['ArrowUp', /^Sub/],
    ['ArrowUp', /^Mul/],
    ['ArrowUp', /^(Relu|Sigmoid)/],
    ['ArrowRight', /^Sigmoid/],
    ['ArrowLeft', /^Relu/],
    ['Escape', /^5 nodes/],
  ]) {
    await drawing(page).press(key);
    await expect(announced(page)).toHaveText(words);
  }
});

test('a blocked node is shown first, its name is text, and a cut can be picked', async ({ page }) => {
  const name = '<img src=x onerror=alert(1)>';
  await showGraph(page, unsupportedModel(name), { cuttable: true });
  await expect(details(page)).toContainText(name);
  await expect(page.locator('img')).toHaveCount(0);
  await expect(announced(page)).toContainText('blocked');
  await page.getByRole('button', { name: '2 blocked nodes' }).click();
  await expect(details(page)).toContainText(/Transmogrify.*the op is not supported/s);
  await page.evaluate(() => addEventListener('cut', ({ detail }) => Object.assign(window, { cut: detail })));
  await page.getByRole('button', { name: 'Start here: t' }).click();
  expect(await page.evaluate(() => window.cut)).toEqual({ tensor: 't', as: 'input' });
});

test('bodies open and close, a search reaches into them, and the words can be Chinese', async ({ page }) => {
  await showGraph(page, residualModel(5));
  await page.evaluate(() => {
    const view = document.querySelector('tomnn-graph');
    const { main, tensors } = view.graph;
    const loop = {
      op: 'Loop',
      name: 'repeat',
      inputs: [0],
      outputs: [tensors.length],
      bodies: [{ ...main, inputs: [] }],
    };
    const outputs = [{ name: 'y', tensors: loop.outputs }];
    view.graph = { tensors: [...tensors, {}], main: { inputs: [0], nodes: [loop], outputs }, blockers: [] };
  });
  await page.getByRole('searchbox').fill('gated');
  await expect(page.getByRole('navigation')).toContainText('Loop: body');
  await expect(details(page)).toContainText('gated_0');
  await page.getByRole('button', { name: 'Main graph' }).click();
  await expect(announced(page)).toHaveText(/^Loop, repeat/);
  await page.keyboard.press('Enter');
  await expect(announced(page)).toHaveText('5 nodes');
  await page.keyboard.press('Home');
  await expect(announced(page)).toHaveText('from outside, x');
  await page.keyboard.press('Escape');
  await page.keyboard.press('Escape');
  await expect(announced(page)).toHaveText(/^Loop, repeat/);
  await page.locator('tomnn-graph').evaluate((view) => view.setAttribute('language', 'zh'));
  await expect(details(page).getByRole('button', { name: '子图 · 5 个节点' })).toBeVisible();
});

test('10,000 nodes are shown and searched', async ({ page }) => {
  expect((await showGraph(page, residualModel(10_000))).nodes).toBe(10_000);
  await page.getByRole('searchbox').fill('masked_1999');
  await expect(details(page)).toContainText('Sub');
});
