// Where a result's bytes are: one bar, and its legend.
import { html } from 'lit';
import type { Report } from 'tomnn';
import { formatBytes, totalOps as sum } from '../../../wasm/src/wording.js';
import { t } from '../text/index.js';
import { byCount, formatShare } from './parts.js';

const MOST_OPS = 4;

export function bytesChart({ bytesByOp, modelBytes, weightBytes }: Report) {
  const total = modelBytes + weightBytes;
  const ops = byCount(bytesByOp);
  const parts = [
    ...ops.slice(0, MOST_OPS).map(([name, bytes], index) => ({ name, bytes, series: index + 1 })),
    { name: t.result.otherOps, bytes: sum(Object.fromEntries(ops.slice(MOST_OPS))), series: 5 },
    { name: t.result.structure, bytes: total - sum(bytesByOp), series: 6 },
  ].filter(({ bytes }) => bytes > 0);
  // As a property, since a strict policy forbids the style attribute.
  const slices = parts.map(
    ({ bytes, series }) => html`<i class="series-${series}" .style=${`flex-grow: ${bytes}`}></i>`,
  );
  const legend = parts.map(
    ({ name, bytes, series }) => html`<li class="series-${series}">
      <span>${name}</span> <b>${formatBytes(bytes)}</b> <small>${formatShare(bytes / total)}</small>
    </li>`,
  );
  return html`<div class="bar" aria-hidden="true">${slices}</div><ul class="legend">${legend}</ul>`;
}
