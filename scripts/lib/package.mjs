// Builds the npm package into dist/.
import fs from 'node:fs';
import path from 'node:path';
import { buildNative } from './native.mjs';
import { optionsTypes } from './options.mjs';
import { announce, npmBin, root, run } from './process.mjs';
import { rehearse } from './rehearsal.mjs';
import { reportsTypes } from './reports.mjs';
import { installNodeModules } from './toolchain.mjs';

const COMMONJS_BANNER = `'use strict';
const ownUrl = require('node:url').pathToFileURL(__filename).href;`;

/**
 * Commander loads this, and with it Node's sockets, for subcommands in other files. We have none.
 * @type {import('esbuild').Plugin}
 */
const withoutChildProcess = {
  name: 'without-child-process',
  setup(build) {
    build.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      /[\\/]commander[\\/]/.test(importer) ? { path, namespace: 'empty' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'empty' }, () => ({ contents: '' }));
  },
};

/**
 * @param {string} module The name of a module in build/wasm.
 * @param {string} folder
 */
async function bundle(module, folder) {
  const { build } = await import('esbuild');
  const core = path.resolve(root, process.env.TOMNN_CORE ?? 'build/wasm', module);
  fs.writeFileSync(path.join(root, 'wasm/src/options.generated.ts'), optionsTypes());
  fs.writeFileSync(path.join(root, 'wasm/src/reports.generated.ts'), reportsTypes());
  /** @type {import('esbuild').BuildOptions} */
  const common = {
    absWorkingDir: root,
    alias: { 'tomnn-core': `${core}.mjs` },
    bundle: true,
    format: 'esm',
    target: 'es2022',
    outdir: folder,
    logLevel: 'warning',
  };
  /** @type {import('esbuild').BuildOptions} */
  const commonJs = {
    ...common,
    platform: 'node',
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    define: { 'import.meta.url': 'ownUrl' },
    banner: { js: COMMONJS_BANNER },
  };
  await Promise.all([
    build({ ...common, entryPoints: { browser: 'wasm/src/browser/index.ts' } }),
    build({ ...common, entryPoints: { 'browser-worker': 'wasm/src/browser/worker.ts' } }),
    build({ ...common, platform: 'node', entryPoints: { node: 'wasm/src/node/index.ts' } }),
    build({ ...commonJs, entryPoints: { node: 'wasm/src/node/index.ts' } }),
    build({ ...common, platform: 'node', entryPoints: { 'node-worker': 'wasm/src/node/worker.ts' } }),
    // Parsing is a noticeable part of the command's start, and so is Node's loader of ES modules.
    build({
      ...commonJs,
      entryPoints: { command: 'wasm/src/cli/command.ts' },
      minify: true,
      plugins: [withoutChildProcess],
    }),
    build({
      ...common,
      platform: 'node',
      entryPoints: { cli: 'wasm/src/cli/main.ts' },
      banner: { js: '#!/usr/bin/env node' },
    }),
    build({ ...common, platform: 'node', entryPoints: { rehearsal: 'wasm/src/cli/rehearsal.ts' }, outdir: 'build' }),
  ]);
  fs.writeFileSync(path.join(folder, 'tomnn.wasm'), fs.readFileSync(`${core}.wasm`));
  fs.chmodSync(path.join(folder, 'cli.js'), 0o755);
  rehearse(path.join(root, 'build/rehearsal.js'), folder);
}

/** TypeScript takes a declaration's module system from the nearest package.json, so `require` needs a copy. */
function writeTypes() {
  const forImport = path.join(root, 'dist/types');
  const forRequire = path.join(root, 'dist/types-cjs');
  for (const folder of [forImport, forRequire]) fs.rmSync(folder, { recursive: true, force: true });
  run(npmBin('tsc'), ['-p', 'wasm']);
  fs.cpSync(forImport, forRequire, { recursive: true });
  fs.writeFileSync(path.join(forRequire, 'package.json'), '{ "type": "commonjs" }\n');
}

export async function buildPackage() {
  if (process.env.TOMNN_CORE) installNodeModules();
  else await buildNative('wasm');
  announce('Building the package');
  await bundle('tomnn', path.join(root, 'dist'));
  writeTypes();
}

/** The package with scalar kernels, for the benchmark. Returns its folder. */
export async function buildScalarPackage() {
  await buildNative('wasm', ['tomnn-scalar']);
  const folder = path.join(root, 'build/scalar');
  await bundle('tomnn-scalar', folder);
  return folder;
}
