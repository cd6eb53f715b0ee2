// Builds <tomnn-playground> into build/web/playground, a folder that holds all it needs. The package must be built.
import fs from 'node:fs';
import path from 'node:path';
import { announce, root } from './process.mjs';
import { sampleFiles } from './sample.mjs';

/** @typedef {import('../../web/playground/examples.js').Example} Example */

/** @param {string} pass */
const casesFile = (pass) => path.join(root, 'tests/passes', `${pass}.txt`);

/**
 * Reads the cases of a file in tests/passes. tests/native/passes/text_cases_test.cpp describes their form.
 * @param {string} pass
 * @param {{name: string, default?: unknown}[]} declared The options.
 * @returns {Example[]}
 */
function examplesOf(pass, declared) {
  const file = fs.readFileSync(casesFile(pass), 'utf8');
  return file
    .split(/^== */m)
    .slice(1)
    .map((one) => {
      const [title = '', ...lines] = (one.split(/^--/m)[0] ?? '').trimEnd().split(/\r?\n/);
      /** @param {string} key */
      const wordsAfter = (key) => lines.flatMap((line) => (line.startsWith(key) ? line.split(/\s+/).slice(1) : []));
      const settings = wordsAfter('with:').map((word) => {
        const [name, value] = word.split('=');
        const usual = declared.find((option) => option.name === name)?.default;
        return [name, value === undefined ? !usual : typeof usual === 'number' ? Number(value) : value];
      });
      return {
        title,
        after: wordsAfter('after:'),
        options: Object.fromEntries(settings),
        text: lines.filter((line) => !/^(after|with):/.test(line)).join('\n'),
      };
    });
}

/** @returns {Promise<import('../../web/playground/examples.js').PassExamples[]>} */
async function passExamples() {
  const declared = JSON.parse(fs.readFileSync(path.join(root, 'schema/options.json'), 'utf8'));
  const { listPasses } = await import('tomnn');
  return (await listPasses())
    .filter(({ name }) => fs.existsSync(casesFile(name)))
    .map(({ name, stage, summary }) => ({ name, stage, summary, examples: examplesOf(name, declared) }));
}

export async function buildPlayground() {
  announce('Building the playground');
  const outDir = path.join(root, 'build/web/playground');
  const { build } = await import('vite');
  await build({
    configFile: false,
    root: path.join(root, 'web'),
    base: './',
    logLevel: 'warn',
    publicDir: false,
    worker: { format: 'es' },
    build: {
      outDir,
      emptyOutDir: true,
      // Scripts lie beside the samples, so that each finds them from its own address.
      assetsDir: '',
      assetsInlineLimit: 0,
      // It would add links to the host's page.
      modulePreload: false,
      rollupOptions: {
        input: {
          'tomnn-playground': path.join(root, 'web/playground/index.ts'),
          'tomnn-graph': path.join(root, 'web/src/graph/index.ts'),
        },
        output: { entryFileNames: '[name].js' },
      },
    },
  });
  fs.mkdirSync(path.join(outDir, 'samples'));
  for (const [name, content] of Object.entries(await sampleFiles())) {
    fs.writeFileSync(path.join(outDir, 'samples', name), content);
  }
  fs.writeFileSync(path.join(outDir, 'examples.json'), JSON.stringify(await passExamples()));
}
