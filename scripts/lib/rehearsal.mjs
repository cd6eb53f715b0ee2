// Most of a small model's time is V8 compiling the command. So the build converts one, and keeps what that shows: the
// bytecode of the script, and which of the module's functions to compile ahead of their first call.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { onnxClassifier } from './classifier.mjs';
import { withCompilationHints } from './compilation-hints.mjs';

/**
 * @param {string} rehearsal The bundle of wasm/src/cli/rehearsal.ts.
 * @param {string} folder The package's.
 */
export function rehearse(rehearsal, folder) {
  for (const name of fs.readdirSync(folder)) if (name.endsWith('.bytecode')) fs.rmSync(path.join(folder, name));
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'tomnn-rehearsal-'));
  const model = path.join(scratch, 'model.onnx');
  const node = (/** @type {string[]} */ ...args) =>
    execFileSync(process.execPath, args, { encoding: 'utf8', maxBuffer: 2 ** 26 });
  try {
    fs.writeFileSync(model, onnxClassifier());
    const entry = pathToFileURL(path.join(folder, 'cli.js')).href;
    const trace = node('--trace-wasm-compilation-times', rehearsal, entry, model);
    const called = new Set([...trace.matchAll(/#(\d+) using Liftoff/g)].map(([, index]) => Number(index)));
    const module = path.join(folder, 'tomnn.wasm');
    fs.writeFileSync(module, withCompilationHints(fs.readFileSync(module), called));
    // Again, since the bytecode of the first run is bound to the flag that traced it.
    node(rehearsal, entry, model);
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}
