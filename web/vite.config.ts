import { defineConfig } from 'vite';
import { VitePWA } from 'vite-plugin-pwa';
import { staticHost } from './static-host.js';

export default defineConfig({
  // Relative, so that any static host can serve the app from any path.
  base: './',
  appType: 'mpa',
  publicDir: '../build/public',
  worker: { format: 'es' },
  build: {
    outDir: '../build/web',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    // Older than the converter needs, so that such a browser can be told so.
    target: ['chrome90', 'firefox90', 'safari15'],
  },
  plugins: [
    staticHost,
    VitePWA({
      injectRegister: false,
      manifest: false,
      workbox: {
        // The service worker answers for these files alone, and so leaves the manual and the playground be.
        globPatterns: ['index.html', 'assets/*', 'samples/*'],
        navigateFallback: null,
        ignoreURLParametersMatching: [/./],
        maximumFileSizeToCacheInBytes: 16e6,
        // A new version waits until the old one's tabs are closed, since they may still load their own files.
        skipWaiting: false,
        clientsClaim: true,
        inlineWorkboxRuntime: true,
      },
    }),
  ],
});
