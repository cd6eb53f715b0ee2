// The installed package, with no configuration, in each way that a page can use it.
import fs from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from '@playwright/test';
import * as vite from 'vite';
import webpack from 'webpack';
import { installedFromTarball } from '../package/consumer.mjs';
import { sampleModel } from '../package/models.mjs';
import { digestsInNode, sha256 } from './support.mjs';

const program = (specifier) => `
import { convert } from '${specifier}';
window.convertBytes = async (bytes) => {
  const { model } = await convert(Uint8Array.from(bytes));
  return Array.from(new Uint8Array(await model.arrayBuffer()));
};`;
const pageWith = (script) => `<!doctype html><title>Consumer</title><script type="module" src="${script}"></script>`;

const cleanUps = [];
let project;

test.beforeAll(() => {
  project = installedFromTarball({ after: (cleanUp) => cleanUps.push(cleanUp) });
  project.add({ 'index.html': pageWith('./src/index.js'), 'src/index.js': program('tomnn') });
});
test.afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

const quietly = (settings) => ({ root: project.dir, configFile: false, logLevel: 'error', ...settings });
const ANY_PORT = { host: '127.0.0.1', port: 0 };
const serveAsItIs = (folder) => vite.preview(quietly({ build: { outDir: folder }, preview: ANY_PORT }));

const SETTINGS = {
  async "Vite's build"() {
    await vite.build(quietly({ build: { outDir: 'vite' } }));
    return serveAsItIs('vite');
  },
  async "Vite's development server"() {
    return (await vite.createServer(quietly({ server: ANY_PORT }))).listen();
  },
  async webpack() {
    const stats = await promisify(webpack)({
      mode: 'production',
      context: project.dir,
      output: { path: project.at('webpack') },
    });
    expect(stats.toJson().errors).toEqual([]);
    project.add({ 'webpack/index.html': '<!doctype html><title>Consumer</title><script src="main.js"></script>' });
    return serveAsItIs('webpack');
  },
  'a plain module script'() {
    fs.cpSync(project.at('node_modules/tomnn/dist'), project.at('plain/tomnn'), { recursive: true });
    project.add({ 'plain/index.html': pageWith('./use.js'), 'plain/use.js': program('./tomnn/browser.js') });
    return serveAsItIs('plain');
  },
};

for (const [name, start] of Object.entries(SETTINGS)) {
  test(`the installed package converts a model through ${name}`, async ({ page }) => {
    const server = await start();
    try {
      await page.goto(server.resolvedUrls.local[0]);
      await page.waitForFunction(() => window.convertBytes);
      const converted = await page.evaluate((bytes) => convertBytes(bytes), Array.from(sampleModel()));
      expect([sha256(Uint8Array.from(converted))]).toEqual(await digestsInNode(sampleModel()));
    } finally {
      await server.close();
    }
  });
}
