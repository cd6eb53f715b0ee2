// The page's language.
import { en } from './en.js';
import { zh } from './zh.js';

export type Text = typeof en;
export type Language = 'en' | 'zh';

const STORAGE_KEY = 'tomnn-language';

function preferredLanguage(): Language {
  try {
    const chosen = localStorage.getItem(STORAGE_KEY);
    if (chosen === 'en' || chosen === 'zh') return chosen;
  } catch {
    // The browser is set to store nothing.
  }
  return navigator.language.startsWith('zh') ? 'zh' : 'en';
}

export let language: Language;
/** The words of the current language. */
export let t: Text;

function use(chosen: Language): void {
  language = chosen;
  t = { en, zh }[chosen];
  document.documentElement.lang = t.tag;
  document.title = `tomnn: ${t.landing.title}`;
}

export function chooseLanguage(chosen: Language): void {
  use(chosen);
  try {
    localStorage.setItem(STORAGE_KEY, chosen);
  } catch {
    // The choice then lasts for this visit.
  }
}

use(preferredLanguage());
