// What becomes of the files and links that an output replaces.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { convert } from 'tomnn';
import { layeredModel, sampleModel } from './models.mjs';
import { assertExit, assertSameBytes, CLI, folderWith, patchedCommand } from './support.mjs';

const sample = sampleModel();
const bytesOf = async (blob) => Buffer.from(await blob.arrayBuffer());
const converted = await convert(sample, { saveExternalData: true });
const PAIR = { '': await bytesOf(converted.model), '.weight': await bytesOf(converted.weights) };
const STORE = { 'm.onnx': sample, 'store/v1.mnn': 'earlier', 'store/v1.mnn.weight': 'earlier weights' };

/** As the runtime would find it, when it is given `name`. */
function assertPairAt(folder, name) {
  for (const [suffix, bytes] of Object.entries(PAIR)) assertSameBytes(folder.read(name + suffix), bytes);
}

function link(folder, links) {
  for (const [name, text] of Object.entries(links)) fs.symlinkSync(text, folder.at(name));
}

const modeOf = (folder, name) => fs.statSync(folder.at(name)).mode & 0o777;

const HOSTS = {
  command: (folder, output, flags = []) =>
    assertExit(folder.tomnn('m.onnx', '-o', output, '--saveExternalData', ...flags), 0),
  API: (folder, output, _, options) =>
    convert(folder.at('m.onnx'), { output: `${folder.dir}/${output}`, saveExternalData: true, ...options }),
};

for (const [host, write] of Object.entries(HOSTS)) {
  test(`the ${host} leaves a link and the model that it leads to with the same weights`, async (t) => {
    const folder = folderWith(t, STORE);
    link(folder, { 'cur.mnn': 'store/v1.mnn' });
    await write(folder, 'cur.mnn');
    for (const name of ['cur.mnn', 'store/v1.mnn']) assertPairAt(folder, name);
    assert.equal(fs.readlinkSync(folder.at('cur.mnn')), 'store/v1.mnn');
    assert.deepEqual(folder.list(), ['cur.mnn', 'cur.mnn.weight', 'm.onnx', 'store']);
    assert.deepEqual(folder.list('store'), ['v1.mnn', 'v1.mnn.weight']);
  });

  test(`the ${host} keeps each file's mode, and gives new files the model's`, async (t) => {
    const folder = folderWith(t, { 'm.onnx': sample, 'm.mnn': 'earlier', 'm_driver.py': 'earlier' });
    fs.chmodSync(folder.at('m.mnn'), 0o600);
    fs.chmodSync(folder.at('m_driver.py'), 0o775);
    await write(folder, 'm.mnn', ['--driver', 'python', '--emit', 'python'], { driver: 'python', emit: 'python' });
    const written = folder.list().filter((name) => name !== 'm.onnx');
    assert.ok(written.length > 3, `${written}`);
    for (const name of written) assert.equal(modeOf(folder, name), name === 'm_driver.py' ? 0o775 : 0o600, name);
  });
}

test('every link of a chain works, also through a linked folder and to a model that is not there yet', (t) => {
  const folder = folderWith(t, { 'm.onnx': sample, 'disk/deep/keep': '' });
  link(folder, { deep: 'disk/deep', 'cur.mnn': 'deep/../latest.mnn', 'disk/latest.mnn': 'deep/v2.mnn' });
  HOSTS.command(folder, 'cur.mnn', ['--check']);
  for (const name of ['cur.mnn', 'disk/latest.mnn', 'disk/deep/v2.mnn']) assertPairAt(folder, name);
});

test("another model's weights are not written through a link", (t) => {
  const folder = folderWith(t, { ...STORE, 'store/v2.mnn': 'second' });
  link(folder, { 'cur.mnn': 'store/v2.mnn', 'cur.mnn.weight': 'store/v1.mnn.weight' });
  link(folder, { 'store/v2.mnn.weight': 'v1.mnn.weight' });
  HOSTS.command(folder, 'cur.mnn');
  for (const name of ['cur.mnn', 'store/v2.mnn']) assertPairAt(folder, name);
  assert.equal(String(folder.read('store/v1.mnn.weight')), 'earlier weights');
});

test('where no link can be made, the call is refused and nothing changes', (t) => {
  const folder = folderWith(t, STORE);
  link(folder, { 'cur.mnn': 'store/v1.mnn' });
  const noLinks = patchedCommand(t, `fs.symlinkSync = () => { throw Object.assign(new Error(), { code: 'EPERM' }); };`);
  const result = folder.run(process.execPath, ...noLinks, 'm.onnx', '-o', 'cur.mnn', '--saveExternalData');
  assertExit(result, 1, /Cannot write cur.mnn.weight: permission denied.*\n.*store\/v1.mnn/);
  for (const [name, content] of Object.entries(STORE)) assertSameBytes(folder.read(name), Buffer.from(content));
  assert.deepEqual(folder.list('store'), ['v1.mnn', 'v1.mnn.weight']);
});

test('the JSON form and generated code are written through their links, to another disk too', (t) => {
  const folder = folderWith(t, { 'm.onnx': sample, 'app/run.py': 'earlier' });
  link(folder, { 'm_driver.py': 'app/run.py', 'm.json': 'app/new.json' });
  const twoDisks = patchedCommand(
    t,
    `const { renameSync } = fs;
    fs.renameSync = (from, to) => {
      if (from.includes('/app/') !== to.includes('/app/')) throw new Error('EXDEV');
      renameSync(from, to);
    };`,
  );
  assertExit(folder.run(process.execPath, ...twoDisks, 'm.onnx', '--driver', 'python'), 0);
  assertExit(folder.run(process.execPath, ...twoDisks, 'm.mnn', '--JsonFile', 'm.json'), 0);
  assert.match(String(folder.read('app/run.py')), /import MNN|from MNN/);
  assert.deepEqual(JSON.parse(folder.read('app/new.json')).outputName, ['scores']);
  assert.deepEqual(folder.list(), ['app', 'm.json', 'm.mnn', 'm.onnx', 'm_driver.py']);
  assert.deepEqual(folder.list('app'), ['new.json', 'run.py']);
});

test("of several models, none is written through a link to another's output or source", (t) => {
  const folder = folderWith(t, { 'a.onnx': sample, 'b.onnx': sample, 'c.onnx': sample });
  link(folder, { 'b.mnn': 'a.mnn', 'c.mnn': 'a.onnx' });
  assertExit(folder.tomnn('a.onnx', 'b.onnx'), 2, /would both be written/);
  assertExit(folder.tomnn('a.onnx', 'c.onnx'), 2, /would be written over the model/);
  assertSameBytes(folder.read('a.onnx'), sample);
});

test('a private file is private while it is written too', async (t) => {
  const folder = folderWith(t, { 'm.mnn': 'earlier' });
  fs.chmodSync(folder.at('m.mnn'), 0o600);
  const modes = new Set();
  const onProgress = () => {
    for (const name of folder.list()) if (name.endsWith('.tmp')) modes.add(modeOf(folder, name));
  };
  await convert(sample, { output: folder.at('m.mnn'), onProgress });
  assert.deepEqual([...modes], [0o600]);
});

test('a replaced file keeps its owner', { skip: process.getuid?.() !== 0 && 'only root gives files away' }, (t) => {
  const folder = folderWith(t, { 'm.onnx': sample, 'm.mnn': 'earlier' });
  fs.chownSync(folder.at('m.mnn'), 1234, 5678);
  assertExit(folder.tomnn('m.onnx'), 0);
  const { uid, gid } = fs.statSync(folder.at('m.mnn'));
  assert.deepEqual([uid, gid], [1234, 5678]);
});

test('a name may be as long as the system allows', (t) => {
  const folder = folderWith(t, { 'm.onnx': sample });
  const ofLength = (bytes) => `${'模'.repeat(80)}${'m'.repeat(bytes - 244)}.mnn`;
  const [longest, withWeights] = [ofLength(255), ofLength(255 - '.weight'.length)];
  assertExit(folder.tomnn('m.onnx', '-o', longest, '--check'), 0);
  const model = folder.read(longest);
  assertExit(folder.tomnn('m.onnx', '-o', longest, '--saveExternalData'), 1, /\.weight: its name is longer than/);
  assertSameBytes(folder.read(longest), model);
  folder.add({ [withWeights]: 'earlier', [`${withWeights}.weight`]: 'earlier weights' });
  HOSTS.command(folder, withWeights);
  assertPairAt(folder, withWeights);
  assert.equal(folder.list().length, 4);
});

test('converting in place renames nothing that is open, which Windows refuses', (t) => {
  const folder = folderWith(t, { 'm.onnx': layeredModel(1) });
  const asWindows = patchedCommand(
    t,
    `const { renameSync } = fs;
    const linkOf = (name) => { try { return fs.readlinkSync('/proc/self/fd/' + name); } catch {} };
    fs.renameSync = (...files) => {
      if (fs.readdirSync('/proc/self/fd').some((name) => files.includes(linkOf(name)))) throw new Error('it is open');
      renameSync(...files);
    };`,
  );
  const inPlace = ['-f', 'MNN', '--modelFile', 'm.mnn', '--MNNModel', 'm.mnn', '--bizCode', 'again'];
  for (const flags of [[], ['--saveExternalData', '--driver', 'python']]) {
    assertExit(folder.run(process.execPath, CLI, 'm.onnx', ...flags), 0);
    assertExit(folder.run(process.execPath, ...asWindows, ...inPlace, ...flags), 0);
    assert.ok(folder.read('m.mnn').includes('again'));
  }
});
