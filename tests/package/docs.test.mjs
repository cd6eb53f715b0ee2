import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { generatedPages } from '../../scripts/lib/pages.mjs';
import { root } from '../../scripts/lib/process.mjs';

for (const { file, text } of await generatedPages()) {
  test(`${file} is up to date`, () => {
    assert.equal(fs.readFileSync(path.join(root, file), 'utf8'), text, `${file} is stale; run npm run docs`);
  });
}
