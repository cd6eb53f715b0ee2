import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { convert } from 'tomnn';
import { chainModel, externalData, externalModel, sampleModel, unsupportedModel } from './models.mjs';
import { assertExit, assertSameBytes, CLI, folderWith } from './support.mjs';

// (module (func (export "f") unreachable))
const TRAPPING_MODULE = [...Buffer.from('0061736d0100000001040160000003020100070501016600000a05010300000b', 'hex')];

for (const [what, content, code] of [
  ['a missing file', undefined, 'file-not-found'],
  ['an empty file', '', 'empty-file'],
  ['a truncated file', sampleModel().subarray(0, 100_000), 'damaged-file'],
  ['a foreign file', '<!doctype html><title>Not found</title>', 'unknown-format'],
  ['missing external data', externalModel('m.data'), 'missing-external-data'],
  ['external data above the folder', externalModel('../m.data'), 'unsafe-path'],
  ['an unsupported op', unsupportedModel(), 'unsupported-op'],
]) {
  test(`${what} is refused alike by the command and the API, and the earlier output stays`, async (t) => {
    const folder = folderWith(t, { 'm.mnn': 'earlier', ...(content !== undefined && { 'm.onnx': content }) });
    const before = folder.list();
    const result = folder.tomnn(folder.at('m.onnx'));
    assertExit(result, 1, new RegExp(`\\[${code}\\]`));
    await assert.rejects(convert(folder.at('m.onnx'), { output: folder.at('m.mnn') }), ({ name, diagnostics }) => {
      assert.equal(name, 'ConversionError');
      assert.equal(diagnostics[0].code, code);
      return result.stderr.includes(diagnostics[0].message);
    });
    assert.equal(String(folder.read('m.mnn')), 'earlier');
    assert.deepEqual(folder.list(), before);
  });
}

test('every unsupported node is listed in one run', (t) => {
  const result = folderWith(t, { 'm.onnx': unsupportedModel() }).tomnn('m.onnx');
  assertExit(result, 1, /node "first" \(Frobnicate[\s\S]*node "second" \(Transmogrify/);
});

test('a folder is not a model', (t) => {
  assertExit(folderWith(t, { 'm.onnx/file': '' }).tomnn('m.onnx'), 1, /Cannot read m.onnx: it is a folder/);
});

test("external data cannot leave the model's folder through a link", (t) => {
  const models = { 'net/file.onnx': externalModel('w.data'), 'net/dir.onnx': externalModel('up/w.data') };
  const folder = folderWith(t, { ...models, 'elsewhere/w.data': externalData() });
  fs.symlinkSync('../elsewhere/w.data', folder.at('net/w.data'));
  fs.symlinkSync('../elsewhere', folder.at('net/up'));
  for (const model of Object.keys(models)) assertExit(folder.tomnn(model), 1, /through a link \[unsafe-path\]/);
});

test("a model in Hugging Face's cache finds its data", (t) => {
  const plain = { 'm.onnx': externalModel('w.data'), 'w.data': externalData() };
  const folder = folderWith(t, { ...plain, 'blobs/1a': plain['m.onnx'], 'blobs/2b': plain['w.data'] });
  fs.mkdirSync(folder.at('snapshots/main'), { recursive: true });
  fs.symlinkSync('../../blobs/1a', folder.at('snapshots/main/m.onnx'));
  fs.symlinkSync('../../blobs/2b', folder.at('snapshots/main/w.data'));
  assertExit(folder.tomnn('snapshots/main/m.onnx', '-o', 'cached.mnn'), 0);
  assertExit(folder.tomnn('m.onnx'), 0);
  assertSameBytes(folder.read('cached.mnn'), folder.read('m.mnn'));
});

test('an exhausted heap is a diagnostic, and the next conversion works', (t) => {
  const folder = folderWith(t, { 'long.onnx': chainModel(60_000), 'short.onnx': chainModel(2) });
  const withSmallHeap = (...args) => folder.run(process.execPath, '--wasm-max-mem-pages=400', ...args);
  assertExit(withSmallHeap(CLI, 'long.onnx'), 1, /out of memory \[out-of-memory\]/);
  const script = `
    import { convert } from ${JSON.stringify(import.meta.resolve('tomnn'))};
    await convert('long.onnx').catch((error) => console.log(error.diagnostics[0].code));
    console.log((await convert('short.onnx')).report.format);`;
  assertExit(withSmallHeap('--input-type=module', '-e', script), 0, /^out-of-memory\nONNX\n$/);
});

test('a trap is an internal diagnostic, and the next conversion works', (t) => {
  const folder = folderWith(t, { 'm.onnx': chainModel(2) });
  fs.cpSync(path.dirname(CLI), folder.at('dist'), { recursive: true });
  // Once trap.onnx is opened, the module's next call of an import traps.
  const trap = `
    import files from 'node:fs';
    const { Instance } = WebAssembly;
    const { statSync } = files;
    let isArmed = false;
    files.statSync = (file, ...rest) => ((isArmed ||= String(file).endsWith('trap.onnx')), statSync(file, ...rest));
    const unreachable = new Instance(new WebAssembly.Module(Uint8Array.from(${JSON.stringify(TRAPPING_MODULE)}))).exports.f;
    const guarded = (call) => (...args) => (isArmed ? unreachable() : call(...args));
    const guardAll = (group) => Object.fromEntries(Object.entries(group).map(([name, call]) => [name, guarded(call)]));
    WebAssembly.Instance = function (module, imports) {
      return new Instance(module, { ...imports, env: guardAll(imports.env) });
    };`;
  folder.add({
    'dist/package.json': '{"type":"module"}',
    'dist/node-worker.js': trap + folder.read('dist/node-worker.js'),
    'trap.onnx': chainModel(2),
    'trap.mnn': 'earlier',
    'use.mjs': `
      import { convert } from './dist/node.js';
      await convert('trap.onnx', { output: 'trap.mnn' }).catch(({ diagnostics: [d] }) => console.log(d.code, d.message));
      console.log((await convert('m.onnx')).report.format);`,
  });
  assertExit(folder.run(process.execPath, 'use.mjs'), 0, /^internal .*unreachable\nONNX\n$/);
  assert.equal(String(folder.read('trap.mnn')), 'earlier');
});
