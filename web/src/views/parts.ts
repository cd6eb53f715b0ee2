// Pieces that several views use. Names from a model only ever fill text positions.
import { html, nothing, type TemplateResult } from 'lit';
import { live } from 'lit/directives/live.js';
import type { Download } from '../state/download.js';
import { t } from '../text/index.js';
import { icon, spinner } from './icons.js';

const FORMAT_NAMES: Record<string, string> = {
  TF: 'TensorFlow',
  TENSORFLOW: 'TensorFlow',
  TFLITE: 'TFLite',
  CAFFE: 'Caffe',
  TORCH: 'PyTorch',
  HF: 'Hugging Face',
};

export const formatName = (format: string) => FORMAT_NAMES[format] ?? format;
export const formatCount = (count: number) => count.toLocaleString('en');
export const byCount = (counts: Record<string, number>) => Object.entries(counts).sort(([, a], [, b]) => b - a);

export function formatShare(share: number): string {
  if (share === Infinity) return '∞';
  if (share > 0 && share < 1e-6) return '< 0.0001%';
  return `${(share * 100).toLocaleString('en', { maximumSignificantDigits: 2 })}%`;
}

export const textOf = (event: Event) => (event.target as HTMLInputElement).value;

export function section(title: string, content: unknown, action: unknown = nothing) {
  return html`<section class="stack" aria-label=${title}><div class="heading"><h2>${title}</h2>${action}</div>${content}</section>`;
}

export function fold(title: unknown, content: unknown) {
  return html`<details class="fold"><summary>${title}</summary><div class="stack">${content}</div></details>`;
}

/** In a `figures` table, all columns but the first hold numbers. */
export function table(kind: 'figures' | 'tensors' | 'answers', headings: string[], rows: unknown[][]) {
  return html`<table class=${kind}>
    <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
  </table>`;
}

export function opCounts(counts: Record<string, number>) {
  const chip = ([op, count]: [string, number]) => html`<li>${op} <b>${formatCount(count)}</b></li>`;
  return html`<ul class="chips">${byCount(counts).map(chip)}</ul>`;
}

export function segmented<Key extends string>(
  label: string,
  choices: Record<Key, string>,
  chosen: Key,
  choose: (key: Key) => void,
) {
  const choice = (key: Key) => html`<label>
    <input type="radio" name=${label} .checked=${live(key === chosen)} @change=${() => choose(key)}>${choices[key]}
  </label>`;
  return html`<div class="segmented" role="radiogroup" aria-label=${label}>
    ${(Object.keys(choices) as Key[]).map(choice)}
  </div>`;
}

export const placeholder = (content: unknown) => html`<div class="placeholder">${content}</div>`;
export const loading = (text: string) => placeholder(html`<p class="row">${spinner}${text}</p>`);

export function downloadLink(download: Download, kind: string, label = t.download(download.name)) {
  const start = () => {
    download.wasStarted = true;
  };
  return html`<a class="button ${kind}" href=${download.url} download=${download.name}
    aria-label=${t.download(download.name)} @click=${start} @contextmenu=${start}>
    ${icon('download')}<span>${label}</span>
  </a>`;
}

export function copyButton(text: string): TemplateResult {
  const copy = async (event: Event) => {
    const outcome = (event.currentTarget as HTMLElement).previousElementSibling as HTMLElement;
    try {
      await navigator.clipboard.writeText(text);
      outcome.textContent = t.copied;
    } catch {
      // A page on plain HTTP has no clipboard.
      outcome.textContent = t.copyFailed;
    }
    setTimeout(() => outcome.replaceChildren(), 2500);
  };
  return html`<span class="row copy">
    <small aria-live="polite"></small>
    <button class="quiet" @click=${copy}>${icon('copy')}${t.copy}</button>
  </span>`;
}

export function tile(name: string, value: string, detail: unknown) {
  return html`<div><dt>${name}</dt><dd><b>${value}</b> <small>${detail}</small></dd></div>`;
}
