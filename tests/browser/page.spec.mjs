// The page's main flow: inspecting, options, converting and the result.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { onnxModel, seededValues } from '../../scripts/lib/onnx-writer.mjs';
import { root } from '../../scripts/lib/process.mjs';
import { sampleModel, unsupportedModel, writeSlowModel } from '../package/models.mjs';
import {
  button,
  choose,
  convertAndDownload,
  digests,
  download,
  enter,
  hold,
  openOptions,
  openTab,
  pick,
  status,
  verdict,
} from './app.mjs';
import { modelOf, node } from './graphs.mjs';
import { asFile, digestsInNode, npyOf, storedResults, test } from './support.mjs';

const sample = sampleModel();

test.beforeEach(({ page }) => page.goto('/app/'));

test('a model is inspected at once, and its result is explained', async ({ page }) => {
  await pick(page, asFile('m.onnx', sample));
  await expect(page.locator('.facts li')).toHaveText(['ONNX', '400 kB', '16 ops']);
  await expect(page.getByLabel('Shape of image')).toHaveValue('batch, 3, 64, 64');
  await expect(page.getByRole('row', { name: 'scores float32 batch, 10' })).toBeVisible();
  await expect(page.getByRole('tabpanel')).toContainText('BatchNormalization 4');

  expect(digests(await convertAndDownload(page, 'm.mnn'))).toEqual(await digestsInNode(sample));
  await expect(page.locator('.tiles dd')).toHaveText([/^\d+ kB from 400 kB/, /^\d+ from 16/, /^MNN \d\.\d/]);
  await expect(page.locator('.legend li')).toContainText([/Convolution\s+39\d kB/, 'Graph structure']);
  await expect(verdict(page)).toContainText('The check passed');
  await expect(page.getByRole('row', { name: /batch.?norm/i }).first()).toContainText(/\d+ → \d+/);

  await openTab(page, 'Code');
  await expect(page.locator('pre')).toContainText(/import MNN[\s\S]*m\.mnn/);
  await page.getByRole('radio', { name: 'C++' }).check();
  await expect(page.locator('pre')).toContainText('#include <MNN/');
});

test('each preset gives the size that it showed, and frees the result before it', async ({ page }) => {
  await pick(page, asFile('m.onnx', sample));
  await button(page, 'Convert to MNN').click();
  await expect(status(page)).toHaveText('Converted');
  await page.getByRole('radio', { name: 'Half size' }).check();
  await expect.poll(() => storedResults(page)).toBe(0);
  for (const [name, options] of [
    ['Half size', { fp16: true }],
    ['8-bit', { weightQuantBits: 8 }],
    ['4-bit', { weightQuantBits: 4, weightQuantBlock: 64 }],
  ]) {
    await page.getByRole('radio', { name }).check();
    const file = await convertAndDownload(page, 'm.mnn');
    expect(digests(file)).toEqual(await digestsInNode(sample, options));
    const shown = await page.locator('label:has(:checked) .estimate').getByText('kB').textContent();
    expect(Math.abs(Number.parseFloat(shown) * 1000 - fs.statSync(file).size)).toBeLessThanOrEqual(500);
  }
});

test('the copied command writes the same files as edited shapes, cuts and options', async ({
  page,
  context,
}, testInfo) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  const source = testInfo.outputPath("it's a model.onnx");
  fs.writeFileSync(source, sample);
  await pick(page, source);
  await enter(page.getByLabel('Shape of image'), '?x3x32x32');
  await enter(page.getByLabel('End at'), 'relu1');
  await expect(page.getByRole('row', { name: /^relu1 float32 .*, 32, 8, 8$/ })).toBeVisible();
  await openOptions(page, 'Compression');
  await page.getByLabel('weightQuantBits').selectOption('6');
  await expect(page.getByRole('radio', { name: 'Custom' })).toBeChecked();
  await page.getByLabel('weightQuantAsymmetric').uncheck();
  await openOptions(page, 'Output');
  await page.getByLabel('saveExternalData').check();
  await enter(page.getByLabel('bizCode'), 'two words');
  const names = ["it's a model.mnn", "it's a model.mnn.weight"];
  const downloads = [await convertAndDownload(page, names[0]), await download(page, names[1])];

  await button(page, 'Copy').click();
  await expect(page.getByText('Copied')).toBeVisible();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  for (const flag of ['--weightQuantBits 6', '--weightQuantAsymmetric=0', "--bizCode 'two words'"]) {
    expect(command).toContain(flag);
  }
  const env = { ...process.env, NODE: process.execPath, CLI: path.join(root, 'dist/cli.js') };
  execFileSync('sh', ['-c', `tomnn() { "$NODE" "$CLI" "$@"; }; ${command}`], {
    cwd: testInfo.outputPath(),
    env,
    stdio: 'pipe',
  });
  expect(digests(...downloads)).toEqual(digests(...names.map((name) => testInfo.outputPath(name))));
});

test('a wrong shape or cut is explained, and can be put right', async ({ page }) => {
  await pick(page, asFile('m.onnx', sample));
  const shape = page.getByLabel('Shape of image');
  await enter(shape, '1, 3.5');
  await expect(button(page, 'Convert to MNN')).toBeDisabled();
  await shape.fill('1, 3.6');
  await button(page, 'Convert to MNN').click();
  await openTab(page, 'Code');
  await openTab(page, 'Model');
  await expect(page.getByRole('alert')).toHaveText('Write a shape like 1, 3, 224, 224.');
  await expect(shape).toHaveValue('1, 3.6');
  await expect(status(page)).toHaveText('A field needs correcting');
  await enter(shape, '[2, 3, 64, 64]');
  await enter(page.getByLabel('End at'), 'nowhere');
  await expect(page.getByRole('list', { name: 'What blocks' })).toContainText(
    /“End at”: the model has no tensor 'nowhere'/,
  );
  await expect(button(page, 'Convert to MNN')).toBeDisabled();
  // The click that leaves the field converts too.
  await page.getByLabel('End at').fill('pool');
  const expected = await digestsInNode(sample, { inputShape: { image: [2, 3, 64, 64] }, outputs: ['pool'] });
  expect(digests(await convertAndDownload(page, 'm.mnn'))).toEqual(expected);
});

test('a cut picked in the graph gets past a blocker', async ({ page }) => {
  const nodes = [
    { op: 'Frobnicate', inputs: ['x'], outputs: ['t'] },
    { op: 'Relu', inputs: ['t'], outputs: ['u'] },
  ];
  const [inputs, outputs] = ['x', 'u'].map((name) => [{ name, shape: [4] }]);
  const model = onnxModel({ inputs, outputs, nodes });
  await pick(page, asFile('m.onnx', model));
  await openTab(page, 'Graph');
  await button(page, 'Start here: t').click();
  await expect(page.getByLabel('Start at')).toHaveValue('t');
  await enter(page.getByLabel('Shape of t'), '4');
  const expected = await digestsInNode(model, { inputs: ['t'], inputShape: { t: [4] } });
  expect(digests(await convertAndDownload(page, 'm.mnn'))).toEqual(expected);
});

test('a hint names controls and not flags, and its cut is a button', async ({ page }) => {
  const model = modelOf([node('Relu', 't', 'x'), node('Frobnicate', 'y', 't')]);
  await pick(page, asFile('m.onnx', model));
  const blockers = page.getByRole('list', { name: 'What blocks' });
  await expect(blockers).toContainText('turn on allowCustomOp (under Advanced)');
  await expect(blockers).not.toContainText('--');
  await button(page, 'End here').click();
  expect(digests(await convertAndDownload(page, 'm.mnn'))).toEqual(await digestsInNode(model, { outputs: ['t'] }));

  const flattening = { inputs: [{ name: 'x', shape: [1, 3, 8, 8] }], outputs: [{ name: 'y', shape: [1, 4] }] };
  const nodes = [node('Flatten', 'flat', 'x'), node('MatMul', 'y', 'flat', 'w')];
  const weights = [{ name: 'w', shape: [192, 4], values: seededValues(768, 1) }];
  await pick(page, asFile('fixed.onnx', onnxModel({ ...flattening, nodes, weights })));
  await button(page, 'Convert to MNN').click();
  await expect(page.getByRole('region', { name: 'Good to know' })).toContainText(
    /fixed sizes of 'x' \(axes 0, 2, 3\).*with a \? in the Shape field/s,
  );
});

test('a double click adds a sample once, and a failed download can be tried again', async ({ page }) => {
  await page.route('**/browser-worker*', (route) => route.abort());
  await button(page, 'ONNX sample').dblclick();
  const blockers = page.getByRole('list', { name: 'What blocks' });
  await expect(blockers).toContainText('could not be downloaded');
  await expect(blockers).not.toContainText('bug');
  await page.unrouteAll();
  await button(page, 'Try again').click();
  await expect(status(page)).toHaveText('Ready to convert');
  await expect(blockers).toHaveCount(0);
  await expect(page.locator('.pick')).toHaveCount(1);
});

test('a check against wrong answers fails, and says so beside the download', async ({ page }, testInfo) => {
  const folder = testInfo.outputPath('answers');
  fs.mkdirSync(folder);
  const description = { inputs: [{ name: 'image', shape: [1, 3, 64, 64], value: 0 }], outputs: ['scores'] };
  fs.writeFileSync(path.join(folder, 'input.json'), JSON.stringify(description));
  fs.writeFileSync(path.join(folder, 'scores.txt'), '1 '.repeat(10));
  await pick(page, asFile('m.onnx', sample));
  await openOptions(page, 'Check');
  await choose(page, button(page, 'Choose testdir'), folder);
  await button(page, 'Convert to MNN').click();
  await expect(status(page)).toHaveText('Converted, but the check failed');
  await expect(verdict(page).getByRole('row', { name: /^scores \d+%/ })).toBeVisible();
});

test('a preset that loses a little says how much, and offers a milder one', async ({ page }) => {
  await pick(page, asFile('m.onnx', sample));
  await page.getByRole('radio', { name: '4-bit' }).check();
  await convertAndDownload(page, 'm.mnn');
  const card = verdict(page);
  await expect(card).toContainText(/change a little: compression moves them by [\d.]+%.*Made-up inputs: image/s);
  await expect(card).toHaveClass(/warning/);
  await expect(card.getByRole('row', { name: /^conv\d/ }).first()).toBeVisible();
  await expect(status(page)).toHaveText('Converted, with a small loss');
  await expect(card).toContainText('may be off by 1%');
  // On a phone, fp16 alone may cost that much.
  await page.getByRole('radio', { name: 'Phone CPU' }).check();
  await button(page, 'Convert to MNN').click();
  await expect(card).toContainText('may be off by 3%');
  await page.getByRole('radio', { name: 'Server' }).check();
  await button(page, 'Convert to MNN').click();
  await button(page, 'Try 8-bit').click();
  await expect(page.getByRole('radio', { name: '8-bit' })).toBeChecked();
  await expect(card).toContainText('The check passed');
});

test('a preset that ruins the answers says so, its file can still be downloaded, and a budget picks another', async ({
  page,
}) => {
  // The answer is the small difference of two products, whose weights round apart.
  const values = seededValues(4096, 1);
  const weights = [values, values.map((value, at) => value + 1e-4 * Math.sin(at))].map((values, index) => ({
    name: `w${index}`,
    shape: [64, 64],
    values,
  }));
  const nodes = [node('MatMul', 'a', 'x', 'w0'), node('MatMul', 'b', 'x', 'w1'), node('Sub', 'y', 'a', 'b')];
  const [inputs, outputs] = ['x', 'y'].map((name) => [{ name, shape: [4, 64] }]);
  await pick(page, asFile('m.onnx', onnxModel({ inputs, outputs, nodes, weights })));
  await page.getByRole('radio', { name: '4-bit' }).check();
  await convertAndDownload(page, 'm.mnn');
  await expect(verdict(page)).toContainText(/The answers are ruined: compression moves them by [\d,]{3,}%/);
  await expect(verdict(page)).toHaveClass(/error/);
  await expect(status(page)).toHaveText('Converted, but the answers are ruined');

  // Here the sizes lie far apart, so that a budget falls between two.
  await pick(page, asFile('x.npy', npyOf(seededValues(256, 2, -1, 1), [4, 64])));
  await enter(page.getByLabel('Error budget'), '0.5');
  await expect(page.getByRole('radio', { name: 'Original' })).toBeChecked();
  await expect(verdict(page)).toContainText('The check passed');
  await enter(page.getByLabel('Error budget'), '50');
  await expect(page.getByRole('radio', { name: 'Half size' })).toBeChecked();
  await expect(verdict(page)).toContainText('The answers change a lot');
});

test('blockers are shown as text, and a good model converts after a damaged one', async ({ page }) => {
  const blockers = page.getByRole('list', { name: 'What blocks' }).getByRole('listitem');
  await pick(page, asFile('<i>bad.onnx', unsupportedModel('<b>bold</b>')));
  await expect(blockers).toContainText([/Unsupported op[\s\S]*<b>bold<\/b>[\s\S]*What to try/, 'Transmogrify']);
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('<i>bad.onnx');
  await expect(button(page, 'Convert to MNN')).toBeDisabled();
  await pick(page, asFile('cut.onnx', sample.subarray(0, 100_000)));
  await expect(blockers).toContainText(['The file is damaged']);
  await pick(page, asFile('good.onnx', sample));
  expect(digests(await convertAndDownload(page, 'good.mnn'))).toEqual(await digestsInNode(sample));
});

const SIZES = [/GB/, /B/, /B/, '', /B/];

test('the sizes are still worked out after Cancel', async ({ page }, testInfo) => {
  // Nothing starts until the converter has arrived.
  const release = await hold(page, '**/*.wasm');
  await pick(page, writeSlowModel(testInfo.outputPath()));
  await button(page, 'Convert to MNN').click();
  await button(page, 'Cancel').click();
  release();
  await expect(page.locator('.estimate')).toHaveText(SIZES);
  await expect(status(page)).toHaveText('Cancelled');
});

test('a conversion that makes no progress says so, until it goes on', async ({ page }, testInfo) => {
  await pick(page, writeSlowModel(testInfo.outputPath()));
  await expect(page.locator('.estimate')).toHaveText(SIZES);
  const release = await hold(page, '**/*worker*.js');
  await page.clock.install();
  await button(page, 'Convert to MNN').click();
  await expect(status(page)).toHaveText('Starting…');
  const notice = page.getByText('No progress for 20 seconds');
  await expect(notice).toBeHidden();
  await page.clock.fastForward(21_000);
  await expect(notice).toBeVisible();
  release();
  await expect(page.getByRole('group', { name: 'Progress' })).toContainText(/B of 1\.1 GB/);
  await expect(notice).toBeHidden();
  await button(page, 'Cancel').click();
});

test('models queue, and Cancel ends the worker, stores nothing and starts the next', async ({ page }, testInfo) => {
  fs.writeFileSync(testInfo.outputPath('z.onnx'), sample);
  await pick(page, [...writeSlowModel(testInfo.outputPath()), testInfo.outputPath('z.onnx')]);
  const [slow, next] = [/^slow\.onnx/, /^z\.onnx/].map((name) => page.getByRole('button', { name }));
  await expect(next).toContainText('Ready to convert');
  await expect(page.locator('.estimate')).toHaveText(SIZES);

  const started = page.waitForEvent('worker');
  await button(page, 'Convert all').click();
  const ended = (await started).waitForEvent('close');
  await expect(next).toContainText('Waiting its turn');
  await expect(page.getByRole('group', { name: 'Progress' })).toContainText(/B of 1\.1 GB/);
  await button(page, 'Cancel').click();
  await ended;
  await expect(slow).toContainText('Cancelled');
  await expect(button(page, 'Convert to MNN')).toBeEnabled();

  await expect(next).toContainText('Converted');
  await button(page, 'Remove z.onnx').click();
  await expect.poll(() => storedResults(page)).toBe(0);
  await expect.poll(() => page.workers().length).toBe(0);
});
