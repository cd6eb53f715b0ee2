// Other processes write the same files, or have died while doing so.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { convert } from 'tomnn';
import { externalData, externalModel, sampleModel, writeSlowModel } from './models.mjs';
import { assertExit, assertSameBytes, CLI, folderWith, patchedCommand } from './support.mjs';

const sample = sampleModel();
const PACKAGE = JSON.stringify(new URL('../../dist/node.js', import.meta.url));
const scratchIn = (folder) => folder.list().filter((name) => name.startsWith('.tomnn'));

test('a second writer waits while the first is between its weights and its model', async (t) => {
  const folder = folderWith(t, { 'm.onnx': sample });
  const start = (patch, ...flags) => {
    const args = [...patchedCommand(t, patch), 'm.onnx', '--saveExternalData', ...flags];
    const child = spawn(process.execPath, args, { cwd: folder.dir });
    t.after(() => child.kill());
    return { child, exit: once(child, 'exit') };
  };
  const first = start(`
    const { renameSync } = fs;
    fs.renameSync = (from, to) => {
      renameSync(from, to);
      if (!to.endsWith('.weight')) return;
      fs.writeSync(2, 'halfway');
      fs.readFileSync(0);
    };`);
  await once(first.child.stderr, 'data');
  const second = start(
    `const { setTimeout } = globalThis;
    globalThis.setTimeout = (...args) => (fs.writeSync(2, 'waiting'), setTimeout(...args));`,
    '--fp16',
  );
  await Promise.race([once(second.child.stderr, 'data'), second.exit]);
  first.child.stdin.end();
  assert.deepEqual([(await first.exit)[0], (await second.exit)[0]], [0, 0]);

  assertExit(folder.tomnn('m.onnx', '--saveExternalData', '--fp16', '-o', 'alone.mnn'), 0);
  for (const suffix of ['', '.weight'])
    assertSameBytes(folder.read(`m.mnn${suffix}`), folder.read(`alone.mnn${suffix}`));
  assert.deepEqual(scratchIn(folder), []);
});

const REWRITES = {
  'in place': (file) => `fs.writeFileSync('${file}', fs.readFileSync('${file}').fill(1, 100), { flag: 'r+' })`,
  'with its time put back': (file) =>
    `fs.writeFileSync('${file}', fs.readFileSync('${file}').fill(1, 100), { flag: 'r+' }); fs.utimesSync('${file}', 1, 1)`,
  'by a rename': (file) => `fs.copyFileSync('${file}', 'new'); fs.renameSync('new', '${file}')`,
};

for (const [how, rewrite] of Object.entries(REWRITES)) {
  test(`a source or its data that is rewritten ${how} fails the conversion`, (t) => {
    for (const file of ['m.onnx', 'w.data']) {
      const folder = folderWith(t, { 'm.onnx': externalModel('w.data'), 'w.data': externalData(), 'm.mnn': 'earlier' });
      fs.utimesSync(folder.at(file), 1, 1);
      const whenWritingStarts = `
        const { openSync } = fs;
        fs.openSync = (name, ...rest) => {
          if (String(name).endsWith('.tmp')) { ${rewrite(file)}; }
          return openSync(name, ...rest);
        };`;
      const result = folder.run(process.execPath, ...patchedCommand(t, whenWritingStarts), 'm.onnx');
      assertExit(result, 1, new RegExp(`Cannot read ${file}: it changed .*\\[read-failed\\]`));
      assert.equal(String(folder.read('m.mnn')), 'earlier');
      assert.deepEqual(scratchIn(folder), []);
    }
  });
}

test('the API rejects when a source changes under it', async (t) => {
  const folder = folderWith(t);
  const [model, data] = writeSlowModel(folder.dir);
  const onProgress = ({ stage }) => stage === 'write' && fs.truncateSync(data, 4096);
  await assert.rejects(convert(model, { output: folder.at('m.mnn'), onProgress }), /data: it changed while/);
  const blob = await fs.openAsBlob(model);
  fs.appendFileSync(model, 'more');
  await assert.rejects(convert(blob), ({ diagnostics }) => diagnostics[0].code === 'read-failed');
});

/** Runs a program that ends by `ending` while the API writes m.mnn. */
function endWhileWriting(folder, ending) {
  writeSlowModel(folder.dir);
  const script = `
    import { convert } from ${PACKAGE};
    await convert('slow.onnx', { output: 'm.mnn', onProgress({ stage }) { if (stage === 'write') ${ending}; } });`;
  return folder.run(process.execPath, '--input-type=module', '-e', script);
}

test('a program that exits while the API writes leaves no file', (t) => {
  const folder = folderWith(t);
  assert.equal(endWhileWriting(folder, 'process.exit(5)').status, 5);
  assert.deepEqual(folder.list(), ['slow.onnx', 'slow.onnx.data']);
});

test("a later call removes what a killed process left, and not a living one's or another machine's", (t) => {
  const folder = folderWith(t, { 'm.onnx': sample });
  assert.equal(endWhileWriting(folder, "process.kill(process.pid, 'SIGKILL')").signal, 'SIGKILL');
  const [abandoned] = scratchIn(folder);
  const living = abandoned.replace(/\d+/, process.pid);
  const [remote, remoteAndOld] = ['other', 'gone'].map((machine) => abandoned.replace('@', `@${machine}`));
  folder.add({ [living]: '', [remote]: '', [remoteAndOld]: '' });
  fs.utimesSync(folder.at(remoteAndOld), 1, 1);
  assertExit(folder.tomnn('m.onnx', '-o', 'other.mnn'), 0);
  assert.ok(!folder.list().includes(abandoned));
  assert.deepEqual(scratchIn(folder), [living, remote].sort());
});

test('after a kill at any step, the next call brings back every earlier file, through a link too', (t) => {
  const earlier = { 'store/v1.mnn': 'a', 'store/v1.mnn.weight': 'b', 'cur.mnn.weight': 'c', 'cur_driver.py': 'd' };
  const killAtRename = patchedCommand(
    t,
    `const { renameSync } = fs;
    let left = Number(process.env.RENAMES);
    fs.renameSync = (...args) => (left-- === 0 ? process.kill(process.pid, 'SIGKILL') : renameSync(...args));`,
  );
  const folder = folderWith(t, { ...earlier, 'm.onnx': sample, 'bad.onnx': '' });
  fs.symlinkSync('store/v1.mnn', folder.at('cur.mnn'));
  const listing = () => [folder.list(), folder.list('store')];
  const before = listing();
  const call = [...killAtRename, 'm.onnx', '-o', 'cur.mnn', '--saveExternalData', '--driver', 'python'];
  for (let renames = 0; renames < 2 * Object.keys(earlier).length; renames++) {
    assert.equal(folder.run('env', `RENAMES=${renames}`, process.execPath, ...call).signal, 'SIGKILL');
    assertExit(folder.tomnn('bad.onnx', '-o', 'cur.mnn'), 1, /empty-file/);
    for (const [name, content] of Object.entries(earlier)) assert.equal(String(folder.read(name)), content, name);
    assert.deepEqual(listing(), before);
  }
});

test('a side folder that is a link is not emptied', (t) => {
  const folder = folderWith(t, { 'm.onnx': sample, 'm.mnn': 'earlier', 'papers/m.mnn/thesis': 'mine' });
  fs.symlinkSync('papers', folder.at('.tomnn-earlier'));
  assertExit(folder.tomnn('m.onnx'), 1, /\.tomnn-earlier is a link/);
  assert.equal(String(folder.read('papers/m.mnn/thesis')), 'mine');
});

test('a report that cannot be written fails the command, unless its reader has only left', (t) => {
  const folder = folderWith(t, { 'm.onnx': sample });
  const inShell = (script) => folder.run('bash', '-o', 'pipefail', '-c', script, 'bash', process.execPath, CLI);
  for (const flags of ['m.onnx --json', 'm.onnx --info', '--version']) {
    assertExit(inShell(`"$@" ${flags} >/dev/full`), 1, /Cannot write to standard output: the disk is full/);
  }
  assertExit(inShell('"$@" m.onnx --json --dumpPass 2>/dev/full'), 1);
  assertExit(inShell('"$@" --fp61 2>/dev/full'), 2);
  assertExit(inShell('"$@" m.onnx --dumpPass | true'), 0);
});
