// The manual as a site. scripts/lib/site.mjs gathers the pages and runs the build.
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitepress';
import { BASE_MARK, baseInSearchIndex, relocatePage, relocateScripts } from './any-path.js';
import { plainMarkdown } from './markdown.js';
import { search } from './search.js';
import { sidebar } from './sidebar.js';
import { StrictPolicy } from './strict-policy.js';
import { labelledCells } from './tables.js';

const built = (path: string) => fileURLToPath(new URL(`../../../build/${path}`, import.meta.url));
const policy = new StrictPolicy();

export default defineConfig({
  title: 'tomnn',
  description: "Converts ONNX, TensorFlow, TFLite, Caffe and PyTorch models to MNN's format.",
  base: BASE_MARK,
  srcDir: built('manual'),
  outDir: built('web/docs'),
  cacheDir: built('manual-cache'),
  metaChunk: true,
  // Otherwise the switch of themes adds an inline style.
  appearance: { disableTransition: false },
  // A test follows the links, so that a wrong one does not keep the app from being built.
  ignoreDeadLinks: true,
  head: [
    ['link', { rel: 'icon', href: 'icon.svg' }],
    ['link', { rel: 'stylesheet', href: StrictPolicy.STYLES }],
    ['script', { type: 'module', src: '../playground/tomnn-playground.js' }],
  ],
  markdown: {
    theme: { light: 'github-light-high-contrast', dark: 'github-dark-high-contrast' },
    // Braces at the end of a line are text, as on a code host.
    attrs: { disable: true },
    config(markdown) {
      plainMarkdown(markdown);
      labelledCells(markdown);
      const render = markdown.render.bind(markdown);
      markdown.render = (text, environment) => policy.withoutInlineStyles(render(text, environment));
    },
  },
  themeConfig: {
    nav: [{ text: 'Open the converter', link: '../', target: '_self' }],
    sidebar: sidebar(built('manual')),
    outline: [2, 3],
    search: { provider: 'local', options: search },
  },
  // Images are copied as they are, and keep their relative paths.
  vue: { template: { transformAssetUrls: { tags: {} } } },
  vite: { logLevel: 'warn', plugins: [baseInSearchIndex] },
  transformHtml: (page) => relocatePage(policy.withoutInlineCode(page)),
  buildEnd({ outDir }) {
    policy.writeFiles(outDir);
    relocateScripts(outDir);
  },
});
