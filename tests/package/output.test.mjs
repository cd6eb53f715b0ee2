// Nothing is lost and nothing is left behind, however a conversion ends.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { convert } from 'tomnn';
import { chainModel, externalData, externalModel, layeredModel, sampleModel, writeSlowModel } from './models.mjs';
import { assertExit, assertSameBytes, CLI, folderWith, patchedCommand } from './support.mjs';

const sample = sampleModel();
const EARLIER_PAIR = { 'm.onnx': sample, 'm.mnn': 'earlier', 'm.mnn.weight': 'earlier weights' };

function assertEarlierPairIsIntact(folder) {
  assert.deepEqual(folder.list(), Object.keys(EARLIER_PAIR).sort());
  for (const name of ['m.mnn', 'm.mnn.weight']) assert.equal(String(folder.read(name)), EARLIER_PAIR[name]);
}

test('external weights replace both earlier files', (t) => {
  const folder = folderWith(t, EARLIER_PAIR);
  const { report, weights } = JSON.parse(folder.tomnn('m.onnx', '--saveExternalData', '--json').stdout);
  assert.equal(weights, 'm.mnn.weight');
  assert.equal(folder.read('m.mnn').length, report.modelBytes);
  assert.equal(folder.read('m.mnn.weight').length, report.weightBytes);
  assert.ok(report.weightBytes > report.modelBytes);
  assert.deepEqual(folder.list(), Object.keys(EARLIER_PAIR).sort());
});

test('running out of room keeps both earlier files', (t) => {
  const folder = folderWith(t, EARLIER_PAIR);
  const result = folder.run(
    'sh',
    '-c',
    'ulimit -f 100; exec "$@"',
    'sh',
    process.execPath,
    CLI,
    'm.onnx',
    '--saveExternalData',
  );
  assertExit(result, 1, /Cannot write m.mnn.weight: .* \[write-failed\]/);
  assertEarlierPairIsIntact(folder);
});

test('a write that fails on its own thread fails the conversion, however late', (t) => {
  const folder = folderWith(t, { 'm.onnx': layeredModel(9), 'm.mnn': 'earlier' });
  const failsAtTheEnd = `const { write } = fs;
    fs.write = (file, bytes, offset, length, position, done) => position + length < 36 << 20
      ? write(file, bytes, offset, length, position, done)
      : setTimeout(done, 100, Object.assign(new Error(), { code: 'ENOSPC' }));`;
  const result = folder.run(process.execPath, ...patchedCommand(t, failsAtTheEnd), 'm.onnx');
  assertExit(result, 1, /Cannot write m.mnn: the disk is full/);
  assert.deepEqual([folder.list(), String(folder.read('m.mnn'))], [['m.mnn', 'm.onnx'], 'earlier']);
});

test('a slow disk that takes a part of each write gets the same bytes', async (t) => {
  const model = layeredModel(9);
  const folder = folderWith(t, { 'm.onnx': model });
  const inParts = `const { write } = fs;
    fs.write = (file, bytes, offset, length, ...rest) =>
      setTimeout(write, 2, file, bytes, offset, Math.min(length, 700_001), ...rest);`;
  assertExit(folder.run(process.execPath, ...patchedCommand(t, inParts), 'm.onnx'), 0);
  assertSameBytes(folder.read('m.mnn'), Buffer.from(await (await convert(model)).model.arrayBuffer()));
});

test('the earlier weights come back when the model cannot be moved into place', async (t) => {
  const folder = folderWith(t, { 'm.mnn.weight': 'earlier weights' });
  const onProgress = () => fs.mkdirSync(folder.at('m.mnn/in-the-way'), { recursive: true });
  await assert.rejects(
    convert(sample, { output: folder.at('m.mnn'), saveExternalData: true, onProgress }),
    /Cannot write/,
  );
  assert.equal(String(folder.read('m.mnn.weight')), 'earlier weights');
  assert.deepEqual(folder.list(), ['m.mnn', 'm.mnn.weight']);
});

test('a kill at any step of replacing a pair loses nothing, and never mixes two models', (t) => {
  const killAtRename = `
    const fs = require('node:fs');
    const { renameSync } = fs;
    let left = Number(process.env.RENAMES);
    fs.renameSync = (...args) => (left-- === 0 ? process.kill(process.pid, 'SIGKILL') : renameSync(...args));`;
  for (const renames of [0, 1, 2, 3]) {
    const folder = folderWith(t, { ...EARLIER_PAIR, 'kill.cjs': killAtRename, 'bad.onnx': '' });
    const command = [process.execPath, '--require', './kill.cjs', CLI, 'm.onnx', '--saveExternalData'];
    assert.equal(folder.run('env', `RENAMES=${renames}`, ...command).signal, 'SIGKILL');
    assert.equal(folder.list().includes('m.mnn'), renames === 0);
    assertExit(folder.tomnn('bad.onnx', '-o', 'm.mnn'), 1, /empty-file/);
    for (const name of ['m.mnn', 'm.mnn.weight']) assert.equal(String(folder.read(name)), EARLIER_PAIR[name]);
  }
});

test('--saveExternalData writes the weight file even when no weight is large enough for it', (t) => {
  const folder = folderWith(t, { 'm.onnx': chainModel(2) });
  assertExit(folder.tomnn('m.onnx', '--saveExternalData'), 0);
  assert.equal(folder.read('m.mnn.weight').length, 0);
});

test("the output cannot be one of the model's own files, under any name", (t) => {
  const files = { 'm.onnx': externalModel('w.data'), 'w.data': externalData() };
  const folder = folderWith(t, files);
  fs.symlinkSync('m.onnx', folder.at('link.mnn'));
  for (const output of ['m.onnx', './w.data', 'link.mnn']) {
    assertExit(folder.tomnn('m.onnx', '--MNNModel', output), 2, /one of the model's own files/);
  }
  for (const [name, content] of Object.entries(files)) assertSameBytes(folder.read(name), content);
});

test('an output that cannot be a file is refused', (t) => {
  const folder = folderWith(t, { 'm.onnx': sample, 'out/file': '' });
  assertExit(folder.tomnn('m.onnx', '-o', 'out'), 1, /Cannot write out: it is a folder/);
  assertExit(folder.tomnn('m.onnx', '-o', 'absent/m.mnn'), 1, /its folder does not exist/);
});

for (const [signal, models] of [
  ['SIGINT', ['a.onnx']],
  ['SIGTERM', ['a.onnx']],
  ['SIGINT', ['a.onnx', 'b.onnx']],
]) {
  test(`${signal} while writing ${models.join(' and ')} leaves only the earlier output`, async (t) => {
    const folder = folderWith(t, { 'a.mnn': 'earlier' });
    for (const model of models) writeSlowModel(folder.dir, model);
    const before = folder.list();
    const watcher = fs.watch(folder.dir);
    t.after(() => watcher.close());
    const child = spawn(process.execPath, [CLI, ...models], { cwd: folder.dir, stdio: 'ignore' });
    watcher.once('change', () => child.kill(signal));
    assert.deepEqual(await once(child, 'exit'), [null, signal]);
    assert.deepEqual(folder.list(), before);
    assert.equal(String(folder.read('a.mnn')), 'earlier');
  });
}

test('aborting while writing removes the temporary file', async (t) => {
  const folder = folderWith(t);
  const [model] = writeSlowModel(folder.dir);
  const before = folder.list();
  const controller = new AbortController();
  const onProgress = ({ stage }) => stage === 'write' && controller.abort();
  const options = { output: folder.at('m.mnn'), signal: controller.signal, onProgress };
  await assert.rejects(convert(model, options), { name: 'AbortError' });
  assert.deepEqual(folder.list(), before);
});
