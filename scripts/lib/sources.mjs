import fs from 'node:fs';
import path from 'node:path';
import { root } from './process.mjs';

/** Every C++ file of the project, relative to its root. */
export function cppFiles() {
  return ['native', 'wasm/bindings', 'tests/native', 'tests/fuzz'].flatMap((folder) =>
    fs
      .readdirSync(path.join(root, folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.[ch]pp$/.test(name))
      .map((name) => path.join(folder, name)),
  );
}
