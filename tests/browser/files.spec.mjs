// How the page finds models and their companions among what it is given.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { zipSync } from 'fflate';
import { sampleFiles } from '../../scripts/lib/sample.mjs';
import { findModels } from '../../web/src/files/pairing.ts';
import { listZip } from '../../web/src/files/zip.ts';
import { parseShape } from '../../web/src/state/typed-values.ts';
import { externalData, externalModel } from '../package/models.mjs';
import { button, choose, convertAndDownload, digests, drop, hold, pick, status } from './app.mjs';
import { asFile, digestsInNode, test, writeFiles } from './support.mjs';

const samples = await sampleFiles();
const request = (page) => page.getByRole('region', { name: 'This model needs another file' });
const [external, data] = [externalModel('weights/m.data'), externalData()];
const externalDigests = () => digestsInNode(external, { companions: { 'weights/m.data': data } });

test('missing external data is asked for by name, and only that file is taken', async ({ page }) => {
  await page.goto('/app/');
  await pick(page, asFile('m.onnx', external));
  await expect(request(page)).toContainText('weights/m.data');
  await choose(page, button(page, 'Add the missing file'), asFile('other.data', data));
  await expect(page.getByRole('alert')).toContainText('The model needs weights/m.data');
  await choose(page, button(page, 'Add the missing file'), asFile('m.data', data));
  expect(digests(await convertAndDownload(page, 'm.mnn'))).toEqual(await externalDigests());
});

for (const [first, second] of [
  ['net.caffemodel', 'deploy.prototxt'],
  ['deploy.prototxt', 'net.caffemodel'],
]) {
  test(`${second}, dropped later, completes ${first}`, async ({ page }, testInfo) => {
    const files = {
      'net.caffemodel': samples['classifier.caffemodel'],
      'deploy.prototxt': samples['classifier.prototxt'],
    };
    for (const [name, content] of Object.entries(files)) fs.writeFileSync(testInfo.outputPath(name), content);
    await page.goto('/app/');
    await drop(page, [testInfo.outputPath(first)]);
    await expect(request(page)).toContainText(`${first.split('.')[0]}.${second.split('.')[1]}`);
    await drop(page, [testInfo.outputPath(second)]);
    const expected = await digestsInNode(files['net.caffemodel'], { companions: files, prototxt: 'deploy.prototxt' });
    expect(digests(await convertAndDownload(page, 'net.mnn'))).toEqual(expected);
  });
}

const [weights, definition] = [samples['classifier.caffemodel'], String(samples['classifier.prototxt'])];
// It fits the same weights, and gives other answers.
const otherDefinition = definition.replaceAll('"ReLU"', '"TanH"');
const caffeDigests = (text) => digestsInNode(weights, { companions: { net: Buffer.from(text) }, prototxt: 'net' });
const listed = (page) => page.locator('.pick');
const folderOf = (files) => path.dirname(writeFiles(files)[0]);

test('a definition goes to the weights of its name, and is not guessed for one of several', async ({ page }) => {
  await page.goto('/app/');
  await pick(page, [asFile('a.caffemodel', weights), asFile('b.caffemodel', weights)]);
  await expect(listed(page)).toHaveText([/a.*Needs a file/s, /b.*Needs a file/s]);
  await pick(page, asFile('deploy.prototxt', definition));
  await expect(page.getByRole('alert')).toContainText('not clear which model needs deploy.prototxt');
  await pick(page, asFile('b.prototxt', otherDefinition));
  await expect(listed(page)).toHaveText([/a.*Needs a file/s, /b.*Ready/s]);
  expect(digests(await convertAndDownload(page, 'b.mnn'))).toEqual(await caffeDigests(otherDefinition));

  await pick(page, asFile('wrong.prototxt', otherDefinition));
  await expect(page.locator('.definition')).toContainText('wrong.prototxt');
  await pick(page, asFile('a.prototxt', definition));
  await expect(listed(page)).toHaveText([/a.*Ready/s, /b.*Converted/s]);
  expect(digests(await convertAndDownload(page, 'a.mnn'))).toEqual(await caffeDigests(definition));

  await choose(page, button(page, 'Replace a.prototxt'), asFile('broken.prototxt', 'layer {'));
  await expect(status(page)).toHaveText('Cannot be converted');
  await pick(page, asFile('mended.prototxt', otherDefinition));
  await expect(listed(page)).toHaveText([/a.*Ready/s, /b/]);
  expect(digests(await convertAndDownload(page, 'a.mnn'))).toEqual(await caffeDigests(otherDefinition));
});

test("a definition that comes before its weights are read finds them, under their solver's name too", async ({
  page,
}) => {
  const release = await hold(page, '**/*.wasm');
  await page.goto('/app/');
  await pick(page, asFile('solver_iter_100.caffemodel', weights));
  await expect(status(page)).toHaveText('Reading…');
  await pick(page, asFile('deploy.prototxt', definition));
  release();
  await expect(listed(page)).toHaveText([/solver_iter_100.*Ready/s]);
});

test('a folder with several definitions offers the choice', async ({ page }) => {
  await page.goto('/app/');
  const files = { 'net/w.caffemodel': weights, 'net/one.prototxt': definition, 'net/two.prototxt': otherDefinition };
  await drop(page, [folderOf(files)]);
  await button(page, 'two.prototxt').click();
  expect(digests(await convertAndDownload(page, 'w.mnn'))).toEqual(await caffeDigests(otherDefinition));
  await page.getByRole('combobox', { name: 'Definition' }).selectOption('one.prototxt');
  expect(digests(await convertAndDownload(page, 'w.mnn'))).toEqual(await caffeDigests(definition));
});

test('files given together complete every model, and none is left out without a word', async ({ page }) => {
  await page.goto('/app/');
  const waiting = { 'a.onnx': externalModel('a.data'), 'b.onnx': externalModel('b.data'), 'c.caffemodel': weights };
  await drop(page, writeFiles({ ...waiting, 'd.h5': Buffer.from('894844460d0a1a0a0000', 'hex') }));
  await expect(listed(page)).toContainText(['Needs a file', 'Needs a file', 'Needs a file', /d\.h5.*Cannot be/s]);
  const notes = folderOf({ 'notes/other.tflite.txt': 'text' });
  await drop(page, writeFiles({ 'a.data': data, 'b.data': data.subarray(8), 'c.prototxt': definition }));
  await expect(listed(page)).toContainText(['Ready', 'Cannot be', 'Ready', 'd.h5']);

  await listed(page).nth(1).click();
  await page.getByText('With 1 other file').click();
  await choose(page, button(page, 'Replace b.data'), asFile('whole', data));
  expect(digests(await convertAndDownload(page, 'b.mnn'))).toEqual(await externalDigests());
  await drop(page, [folderOf({ 'more/e.onnx': samples['classifier.onnx'] }), notes]);
  await expect(page.getByRole('alert')).toContainText('were left out: notes/other.tflite.txt');
});

test('models of one name are told apart, get their own files, and download under other names', async ({ page }) => {
  const model = externalModel('w.data');
  const otherData = Buffer.alloc(data.length, 0x3c);
  await page.goto('/app/');
  await drop(page, [folderOf({ 'in/a/model.onnx': model }), folderOf({ 'in/b/model.onnx': model })]);
  await expect(listed(page)).toHaveText([/a\/model\.onnx.*Needs/s, /b\/model\.onnx.*Needs/s]);
  await drop(page, [folderOf({ 'later/b/w.data': otherData }), folderOf({ 'later/a/w.data': data })]);
  expect(digests(await convertAndDownload(page, 'a-model.mnn'))).toEqual(await externalDigests());
  await listed(page).nth(1).click();
  const expected = await digestsInNode(model, { companions: { 'w.data': otherData } });
  expect(digests(await convertAndDownload(page, 'b-model.mnn'))).toEqual(expected);
  await expect(page.locator('.command code')).toHaveText('tomnn model.onnx -o b-model.mnn');

  for (const label of ['m.onnx', 'm.onnx (2)']) {
    await pick(page, asFile('m.onnx', samples['classifier.onnx']));
    await expect(page.getByRole('heading', { level: 1 })).toHaveText(label);
  }
  await convertAndDownload(page, 'm-2.mnn');
});

test('a zip is taken as a folder, and a damaged one is named', async ({ page }) => {
  const zip = zipSync({ 'a/m.onnx': [external, { level: 0 }], 'a/weights/m.data': data, '__MACOSX/a/._m.onnx': data });
  await page.goto('/app/');
  await pick(page, asFile('cut.zip', zip.subarray(0, 2000)));
  await expect(page.getByRole('alert')).toContainText('cut.zip could not be unpacked');
  await pick(page, [asFile('notes.txt', 'text'), asFile('photo.jpg', 'picture')]);
  await expect(page.getByRole('alert')).toContainText('No model was found');
  await pick(page, asFile('whole.zip', zip));
  expect(digests(await convertAndDownload(page, 'm.mnn'))).toEqual(await externalDigests());
  await expect(page.getByRole('navigation').getByRole('listitem')).toHaveCount(1);
  await pick(page, asFile('torch.zip', samples['convnet.pt']));
  await expect(page.locator('.facts')).toContainText('PyTorch');
});

for (const level of [0, 6]) {
  test(`a zip entry of level ${level} whose directory record is wrong is refused`, async () => {
    const zip = Buffer.from(zipSync({ data }, { level }));
    const read = async (bytes) => (await listZip(new Blob([bytes])))[0].read();
    expect(Buffer.from(await (await read(zip)).arrayBuffer()).equals(data)).toBe(true);
    // A stored entry is not read, so its checksum is not verified.
    const offsets = { encrypted: 8, size: 24, header: 42, ...(level > 0 && { checksum: 16 }) };
    for (const [field, offset] of Object.entries(offsets)) {
      const damaged = Buffer.from(zip);
      damaged[zip.lastIndexOf('PK\x01\x02') + offset] ^= 1;
      await expect(read(damaged), field).rejects.toThrow();
    }
  });
}

test('models are told from their companions', () => {
  const found = (paths) =>
    findModels(paths.split(' ').map((path) => ({ path, file: new File([], path.split('/').at(-1)) }))).map(
      ({ name, companions, prototxt }) => [
        name,
        prototxt ? `--prototxt ${prototxt}` : Object.keys(companions).join(' '),
      ],
    );
  expect(found('unnamed')).toEqual([['unnamed', '']]);
  expect(found('a/m.onnx a/w b/m.onnx b/w2')).toEqual([
    ['m.onnx', 'w'],
    ['m.onnx', 'w2'],
  ]);
  expect(found('m/saved_model.pb m/fingerprint.pb m/variables/v m/.DS_Store')).toEqual([
    ['m', 'fingerprint.pb variables/v'],
  ]);
  expect(found('x.zip/a/saved_model.pb x.zip/b/saved_model.pb')).toEqual([
    ['a', ''],
    ['b', ''],
  ]);
  expect(found('graph.pb labels.pbtxt')).toEqual([['graph.pb', 'labels.pbtxt']]);
  expect(found('m.onnx set/input_0.pb')).toEqual([['m.onnx', 'set/input_0.pb']]);
  expect(found('w.caffemodel solver.prototxt train.prototxt deploy.prototxt')).toEqual([
    ['w.caffemodel', '--prototxt deploy.prototxt'],
  ]);
  expect(found('a.caffemodel a.prototxt b.caffemodel')).toEqual([
    ['a.caffemodel', 'a.prototxt'],
    ['b.caffemodel', ''],
  ]);
  expect(found('README.md model.safetensors')).toEqual([['model.safetensors', 'README.md']]);
});

test('a shape is read as people write it, or not at all', () => {
  for (const text of [
    '?x3x8',
    'Nx3x8',
    '-1 3 8',
    '[max_batch, 3, 8]',
    '(None, 3, 8)',
    '2*batch，3，8',
    ' ? × 3 × 8 ',
  ]) {
    expect(parseShape(text), text).toEqual([null, 3, 8]);
  }
  for (const text of ['', '1,,3', '1, 3.5', '-2, 3', '1;3']) expect(parseShape(text), text).toBeUndefined();
});
