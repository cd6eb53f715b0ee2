// A language model's result is a folder.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { check, convert, generateCode, inspect } from 'tomnn';
import { languageModelFiles, RESULT_FILES } from './language-model.mjs';
import { assertExit, assertSameBytes, folderWith, patchedCommand } from './support.mjs';

const files = languageModelFiles();
const inFolder = Object.fromEntries(Object.entries(files).map(([name, content]) => [`tiny.1b/${name}`, content]));

test('the command writes a folder beside the source, and says what 4 bits would weigh', (t) => {
  const folder = folderWith(t, inFolder);
  assertExit(
    folder.tomnn('tiny.1b/'),
    0,
    /to tiny\.1b-mnn .*llama for chat: 2 layers.*--weightQuantBits 4 would give/s,
  );
  assert.deepEqual(folder.list(), ['tiny.1b', 'tiny.1b-mnn']);
  assert.deepEqual(folder.list('tiny.1b-mnn'), RESULT_FILES);
  assertExit(folder.tomnn('tiny.1b', '--checkFile', 'tiny.1b-mnn'), 0, /100% of next tokens are unchanged/);
  assertExit(folder.tomnn('tiny.1b/config.json', '--info'), 0, /HF.*llama for chat/s);
});

test("an earlier result is replaced, and the user's own files in it stay", (t) => {
  const folder = folderWith(t, inFolder);
  assertExit(folder.tomnn('tiny.1b', '-o', 'out', '--driver', 'python'), 0);
  const before = folder.read('out/llm.mnn.weight').length;
  folder.add({ 'out/notes/a.txt': 'mine' });
  assertExit(folder.tomnn('tiny.1b', '-o', 'out/', '--weightQuantBits', '4', '--check'), 0, /the divergence is/);
  assert.ok(folder.read('out/llm.mnn.weight').length < before / 4);
  assert.deepEqual(folder.list('out'), ['chat.py', ...RESULT_FILES, 'notes'].sort());
  assert.deepEqual(folder.list(), ['out', 'tiny.1b']);
});

test('no other folder or file is replaced', (t) => {
  const folder = folderWith(t, { ...inFolder, 'theirs/llm_config.json': '{}', file: 'text' });
  for (const output of ['theirs', 'tiny.1b', '.'])
    assertExit(folder.tomnn('tiny.1b', '-o', output), 1, /tomnn did not write/);
  assertExit(folder.tomnn('tiny.1b', '-o', 'file'), 1, /the result is a folder/);
  assert.deepEqual(folder.list(), ['file', 'theirs', 'tiny.1b']);
  assert.deepEqual(folder.list('tiny.1b'), Object.keys(files));
});

test('a failure or a kill leaves the earlier result whole', (t) => {
  const folder = folderWith(t, inFolder);
  assertExit(folder.tomnn('tiny.1b', '-o', 'out'), 0);
  const earlier = folder.read('out/llm.mnn.weight');
  const failing = ['tiny.1b', '-o', 'out', '--weightQuantBits', '2', '--check', '--threshold', '1e-9'];
  assertExit(folder.tomnn(...failing), 1, /check-failed/);
  const killBetweenRenames = `const { renameSync } = fs;
    fs.renameSync = (...paths) => { renameSync(...paths); process.kill(process.pid, 'SIGKILL'); };`;
  const killed = folder.run(
    process.execPath,
    ...patchedCommand(t, killBetweenRenames),
    'tiny.1b',
    '-o',
    'out',
    '--fp16',
  );
  assert.equal(killed.signal, 'SIGKILL');
  assert.ok(!fs.existsSync(folder.at('out')));
  assertExit(folder.tomnn(...failing), 1, /check-failed/);
  assertSameBytes(folder.read('out/llm.mnn.weight'), earlier);
  assert.deepEqual(folder.list(), ['out', 'tiny.1b']);
});

test('the API gives the same files from a path and from memory', async (t) => {
  const folder = folderWith(t, inFolder);
  const saved = await convert(folder.at('tiny.1b'), { output: folder.at('out'), weightQuantBits: 4 });
  const { 'config.json': config, ...companions } = files;
  const source = new File([config], 'config.json');
  const inMemory = await convert(source, { companions, weightQuantBits: 4 });
  assert.deepEqual(inMemory.files.map(({ name }) => name).sort(), RESULT_FILES);
  for (const [index, { content }] of inMemory.files.entries()) {
    assertSameBytes(Buffer.from(await content.arrayBuffer()), fs.readFileSync(saved.files[index].content));
  }
  await convert(source, { companions, output: folder.at('again') });
  assert.deepEqual(folder.list('again'), RESULT_FILES);
  assert.ok((await check(source, inMemory, { companions })).language.divergence > 0);
  assert.equal((await generateCode(inMemory, { driver: 'cpp' }))[0].name, 'chat.cpp');
  const { 'tokenizer.json': _, ...weightsAlone } = companions;
  const { diagnostics } = await inspect(source, { companions: weightsAlone });
  assert.equal(diagnostics[0].file, 'tokenizer.json');
});
