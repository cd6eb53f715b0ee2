import { removeAbandonedResults } from 'tomnn';
import { TomnnApp } from './app.js';

customElements.define('tomnn-app', TomnnApp);
void removeAbandonedResults();

// Once the first screen is up, the service worker fetches the rest for use offline. Without one, the page works online.
window.addEventListener('load', () => navigator.serviceWorker?.register('sw.js').catch(() => {}));
