// What the build prepares so that the command starts quickly. Losing any of it would fail no conversion.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { test } from 'node:test';
import { root } from '../../scripts/lib/process.mjs';
import { sampleModel } from './models.mjs';
import { assertExit, assertSameBytes, CLI, folderWith, patchedCommand } from './support.mjs';

const REPORT_BYTECODE = `const vm = require('node:vm');
  vm.Script = class extends vm.Script {
    constructor(...args) { super(...args); console.log('rejected', this.cachedDataRejected); }
  };`;

test('V8 takes the stored bytecode, and the command does without it under other flags', (t) => {
  const folder = folderWith(t, { 'm.onnx': sampleModel() });
  const command = [...patchedCommand(t, REPORT_BYTECODE), 'm.onnx', '-o'];
  assertExit(folder.run(process.execPath, ...command, 'a.mnn'), 0, /^rejected false/);
  assertExit(folder.run(process.execPath, '--no-lazy', ...command, 'b.mnn'), 0, /^rejected true/);
  assertSameBytes(folder.read('b.mnn'), folder.read('a.mnn'));
});

test('the command runs without bytecode, as under another version of Node', (t) => {
  const folder = folderWith(t, { 'm.onnx': sampleModel(), 'package.json': '{"type":"module"}' });
  fs.cpSync(path.dirname(CLI), folder.at('dist'), { recursive: true, filter: (file) => !file.endsWith('.bytecode') });
  assertExit(folder.run(process.execPath, 'dist/cli.js', 'm.onnx'), 0, /^Converted/);
});

test('the bytecode holds no path of the machine that built it', () => {
  const [name] = fs.readdirSync(path.dirname(CLI)).filter((file) => file.endsWith('.bytecode'));
  assert.ok(!fs.readFileSync(path.join(path.dirname(CLI), name)).includes(root));
});

const skip = os.availableParallelism() < 2 || Number.parseInt(process.versions.v8, 10) > 13;
test('functions are compiled before they are called', { skip, timeout: 60_000 }, async (t) => {
  const neverCalls = 'WebAssembly.Instance = function () { fs.readSync(0, Buffer.alloc(1)); };';
  const flags = ['--trace-wasm-compilation-times', ...patchedCommand(t, neverCalls)];
  const child = spawn(process.execPath, [...flags, '--listPasses']);
  t.after(() => child.kill());
  let compiled = 0;
  for await (const line of readline.createInterface(child.stdout)) {
    if (line.includes('using Liftoff') && ++compiled === 1000) return;
  }
  assert.fail(`only ${compiled} were`);
});
