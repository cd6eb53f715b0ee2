// The page for a wrong address, and a preview server that answers as static hosts do.
import fs from 'node:fs';
import path from 'node:path';
import type { Plugin } from 'vite';

// A host serves it at any depth, so it loads nothing, and cannot know the way to the site's root.
const NOT_FOUND = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>tomnn: Page not found</title>
<main>
<h1>Page not found</h1>
<p>There is no page at this address. Try <a href="./">the start of this section</a>, or <a href="../">the one above</a>.</p>
<p lang="zh-Hans">此地址没有页面。请尝试<a href="./">本部分的首页</a>或<a href="../">上一级</a>。</p>
</main>
</html>
`;

export const staticHost: Plugin = {
  name: 'static-host',
  generateBundle() {
    this.emitFile({ type: 'asset', fileName: '404.html', source: NOT_FOUND });
  },
  configurePreviewServer({ config, middlewares }) {
    const site = path.resolve(config.root, config.build.outDir);
    middlewares.use((request, response, next) => {
      const { pathname, search } = new URL(`http://localhost${request.url}`);
      const file = path.join(site, pathname);
      if (fs.existsSync(path.join(file, 'index.html')) && !pathname.endsWith('/')) {
        response.writeHead(301, { Location: `./${path.basename(pathname)}/${search}` }).end();
      } else if ([pathname.endsWith('/') ? `${file}index.html` : file, `${file}.html`].some(fs.existsSync)) {
        next();
      } else {
        response.writeHead(404, { 'Content-Type': 'text/html' }).end(NOT_FOUND);
      }
    });
  },
};
