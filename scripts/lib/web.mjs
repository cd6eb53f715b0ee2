// Builds the web app, with the playground and the manual beside it, into build/web, from the package in dist/.
import fs from 'node:fs';
import path from 'node:path';
import { announce, root } from './process.mjs';
import { sampleFiles } from './sample.mjs';
import { buildSite } from './site.mjs';

export const viteConfig = { root: path.join(root, 'web') };

export async function buildWeb() {
  announce('Building the web app');
  const samples = path.join(root, 'build/public/samples');
  fs.rmSync(samples, { recursive: true, force: true });
  fs.mkdirSync(samples, { recursive: true });
  for (const [name, content] of Object.entries(await sampleFiles()))
    fs.writeFileSync(path.join(samples, name), content);
  const { build } = await import('vite');
  await build({ ...viteConfig, logLevel: 'warn' });
  await buildSite();
}
