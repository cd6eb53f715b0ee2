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
const LABEL_HEIGHT = 14;
const LETTER_WIDTH = 7;

/** By its centre. */
interface Spot {
  x: number;
  y: number;
  width: number;
}

/** The nearest place above or below a point where its label covers nothing. */
function freeSpot({ x, y, width }: Spot, taken: Spot[]): Spot {
  const at = (rows: number) => ({ x: Math.min(x, WIDTH - width / 2), y: y + rows * (LABEL_HEIGHT + 1), width });
  const covers = (a: Spot, b: Spot) =>
    Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < LABEL_HEIGHT;
  const isFree = (spot: Spot) =>
    spot.y > LABEL_HEIGHT / 2 && spot.y < PLOT.bottom && !taken.some((other) => covers(spot, other));
  return [-1, 1, -2, 2, -3, 3, -4, 4].map(at).find(isFree) ?? at(-1);
}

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
  const taken: Spot[] = points.map(({ bytes, error }) => ({ x: xOf(bytes), y: yOf(error), width: LABEL_HEIGHT }));
  const dot = ({ name, bytes, error, series, isChosen, choose }: Point) => {
    const [x, y] = [xOf(bytes), yOf(error)];
    const label = freeSpot({ x, y, width: name.length * LETTER_WIDTH }, taken);
    taken.push(label);
    return svg`<g class="point series-${series} ${isChosen ? 'chosen' : ''}" @click=${choose}>
      <circle cx=${x} cy=${y} r=${isChosen ? 7 : 5.5} />
      <text x=${label.x} y=${label.y + 4} text-anchor="middle">${name}</text>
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
