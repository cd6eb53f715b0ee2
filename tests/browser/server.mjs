// A plain static host with a strict policy: the app under /app/, and the package under /package/ for a bare page.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { root } from '../../scripts/lib/process.mjs';

const FOLDERS = { app: path.join(root, 'build/web'), package: path.join(root, 'dist') };
const TYPES = {
  '.css': 'text/css',
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};
const BARE_PAGE = '<!doctype html><title>Bare page</title><input type="file" multiple>';

function respond(folders, request, response) {
  const { pathname } = new URL(request.url, 'http://localhost');
  response.setHeader('Content-Security-Policy', "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'");
  if (pathname === '/') return response.setHeader('Content-Type', TYPES['.html']).end(BARE_PAGE);
  const [, mount, ...rest] = pathname.split('/');
  const file = folders[mount] && path.join(folders[mount], rest.join('/').replace(/(^|\/)$/, '$1index.html'));
  if (!file || !fs.existsSync(file)) return response.writeHead(404).end('Not found');
  response
    .setHeader('Content-Type', TYPES[path.extname(file)] ?? 'application/octet-stream')
    .end(fs.readFileSync(file));
}

/** `app` is the folder with the site. */
export async function startServer(app = FOLDERS.app) {
  const server = http.createServer((...exchange) => respond({ ...FOLDERS, app }, ...exchange)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { origin: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
