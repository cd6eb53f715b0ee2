import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { root } from '../../scripts/lib/process.mjs';

export const CLI = path.join(root, 'dist/cli.js');

/** A folder with the given files, removed when the test ends. */
export function folderWith(t, files = {}) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'tomnn-test-'));
  t.after(() => fs.rmSync(dir, { recursive: true, force: true }));
  const at = (name) => path.join(dir, name);
  const add = (more) => {
    for (const [name, content] of Object.entries(more)) {
      fs.mkdirSync(path.dirname(at(name)), { recursive: true });
      fs.writeFileSync(at(name), content);
    }
  };
  add(files);
  const run = (program, ...args) => spawnSync(program, args, { cwd: dir, encoding: 'utf8', maxBuffer: 1 << 28 });
  return {
    dir,
    at,
    add,
    run,
    read: (name) => fs.readFileSync(at(name)),
    list: (name = '.') => fs.readdirSync(at(name)).sort(),
    tomnn: (...args) => run(process.execPath, CLI, ...args),
  };
}

export function assertExit(result, code, pattern) {
  assert.equal(result.status, code, result.stdout + result.stderr);
  assert.doesNotMatch(result.stderr, /^\s+at /m, 'a stack trace was printed');
  if (pattern) assert.match(code === 0 ? result.stdout : result.stderr, pattern);
}

export function assertSameBytes(actual, expected) {
  assert.ok(actual.length > 0 && Buffer.compare(actual, expected) === 0, 'the bytes differ');
}

/** Node's arguments for the command, with `patch` run first. That is CommonJS, and has `fs`. */
export function patchedCommand(t, patch) {
  const preload = folderWith(t, { 'patch.cjs': `const fs = require('node:fs');\n${patch}` }).at('patch.cjs');
  return ['--require', preload, CLI];
}
