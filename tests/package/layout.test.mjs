// The core's layout, as docs/architecture.md describes it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/lib/process.mjs';

const native = path.join(root, 'native');
const sources = new Map(
  fs
    .readdirSync(native, { recursive: true })
    .filter((file) => /\.[ch]pp$/.test(file))
    .map((file) => [file.split(path.sep).join('/'), fs.readFileSync(path.join(native, file), 'utf8')]),
);

// A folder may include itself and those of the layers before its own.
const LAYERS = [
  ['support'],
  ['vfs', 'kernels'],
  ['ir'],
  ['ops'],
  ['eval', 'import', 'passes'],
  ['compress'],
  ['mnn'],
  ['api'],
];
const layerOf = (file) => LAYERS.findIndex((folders) => folders.includes(file.split('/')[0]));

function mayInclude(file, header) {
  const [[folder, part], [headerFolder, headerPart]] = [file.split('/'), header.split('/')];
  if (folder !== headerFolder) return layerOf(header) < layerOf(file);
  // No format knows another, except that a Flex op of TFLite is a node of TensorFlow.
  if (file === 'import/tflite/flex.cpp' && headerPart === 'tensorflow') return true;
  if (folder === 'import') return [part, 'common'].includes(headerPart);
  // The emulator is there to catch the faults of these.
  return !(file.startsWith('mnn/emulate/') && /^mnn\/(lower|file\/write)\//.test(header));
}

test('includes point one way', () => {
  assert.deepEqual(
    [...sources.keys()].filter((file) => layerOf(file) < 0),
    [],
  );
  const includes = [...sources].flatMap(([file, text]) =>
    [...text.matchAll(/^#include "(.+)"/gm)]
      .map(([, header]) => [file, header])
      .filter(([, header]) => sources.has(header)),
  );
  assert.ok(includes.length > sources.size);
  assert.deepEqual(
    includes.filter(([file, header]) => !mayInclude(file, header)),
    [],
  );
});

// A folder is compiled as one unit, where a call could silently reach another file's overload.
test('no two files of a folder have a private function of one name', () => {
  const owners = new Map();
  for (const [file, text] of sources) {
    for (const [, body] of text.matchAll(/^namespace \{\n(.*?)^\} {2}\/\/ namespace\n/gms)) {
      const code = body.replace(/R"(\w*)\(.*?\)\1"/gs, '');
      for (const [, name] of code.matchAll(/^(?!static_assert)[\w[][^(=\n]* [*&]?(\w+)\(/gm)) {
        const key = `${path.dirname(file)}: ${name}`;
        owners.set(key, new Set(owners.get(key)).add(file));
      }
    }
  }
  assert.ok(owners.size > sources.size);
  assert.deepEqual(
    [...owners].filter(([, files]) => files.size > 1),
    [],
  );
});
