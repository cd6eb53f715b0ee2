// VitePress wants to know at build time where the site will be served. So it is given a mark, which then becomes a
// relative path in the pages, all of which lie in one folder, and a path found at run time in the scripts.
import fs from 'node:fs';
import path from 'node:path';

export const BASE_MARK = '/__base__/';

export const relocatePage = (page: string) => page.replaceAll(`="${BASE_MARK}`, '="./');

/** The index has the mark inside one long string. This gives it a string of its own, for relocateScripts to find. */
export const baseInSearchIndex = {
  name: 'base-in-search-index',
  transform(code: string, id: string) {
    if (!id.endsWith('@localSearchIndexroot')) return undefined;
    return `${code}.replace(${new RegExp(BASE_MARK, 'g')}, () => ${JSON.stringify(BASE_MARK)})`;
  },
};

export function relocateScripts(site: string) {
  // It would be served at any depth, where no relative path is right.
  fs.rmSync(path.join(site, '404.html'));
  for (const name of fs.readdirSync(site, { recursive: true, encoding: 'utf8' })) {
    if (!name.endsWith('.js')) continue;
    const file = path.join(site, name);
    const base = `new URL("${path.relative(path.dirname(file), site).replaceAll(path.sep, '/')}/",import.meta.url).pathname`;
    const code = fs.readFileSync(file, 'utf8').replaceAll(JSON.stringify(BASE_MARK), `(${base})`);
    fs.writeFileSync(
      file,
      path.basename(name).startsWith('metadata.') ? `${code}\nwindow.__VP_SITE_DATA__.base=${base};` : code,
    );
  }
}
