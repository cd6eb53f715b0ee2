// How the hosts offer the check and generated code. tests/models judges what those find and write.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { encode } from 'fast-png';
import { check, convert, generateCode } from 'tomnn';
import { onnxModel } from '../../scripts/lib/onnx-writer.mjs';
import { chainModel, sampleModel } from './models.mjs';
import { assertExit, assertSameBytes, folderWith } from './support.mjs';

const sample = sampleModel();
const INPUTS = [0.5, -1, 2, 0];

function testFolder(answers) {
  const description = { inputs: [{ name: 'x', shape: [4] }], outputs: ['y'] };
  return {
    'test/input.json': JSON.stringify(description),
    'test/x.txt': INPUTS.join('\n'),
    'test/y.txt': answers.join('\n'),
  };
}
const RIGHT = testFolder(INPUTS.map((x) => Math.tanh(Math.sin(x))));
const WRONG = testFolder(INPUTS.map(Math.sin));

test('a check on a folder of pictures is that on the worst of them', (t) => {
  const picture = (level) => encode({ width: 2, height: 2, channels: 1, data: new Uint8Array(4).fill(level) });
  const pictures = { 'in/a.png': picture(0), 'in/b.png': picture(255), 'in/c.png': picture(30) };
  const folder = folderWith(t, { 'm.onnx': sample, ...pictures });
  const errorOn = (inputs) => {
    const { check } = JSON.parse(
      folder.tomnn('m.onnx', '--weightQuantBits', '4', '--checkInputs', inputs, '--json').stdout,
    );
    return check.outputs[0].error;
  };
  const errors = Object.keys(pictures).map(errorOn);
  assert.equal(new Set(errors).size, 3);
  assert.equal(errorOn('in'), Math.max(...errors));
});

test('--check reads the model and its weights back, and says what it proves', (t) => {
  const folder = folderWith(t, { 'm.onnx': sample });
  assertExit(
    folder.tomnn('m.onnx', '--check', '--saveExternalData'),
    0,
    /Check +passed[\s\S]*scores +error[\s\S]*--testdir/,
  );
  assert.deepEqual(folder.list(), ['m.mnn', 'm.mnn.weight', 'm.onnx']);
});

test("a test folder may lie outside the model's, and passes in MNNConvert's words", (t) => {
  const folder = folderWith(t, { 'net/m.onnx': chainModel(2), ...RIGHT });
  assertExit(folder.tomnn('--modelFile', 'net/m.onnx', '--testdir', 'test'), 0, /Converted Success!\nTEST_SUCCESS\n$/);
});

test('a failed check exits 1 and keeps the earlier output', async (t) => {
  const folder = folderWith(t, { 'm.onnx': chainModel(2), 'm.mnn': 'earlier', ...WRONG });
  const result = folder.tomnn('--modelFile', 'm.onnx', '--testdir', 'test', '--driver', 'python');
  assertExit(result, 1, /\[check-failed\][\s\S]*Check +failed/);
  assert.equal(result.stdout, '');
  assert.equal(JSON.parse(folder.tomnn('m.onnx', '--testdir', 'test', '--json').stdout).check.verdict, 'failed');
  assert.deepEqual(folder.list(), ['m.mnn', 'm.onnx', 'test']);
  assert.equal(String(folder.read('m.mnn')), 'earlier');
  assertExit(folder.tomnn('m.onnx', '--testdir', 'test', '--thredhold', '0.5'), 0);

  const companions = Object.fromEntries(Object.entries(WRONG).map(([name, text]) => [name, Buffer.from(text)]));
  await assert.rejects(convert(chainModel(2), { testdir: 'test', companions }), (error) => {
    assert.deepEqual([error.check.verdict, error.diagnostics[0].code], ['failed', 'check-failed']);
    return true;
  });
});

test('a loss past the threshold fails, with its cause, its layers and the inputs', (t) => {
  const folder = folderWith(t, { 'm.onnx': sample });
  const result = folder.tomnn('m.onnx', '--check', '--weightQuantBits', '2');
  assertExit(result, 1, /compression changes the output 'scores'[\s\S]*On made-up inputs: image[\s\S]*layers most:/);
  assert.deepEqual(folder.list(), ['m.onnx']);
  assertExit(folder.tomnn('m.onnx', '--check', '--weightQuantBits', '2', '--threshold', '100'), 0, /Check +passed/);
});

test('a check that cannot be made exits 3, and the file is written', (t) => {
  // The logarithm of a logarithm of a small number is NaN.
  const nodes = ['Sigmoid', 'Log', 'Log'].map((op, at) => ({ op, inputs: ['xaby'[at]], outputs: ['xaby'[at + 1]] }));
  const [inputs, outputs] = ['x', 'y'].map((name) => [{ name, shape: [4] }]);
  const folder = folderWith(t, { 'nan.onnx': onnxModel({ inputs, outputs, nodes }), 'm.onnx': chainModel(1) });
  const result = folder.tomnn('nan.onnx', '--check');
  assertExit(result, 3);
  assert.match(result.stdout, /not checked[\s\S]*\[not-checked\]/);
  assertExit(folder.tomnn('nan.onnx', '--checkFile', 'nan.mnn'), 3);
  const both = folder.tomnn('nan.onnx', 'm.onnx', '--check');
  assertExit(both, 3);
  assert.match(both.stdout, /2 of 2 models converted, 1 of them not checked/);
  assertExit(folder.tomnn('nan.onnx', 'absent.onnx', '--check'), 1);
});

test("another model's file fails the check, by the command and by the API", async (t) => {
  const folder = folderWith(t, { 'two.onnx': chainModel(2), 'one.onnx': chainModel(1) });
  assertExit(folder.tomnn('one.onnx'), 0);
  assertExit(folder.tomnn('one.onnx', '--checkFile', 'one.mnn'), 0, /Check +passed/);
  assertExit(folder.tomnn('two.onnx', '--checkFile', 'one.mnn'), 1, /check-failed/);
  assert.equal((await check(chainModel(2), await convert(chainModel(1)))).verdict, 'failed');
  assert.equal((await check(chainModel(1), { model: folder.at('one.mnn') })).verdict, 'passed');
});

test('the command and the API generate the same files, beside the model', async (t) => {
  const folder = folderWith(t, { 'm.onnx': sample });
  const options = { emit: 'python', driver: 'cpp' };
  const { code } = JSON.parse(
    folder.tomnn('m.onnx', '--outDir', 'out', '--emit=python', '--driver=cpp', '--json').stdout,
  );
  assert.deepEqual(folder.list('out'), ['m.mnn', ...code.map(({ name }) => name)].sort());
  assert.equal(code.filter(({ isText }) => isText).length, 2);

  const converted = await convert(new File([sample], 'm.onnx'), options);
  for (const files of [converted.code, await generateCode(converted, { name: 'm.mnn', ...options })]) {
    assert.equal(files.length, code.length);
    for (const { name, content } of files) {
      assertSameBytes(Buffer.from(await content.arrayBuffer()), folder.read(`out/${name}`));
    }
  }
});

test('generateCode takes the preprocessing from the source', async () => {
  const layers = [
    'layer { name: "data" type: "Data" top: "x" transform_param { scale: 0.25 } }',
    'layer { name: "relu" type: "ReLU" bottom: "x" top: "y" }',
  ];
  const source = new File([layers.join('\n')], 'net.prototxt');
  const converted = await convert(source, { driver: 'python' });
  assert.equal(converted.report.inputs[0].preprocessing.scale, 0.25);
  const [driver] = await generateCode(converted, { source, driver: 'python', name: 'net.mnn' });
  const text = await driver.content.text();
  assert.match(text, /^PREPROCESSING = \[\n.*0\.25/m);
  assert.equal(text, await converted.code[0].content.text());
});
