import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import * as tomnn from 'tomnn';
import { externalData, externalModel, sampleModel, unsupportedModel } from './models.mjs';
import { assertExit, assertSameBytes, folderWith } from './support.mjs';

const { convert, inspect } = tomnn;
const sample = sampleModel();
const bytesOf = async (blob) => Buffer.from(await blob.arrayBuffer());
const hasCode = (code) => (error) => error instanceof tomnn.ConversionError && error.diagnostics[0].code === code;

test('exports only the API', () => {
  assert.deepEqual(Object.keys(tomnn), [
    'ConversionError',
    'check',
    'convert',
    'describeGraph',
    'generateCode',
    'inspect',
    'listPasses',
    'plan',
    'rewriteGraph',
  ]);
});

test('every kind of source gives the bytes that the command writes', async (t) => {
  const folder = folderWith(t, { 'm.onnx': sample });
  assertExit(folder.tomnn('m.onnx'), 0);
  const path = folder.at('m.onnx');
  const view = Buffer.concat([Buffer.from('pad'), sample]).subarray(3);
  const sources = [path, pathToFileURL(path), view, new Uint8Array(sample).buffer, new File([sample], 'no-extension')];
  for (const { model, weights, report } of await Promise.all(sources.map((source) => convert(source)))) {
    assertSameBytes(await bytesOf(model), folder.read('m.mnn'));
    assert.equal(weights, undefined);
    assert.deepEqual([report.format, report.sourceBytes, report.modelBytes], ['ONNX', sample.length, model.size]);
  }
  assertSameBytes(view, sample);
});

test('external weights are the same in memory and on disk', async (t) => {
  const folder = folderWith(t);
  const saved = await convert(sample, { saveExternalData: true, output: folder.at('m.mnn') });
  assert.deepEqual([saved.model, saved.weights], [folder.at('m.mnn'), folder.at('m.mnn.weight')]);
  const { model, weights } = await convert(sample, { saveExternalData: true });
  assertSameBytes(await bytesOf(model), folder.read('m.mnn'));
  assertSameBytes(await bytesOf(weights), folder.read('m.mnn.weight'));
});

test('companions are found by path, or by name alone', async (t) => {
  const [model, data] = [externalModel('data/w.bin'), externalData()];
  const folder = folderWith(t, { 'm.onnx': model, 'data/w.bin': data });
  assertExit(folder.tomnn('m.onnx'), 0);
  for (const companions of [{ 'data/w.bin': data }, [new File([data], 'w.bin')]]) {
    assertSameBytes(await bytesOf((await convert(model, { companions })).model), folder.read('m.mnn'));
  }
  await assert.rejects(convert(model, { companions: { 'other.bin': data } }), hasCode('missing-external-data'));
});

test('a missing companion is named', async () => {
  const { diagnostics } = await inspect(externalModel('data/w.bin'));
  assert.deepEqual([diagnostics[0].code, diagnostics[0].file], ['missing-external-data', 'data/w.bin']);
});

test('plan gives the sizes that convert writes', async () => {
  for (const options of [{ weightQuantBits: 4 }, { saveExternalData: true }]) {
    const [planned, { model, weights }] = await Promise.all([tomnn.plan(sample, options), convert(sample, options)]);
    assert.deepEqual([planned.modelBytes, planned.weightBytes], [model.size, weights?.size ?? 0]);
  }
});

test('progress goes through the stages in order and ends complete', async () => {
  const events = [];
  const { model } = await convert(sample, { onProgress: (progress) => events.push(progress) });
  assert.deepEqual([...new Set(events.map(({ stage }) => stage))], ['import', 'optimize', 'write']);
  assert.deepEqual(events.at(-1), { stage: 'write', done: model.size, total: model.size });
});

test('onDump gets the graph after each pass that changed it', async () => {
  const dumps = new Map();
  const { report } = await convert(sample, { dumpPass: true, onDump: (pass, graph) => dumps.set(pass, graph) });
  assert.ok(report.passes.length > 0);
  for (const { name } of report.passes) assert.match(dumps.get(name), /image/);
});

test("inputShape takes text, and needs no name for a model's only input", async () => {
  for (const inputShape of [[2, 3, null, 32], '2,3,?,32', 'image:(2, 3, None, 32)', { image: '2*3*?*32' }]) {
    const { inputs } = await inspect(sample, { inputShape });
    assert.deepEqual(
      inputs[0].shape.map((size) => (typeof size === 'number' ? size : null)),
      [2, 3, null, 32],
    );
  }
});

test('inputShape fixes and opens dimensions', async () => {
  const { report } = await convert(sample, { inputShape: { image: [2, 3, null, 32] } });
  assert.deepEqual(
    report.inputs[0].shape.map((size) => (typeof size === 'string' ? null : size)),
    [2, 3, null, 32],
  );
});

test('inspect describes a model, and lists blockers without rejecting', async () => {
  const { inputs, sourceOps } = await inspect(sample);
  assert.deepEqual([inputs[0].name, inputs[0].shape, sourceOps.Conv], ['image', ['batch', 3, 64, 64], 4]);
  const { diagnostics } = await inspect(unsupportedModel());
  assert.deepEqual(
    diagnostics.map(({ code, node }) => `${code} ${node}`),
    ['unsupported-op first', 'unsupported-op second'],
  );
  await assert.rejects(inspect(new Uint8Array()), hasCode('empty-file'));
});

test("an aborted signal rejects with the signal's reason", async () => {
  const signal = AbortSignal.abort(new Error('no longer wanted'));
  await assert.rejects(convert(sample, { signal }), /no longer wanted/);
  await assert.rejects(inspect(sample, { signal }), /no longer wanted/);
});

test("an exception in a callback is the caller's own", async () => {
  await assert.rejects(convert(sample, { onProgress: () => assert.fail('mine') }), { message: 'mine' });
});

test('wrong calls reject with invalid-option', async () => {
  const wrong = [{ fp61: true }, { fp16: 1 }, { optimizeLevel: 3 }, { outputs: 'y' }, { inputShape: { image: [-1] } }];
  for (const options of wrong) await assert.rejects(convert(sample, options), hasCode('invalid-option'));
  await assert.rejects(convert(42), hasCode('invalid-option'));
});
