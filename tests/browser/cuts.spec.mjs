// Every cut that the graph offers converts, for a model of each format.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { unzipSync } from 'fflate';
import { convert } from 'tomnn';
import { root } from '../../scripts/lib/process.mjs';
import { sampleFiles } from '../../scripts/lib/sample.mjs';
import { button, convertAndDownload, digests, enter, openTab, pick } from './app.mjs';
import { asFile, digestsInNode, test } from './support.mjs';

const samples = await sampleFiles();
const member = (zip, name) => Buffer.from(unzipSync(zip, { filter: (entry) => entry.name === name })[name]);
const fixture = (archive, name) => member(fs.readFileSync(path.join(root, 'tests/fixtures', archive)), name);
const arrayContent = (npy) => npy.subarray(10 + npy.readUInt16LE(8));
const tensorFlowCases = arrayContent(fixture('tensorflow/cases.npz', 'arr_0.npy'));
const tensorFlowFixture = (name) => arrayContent(member(tensorFlowCases, `${name}/model.npy`));
const savedModel = tensorFlowFixture('saved_signatures');
const sample = (...names) => Object.fromEntries(names.map((name) => [name, samples[name]]));

const MODELS = {
  ONNX: sample('classifier.onnx'),
  'a frozen graph': sample('classifier.pb'),
  'a SavedModel': { 'saved.zip': savedModel },
  TFLite: sample('int8-network.tflite'),
  Caffe: sample('classifier.caffemodel', 'classifier.prototxt'),
  TorchScript: sample('convnet.pt'),
  'torch.export': { 'convnet.pt2': fixture('torch/exported_2.9.zip', 'convnet.pt2') },
};

async function showGraphOf(page, files) {
  await page.goto('/app/');
  await pick(
    page,
    Object.entries(files).map((entry) => asFile(...entry)),
  );
  await openTab(page, 'Graph');
  await expect(page.getByRole('application')).toHaveAttribute('aria-busy', 'false');
}

/** Goes from node to node with the search, and reads each one's buttons. */
function offeredCuts(page) {
  return page.locator('tomnn-graph').evaluate(async (view) => {
    const offered = new Set();
    for (const { name, op } of view.graph.main.nodes) {
      view.query = name || op;
      await view.updateComplete;
      for (const cut of view.shadowRoot.querySelectorAll('.cuts button')) offered.add(cut.ariaLabel);
    }
    return [...offered].map((label) => [label.startsWith('Start') ? 'inputs' : 'outputs', label.replace(/^.*?: /, '')]);
  });
}

/** Node gives the page's bytes, and needs no clicks. */
async function expectToConvert(files, cuts) {
  const [model, ...companions] = Object.entries(files).map(([name, content]) => new File([content], name));
  const convertAt = async ([option, tensor]) => {
    const { report } = await convert(model, { companions, [option]: [tensor] });
    expect(report[option].map(({ name }) => name)).toContain(tensor);
  };
  expect(cuts.length).toBeGreaterThan(0);
  for (let next = 0; next < cuts.length; next += 2) await Promise.all(cuts.slice(next, next + 2).map(convertAt));
}

for (const [format, files] of Object.entries(MODELS)) {
  test(`every cut that is offered of ${format} converts`, async ({ page }) => {
    await showGraphOf(page, files);
    const cuts = await offeredCuts(page);
    expect(cuts.length).toBeGreaterThanOrEqual(10);
    await expectToConvert(files, cuts);
  });
}

test('a cut inside a SavedModel is downloaded, and a refused one can be undone from the graph', async ({ page }) => {
  await showGraphOf(page, MODELS['a SavedModel']);
  await page.getByRole('searchbox').fill('GatherNd');
  await button(page, 'End here: GatherNd').click();
  const expected = await digestsInNode(savedModel, { outputs: ['GatherNd'] });
  expect(digests(await convertAndDownload(page, 'saved.mnn'))).toEqual(expected);
  await openTab(page, 'Model');
  await enter(page.getByLabel('End at'), 'GatherNb');
  await expect(page.getByRole('list', { name: 'What blocks' })).toContainText("Did you mean 'GatherNd'");
  await openTab(page, 'Graph');
  await button(page, 'Undo the cut').click();
  await expect(page.getByRole('searchbox')).toHaveValue('GatherNd');
  await expect(page.getByRole('complementary')).toContainText('GatherNd');
});

test("no cut is offered at a loop's condition, though that is drawn before the loop too", async ({ page }) => {
  await showGraphOf(page, { 'loops.pb': tensorFlowFixture('nested_v1') });
  const cuts = await offeredCuts(page);
  const drawn = await page.locator('tomnn-graph').evaluate(({ graph }) => graph.main.nodes.map(({ op }) => op));
  expect(drawn).toContain('Less');
  await expectToConvert({ 'loops.pb': tensorFlowFixture('nested_v1') }, cuts);
});

test('no cut is offered of a .mnn file, which cannot be cut', async ({ page }) => {
  const { model } = await convert(samples['classifier.onnx']);
  await showGraphOf(page, { 'm.mnn': await model.arrayBuffer() });
  expect(await offeredCuts(page)).toEqual([]);
  await expect(page.getByRole('complementary')).toBeVisible();
});
