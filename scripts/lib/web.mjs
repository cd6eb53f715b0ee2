// Builds the web app into build/web, from the package in dist/.
import fs from 'node:fs';
import path from 'node:path';
import { announce, root } from './process.mjs';
import { sampleModel } from './sample.mjs';

export const viteConfig = { root: path.join(root, 'web') };

export async function buildWeb() {
  announce('Building the web app');
  fs.mkdirSync(path.join(root, 'build/samples'), { recursive: true });
  fs.writeFileSync(path.join(root, 'build/samples/sample-classifier.onnx'), sampleModel());
  const { build } = await import('vite');
  await build({ ...viteConfig, logLevel: 'warn' });
}
