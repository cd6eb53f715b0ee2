import { defineConfig } from 'vite';

export default defineConfig({
  // Relative, so that any static host can serve the app from any path.
  base: './',
  publicDir: '../build/samples',
  worker: { format: 'es' },
  build: { outDir: '../build/web', emptyOutDir: true, assetsInlineLimit: 0 },
});
