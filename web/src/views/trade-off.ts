// Size against error on the samples: a chart, the same as a table, and the budget that picks a size.
import { html, nothing } from 'lit';
import { formatBytes } from '../../../wasm/src/wording.js';
import type { Model } from '../state/model.js';
import { PRESET_NAMES, PRESETS, type Preset, sizeOf } from '../state/presets.js';
import { smallestWithin } from '../state/trials.js';
import { t } from '../text/index.js';
import { diagnosticsView } from './diagnostics.js';
import { spinner } from './icons.js';
import { formatShare, section, table } from './parts.js';
import { type Point, scatterChart } from './scatter-chart.js';

const seriesOf = (preset: Preset) => PRESET_NAMES.indexOf(preset) + 1;
const nameOf = (preset: Preset) => t.settings.sizes[preset][0] ?? '';

function pointsOf(model: Model): (Point & { preset: Preset })[] {
  const chosen = sizeOf(model.options);
  return [...model.trials].flatMap(([preset, { value }]) => {
    if (value?.error === undefined) return [];
    const { bytes, error } = value;
    const choose = () => model.retry(PRESETS[preset]);
    return {
      preset,
      bytes,
      error,
      name: nameOf(preset),
      series: seriesOf(preset),
      isChosen: preset === chosen,
      choose,
    };
  });
}

function rowOf(model: Model, preset: Preset) {
  const trial = model.trials.get(preset);
  const isChosen = preset === sizeOf(model.options);
  const name = html`<button class="link series-${seriesOf(preset)}" aria-pressed=${isChosen} @click=${() => model.retry(PRESETS[preset])}>
    ${nameOf(preset)}
  </button>`;
  if (!trial?.value)
    return [name, nothing, trial?.state.is === 'running' ? html`<span class="row">${spinner}</span>` : '–'];
  const { bytes, error } = trial.value;
  return [name, formatBytes(bytes), error === undefined ? t.tradeOff.unknown : formatShare(error)];
}

function budgetView(model: Model, isMeasuring: boolean) {
  const { budget } = model.view;
  const enter = (event: Event) => {
    const input = event.target as HTMLInputElement;
    if (!input.reportValidity()) return;
    const entered = input.value === '' ? undefined : input.valueAsNumber / 100;
    model.show({ budget: entered });
    if (entered === undefined) return;
    const best = smallestWithin(pointsOf(model), entered);
    if (best) model.retry(PRESETS[best.preset]);
  };
  const best = budget === undefined ? undefined : smallestWithin(pointsOf(model), budget);
  const outcome = best ? t.tradeOff.picks(best.name) : t.tradeOff.picksNone;
  return html`<div class="row budget">
    <label class="row">${t.tradeOff.budget}
      <input type="number" min="0" step="any" ?disabled=${isMeasuring} @change=${enter}
        .value=${budget === undefined ? '' : String(Number((100 * budget).toPrecision(12)))}>
    </label>
    <small aria-live="polite">${budget === undefined || isMeasuring ? t.tradeOff.budgetHelp : outcome}</small>
  </div>`;
}

export function tradeOffView(model: Model) {
  if (!model.hasTrials) return nothing;
  const trials = [...model.trials.values()];
  const isMeasuring = trials.some(({ isBusy }) => isBusy);
  const toggle = () => {
    if (isMeasuring) for (const trial of trials) trial.cancel();
    else model.runTrials();
  };
  const action = html`<button class=${isMeasuring ? 'quiet' : ''} @click=${toggle}>
    ${isMeasuring ? t.tradeOff.stop : t.tradeOff.measure}
  </button>`;
  // The others mostly fail for the same reason.
  const failure = trials.find(({ state }) => state.is === 'failed')?.diagnostics ?? [];
  const rows = model.presets.map((preset) => rowOf(model, preset));
  return section(
    t.tradeOff.title,
    html`<small>${t.tradeOff.help}</small>
      <div class="trade-off">
        ${scatterChart(pointsOf(model), model.view.budget)}
        ${table('figures', [t.tradeOff.choice, t.result.size, t.check.error], rows)}
      </div>
      ${budgetView(model, isMeasuring)}
      ${model.isBlocked ? nothing : diagnosticsView(failure.map((it) => ({ ...it, severity: 'warning' })))}`,
    model.isBlocked || trials.every(({ value }) => value) ? nothing : action,
  );
}
