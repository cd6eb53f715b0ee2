import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { unzipSync } from 'fflate';
import { convert, describeGraph, rewriteGraph } from 'tomnn';
import { root } from '../../scripts/lib/process.mjs';
import { sampleFiles } from '../../scripts/lib/sample.mjs';
import { sampleModel, unsupportedModel } from './models.mjs';

const samples = await sampleFiles();

function fixture(archive, member) {
  const zip = fs.readFileSync(path.join(root, 'tests/fixtures', archive));
  const content = Buffer.from(unzipSync(zip, { filter: ({ name }) => name === member })[member]);
  return member.endsWith('.npy') ? content.subarray(10 + content.readUInt16LE(8)) : content;
}

const withText = (bytes, from, to) => Buffer.from(bytes.toString('latin1').replaceAll(from, to), 'latin1');
const opsOf = ({ main }) => main.nodes.map(({ op }) => op.replace(/ \(.*/, ''));
const allNodes = ({ nodes }) => nodes.flatMap((node) => [node, ...(node.bodies ?? []).flatMap(allNodes)]);

/** Each tensor is made once, and in a body that its readers can see. */
function assertWired({ inputs, nodes, outputs }, outer = []) {
  const seen = [...new Set(outer), ...inputs, ...nodes.flatMap((node) => node.outputs)];
  assert.equal(new Set(seen).size, seen.length);
  const read = [...nodes.flatMap((node) => node.inputs), ...outputs.flatMap(({ tensors }) => tensors)];
  assert.deepEqual(
    read.filter((tensor) => !seen.includes(tensor)),
    [],
  );
  for (const node of nodes) for (const body of node.bodies ?? []) assertWired(body, node.inputs);
}

test('the first graph has the source nodes, and the second the ops of the file', async () => {
  const { before, after } = await describeGraph(sampleModel());
  const { report } = await convert(sampleModel());
  const counts = (graph) => opsOf(graph).reduce((all, op) => Object.assign(all, { [op]: (all[op] ?? 0) + 1 }), {});
  assert.deepEqual(counts(before), report.sourceOps);
  const { Input: _, Const: __, ...computing } = report.ops;
  assert.deepEqual(counts(after), computing);

  assert.deepEqual(before.tensors[before.main.inputs[0]], { name: 'image', type: 'f32', shape: ['batch', 3, 64, 64] });
  assert.deepEqual(before.main.nodes[0].weights[0], { name: 'conv0.weight', type: 'f32', shape: [16, 3, 3, 3] });
  const fused = after.main.nodes.find(({ op }) => op === 'Convolution');
  assert.deepEqual(fused.sources.map(({ name }) => name).sort(), ['conv0', 'norm0', 'relu0']);
  assert.equal(fused.attributes['common.relu'], '1');
  assert.equal(after.tensors[fused.outputs[0]].layout, 'NC4HW4');
});

test('a source node has the attributes of its file, in each format', async () => {
  const caffe = { companions: { net: Buffer.from(samples['classifier.prototxt']) }, prototxt: 'net' };
  for (const [name, key, value, options] of [
    ['classifier.onnx', 'strides', '[2, 2]'],
    ['classifier.pb', 'padding', 'EXPLICIT'],
    ['int8-network.tflite', 'stride_h', '2'],
    ['classifier.caffemodel', 'num_output', '16', caffe],
    ['convnet.pt', 'argument 2', 'reflect'],
  ]) {
    const { before } = await describeGraph(samples[name], options);
    assert.equal(before.main.nodes.find(({ attributes }) => attributes).attributes[key], value, name);
  }
});

test('a .mnn file is drawn as the graph that it was written from', async () => {
  const { before } = await describeGraph((await convert(sampleModel())).model);
  assert.deepEqual(opsOf(before), opsOf((await describeGraph(sampleModel())).after));
  assertWired(before.main);
});

for (const [name, model] of [
  ['TFLite', fixture('tflite/cases.npz', 'loops/model.npy')],
  ['TorchScript', fixture('torch/cases.zip', 'loops.pt')],
]) {
  test(`the loops of ${name} have bodies`, async () => {
    for (const { main } of Object.values(await describeGraph(model))) {
      assert.ok(allNodes(main).length > main.nodes.length);
      assertWired(main);
    }
  });
}

const caffeDefinition = withText(Buffer.from(samples['classifier.prototxt']), '"ReLU"', '"Nope"');
for (const [name, model, options] of [
  ['ONNX', unsupportedModel()],
  ['TensorFlow', withText(samples['classifier.pb'], 'Relu', 'Nope')],
  ['TFLite', fixture('tflite/cases.npz', 'unsupported/model.npy')],
  ['TorchScript', fixture('torch/cases.zip', 'unsupported.pt')],
  [
    'Caffe',
    samples['classifier.caffemodel'],
    { companions: { 'net.prototxt': caffeDefinition }, prototxt: 'net.prototxt' },
  ],
]) {
  test(`the refused nodes of ${name} are drawn in their place`, async () => {
    const { before, after } = await describeGraph(model, options);
    assert.equal(after, null);
    assert.ok(before.blockers.length > 0);
    assertWired(before.main);
    for (const blocker of before.blockers) {
      const node = allNodes(before.main).find(({ name, op }) => name === blocker.node && op === blocker.op);
      assert.ok(node?.inputs.length > 0 && node.outputs.length > 0, blocker.node);
    }
  });
}

test('only the passes that are named rewrite a text, in their order', async () => {
  const text = 'graph(%x: f32[2]) { %a = Identity(%x) %b = Mul(%a, f32[](1)) %y = Tanh(%b) return %y }';
  const rewrite = await rewriteGraph(text, { passes: ['RemoveCopy', 'RemoveDropout'] });
  assert.deepEqual(
    rewrite.passes.map(({ name, rewrites }) => `${name} ${rewrites}`),
    ['RemoveCopy 1', 'RemoveDropout 0'],
  );
  assert.match(rewrite.passes[0].before, /Identity/);
  assert.equal(
    rewrite.text,
    'graph(%x: f32[2]) {\n  %b = Mul(%x, f32[](1)) : f32[2]\n  %y = Tanh(%b) : f32[2]\n  return %y\n}\n',
  );
});

for (const [what, body, pass, expected] of [
  ['an unknown op', '%y = Nope(%x)', 'RemoveCopy', { message: /^line 2, column 10: there is no op 'Nope'/ }],
  ['a missing attribute', '%y = Softmax(%x)', 'RemoveCopy', { message: /^line 2, .*axis/ }],
  ['a huge constant', '%y = Add(%x, f32[9999,9999](#1))', 'RemoveCopy', { message: /^line 2, .*too large/ }],
  ['a missing operand', '%y = mnn.ReLU() : f32[2]', 'MergeReluToConvolution', { message: /cannot take/, node: '%y' }],
]) {
  test(`${what} is a fault of the text, with its place`, async () => {
    const error = await rewriteGraph(`graph(%x: f32[2]) {\n${body}\nreturn %y }`, { passes: [pass] }).catch(
      (error) => error,
    );
    const [{ code, message, node }] = error.diagnostics;
    assert.deepEqual([code, node], ['invalid-graph', expected.node]);
    assert.match(message, expected.message);
  });
}

test('a name that stands for work done elsewhere cannot be run', async () => {
  await assert.rejects(rewriteGraph('graph() { return }', { passes: ['OnnxExtra'] }), /not a pass of its own/);
});
