// Rewrites the generated pages of the manual.
import fs from 'node:fs';
import path from 'node:path';
import { buildNative } from './lib/native.mjs';
import { generatedPages } from './lib/pages.mjs';
import { main, root } from './lib/process.mjs';

await main(async () => {
  await buildNative('wasm');
  for (const { file, text } of await generatedPages()) {
    fs.writeFileSync(path.join(root, file), text);
    console.log(`Wrote ${file}`);
  }
});
