// Builds everything that the web app needs, and serves it on this machine. PORT chooses the port.
import { buildPackage } from './lib/package.mjs';
import { main } from './lib/process.mjs';
import { buildWeb, viteConfig } from './lib/web.mjs';

await main(async () => {
  await buildPackage();
  await buildWeb();
  const { preview } = await import('vite');
  const server = await preview({ ...viteConfig, preview: { port: Number(process.env.PORT ?? 4173) } });
  console.log(`\ntomnn is ready at ${server.resolvedUrls?.local[0]} (Ctrl+C stops it)`);
});
