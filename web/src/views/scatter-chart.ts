// Results as points: size across, and error up on a logarithmic scale. A table beside it has the same figures.
import { html, nothing, svg } from 'lit';
import { formatBytes } from '../../../wasm/src/wording.js';
import { t } from '../text/index.js';
import { formatShare } from './parts.js';

export interface Point {
  name: string;
  bytes: number;
  error: number;
  series: number;
  isChosen: boolean;
  choose(): void;
}

const [WIDTH, HEIGHT] = [400, 220];
const PLOT = { left: 56, right: WIDTH - 12, top: 14, bottom: HEIGHT - 28 };
// Powers of ten. An error outside them lies on the edge.
const [LOWEST, HIGHEST] = [-4, 0];
const LABEL_HEIGHT = 13;
const LABEL_WIDTH = 70;

function yOf(error: number): number {
  const power = Math.min(HIGHEST, Math.max(LOWEST, Math.log10(error)));
  return PLOT.bottom - ((power - LOWEST) / (HIGHEST - LOWEST)) * (PLOT.bottom - PLOT.top);
}

function gridLine(power: number) {
  const y = yOf(10 ** power);
  const edge = power === LOWEST ? '≤' : power === HIGHEST ? '≥' : '';
  return svg`<line x1=${PLOT.left} x2=${PLOT.right} y1=${y} y2=${y} />
    <text x=${PLOT.left - 6} y=${y + 4} text-anchor="end">${edge}${formatShare(10 ** power)}</text>`;
}

export function scatterChart(points: Point[], budget: number | undefined) {
  const most = Math.max(1, ...points.map(({ bytes }) => bytes));
  const xOf = (bytes: number) => PLOT.left + (bytes / most) * (PLOT.right - PLOT.left - 12);
  const labels: { x: number; y: number }[] = [];
  const dot = ({ name, bytes, error, series, isChosen, choose }: Point) => {
    const [x, y] = [xOf(bytes), yOf(error)];
    const isAtEnd = x > PLOT.right - LABEL_WIDTH;
    const label = { x, y: y - 5 };
    const covers = (other: typeof label) =>
      Math.abs(other.x - x) < LABEL_WIDTH && Math.abs(other.y - label.y) < LABEL_HEIGHT;
    while (labels.some(covers)) label.y += y > HEIGHT / 2 ? -LABEL_HEIGHT : LABEL_HEIGHT;
    labels.push(label);
    return svg`<g class="point series-${series} ${isChosen ? 'chosen' : ''}" @click=${choose}>
      <circle cx=${x} cy=${y} r=${isChosen ? 7 : 5.5} />
      <text x=${x + (isAtEnd ? -10 : 10)} y=${label.y} text-anchor=${isAtEnd ? 'end' : 'start'}>${name}</text>
    </g>`;
  };
  const tick = (share: number) =>
    svg`<text x=${xOf(share * most)} y=${HEIGHT - 6} text-anchor=${share === 1 ? 'end' : 'middle'}>
      ${formatBytes(Math.round(share * most))}
    </text>`;
  const limit = (y: number) => svg`<line class="limit" x1=${PLOT.left} x2=${PLOT.right} y1=${y} y2=${y} />`;
  const powers = Array.from({ length: HIGHEST - LOWEST + 1 }, (_, index) => LOWEST + index);
  return html`<svg class="scatter" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label=${t.tradeOff.chart}>
    ${powers.map(gridLine)} ${points.length > 0 ? [0, 0.5, 1].map(tick) : nothing}
    ${budget === undefined ? nothing : limit(yOf(budget))}
    ${points.toSorted((a, b) => b.error - a.error).map(dot)}
  </svg>`;
}
