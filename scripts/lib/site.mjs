// Builds the playground and the manual beside the app in build/web.
import fs from 'node:fs';
import path from 'node:path';
import { buildPlayground } from './playground.mjs';
import { announce, root } from './process.mjs';

/**
 * On the site the README is the first of the manual's pages, and the project's other files are not there to link to.
 * @param {string} file From the root.
 */
function withSiteLinks(file) {
  const text = fs.readFileSync(path.join(root, file), 'utf8');
  return text.replace(
    /(!?)\[([^\]\n]*)\]\((?![a-z]+:|#)([^)#\s]+)(#[^)]*)?\)/g,
    (link, mark, label, target, anchor = '') => {
      const linked = path.posix.join(path.posix.dirname(file), target);
      if (!fs.existsSync(path.join(root, linked))) return link;
      if (linked === 'README.md') return `[${label}](./index.md${anchor})`;
      return linked.startsWith('docs/') ? `${mark}[${label}](./${linked.slice('docs/'.length)}${anchor})` : label;
    },
  );
}

async function buildManual() {
  announce('Building the manual');
  // web/site/.vitepress/config.ts reads the pages from here.
  const pages = path.join(root, 'build/manual');
  fs.rmSync(pages, { recursive: true, force: true });
  const docs = path.join(root, 'docs');
  fs.cpSync(docs, path.join(pages, 'public'), { recursive: true, filter: (file) => !file.endsWith('.md') });
  for (const name of fs.readdirSync(docs).filter((name) => name.endsWith('.md'))) {
    fs.writeFileSync(path.join(pages, name), withSiteLinks(`docs/${name}`));
  }
  fs.writeFileSync(path.join(pages, 'index.md'), withSiteLinks('README.md'));
  fs.cpSync(path.join(root, 'web/icon.svg'), path.join(pages, 'public/icon.svg'));
  const { build } = await import('vitepress');
  await build(path.join(root, 'web/site'));
}

/** After buildWeb, which empties the folder. */
export async function buildSite() {
  await buildPlayground();
  await buildManual();
}
