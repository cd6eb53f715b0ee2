// The check's part of the result.
import { html, nothing } from 'lit';
import type { CheckReport } from 'tomnn';
import type { Model } from '../state/model.js';
import { milderThan, PRESETS, sizeOf } from '../state/presets.js';
import { t } from '../text/index.js';
import { diagnosticsView } from './diagnostics.js';
import { icon, spinner } from './icons.js';
import { fold, formatShare, table } from './parts.js';

const TONES = { passed: 'good', failed: 'error', 'not-checked': 'warning' };
const MOST_INPUTS = 6;

function errorTable(heading: string, rows: { name: string; error: number | null }[]) {
  const cells = rows.map(({ name, error }) => [
    html`<code>${name}</code>`,
    error === null ? t.check.differs : formatShare(error),
  ]);
  return table('figures', [heading, t.check.error], cells);
}

/** A near tie, or the rounding of a quantised source, can move an output past the threshold though no layer is wrong. */
const passesByLayers = ({ verdict, threshold, outputs, language }: CheckReport) =>
  verdict === 'passed' && !language && outputs.some(({ error }) => error === null || error > threshold);

function inputsView({ inputs }: CheckReport) {
  return (['given', 'made-up'] as const).map((origin) => {
    const names = inputs.filter((input) => input.origin === origin).map(({ name }) => html`<code>${name}</code> `);
    const rest = names.length > MOST_INPUTS ? t.andMore(names.length - MOST_INPUTS) : nothing;
    return names.length > 0
      ? html`<p class="muted">${t.check.inputs[origin]} ${names.slice(0, MOST_INPUTS)} ${rest}</p>`
      : nothing;
  });
}

/** The layers that caused a failure are shown at once. */
function lossView(report: CheckReport, cause: 'compression' | 'approximation') {
  const loss = report[cause];
  if (!loss) return nothing;
  const layers = errorTable(t.result.layer, loss.layers);
  if (cause === report.cause) return html`<p>${t.check.layers[cause]}</p>${layers}`;
  const isAlone = cause === 'compression' && report.verdict === 'passed';
  return html`${isAlone ? html`<p>${t.check.compression(formatShare(loss.error))}</p>` : nothing}
    ${fold(t.check.layers[cause], layers)}`;
}

function languageFindingsView({ tokens, divergence, unchanged }: NonNullable<CheckReport['language']>) {
  const figure = divergence?.toPrecision(2) ?? '∞';
  const finding =
    unchanged === null
      ? t.language.embeddingMoved(tokens, figure)
      : t.language.diverges(tokens, figure, formatShare(unchanged));
  return html`<p>${finding}</p><p class="muted">${t.language.checkScope}</p>`;
}

function findingsView(report: CheckReport) {
  if (report.language) return languageFindingsView(report.language);
  const { against, threshold, outputs, divergence, cause, diagnostics } = report;
  const rule = passesByLayers(report) ? t.check.byLayers : t.check.limit;
  const comparison = html`<p>${t.check.against[against]} ${rule(formatShare(threshold))}</p>
    ${errorTable(t.check.output, outputs)}`;
  const firstDifference =
    divergence &&
    html`<p>${t.check.divergence} <code>${divergence.tensor}</code> (${divergence.op} ${divergence.node})</p>`;
  // A loss is told here in the page's own words, which name its controls and not the command's flags.
  const advice = cause && html`<p class="hint"><b>${t.diagnostics.hint}</b> ${t.check.advice[cause]}</p>`;
  return [
    outputs.length > 0 ? comparison : nothing,
    inputsView(report),
    firstDifference,
    advice,
    lossView(report, 'compression'),
    lossView(report, 'approximation'),
    diagnosticsView(diagnostics.filter(({ severity }) => !cause || severity !== 'error')),
  ];
}

/** One step towards the original, for a preset that lost too much. */
function milderPresetView(model: Model, { cause }: CheckReport) {
  const milder = cause === 'compression' ? milderThan(sizeOf(model.options)) : undefined;
  if (!milder) return nothing;
  const retry = () => {
    model.change(PRESETS[milder]);
    void model.convert();
  };
  return html`<button @click=${retry}>${t.check.tryInstead(t.settings.sizes[milder][0] ?? '')}</button>`;
}

function card(tone: string, mark: unknown, title: string, action: unknown, content: unknown) {
  return html`<section class="check stack ${tone}" aria-label=${t.check.title}>
    <div class="heading"><h2 class="row" aria-live="polite">${mark}${title}</h2>${action}</div>
    ${content}
  </section>`;
}

export function checkView(model: Model) {
  const { state, value: report, isBusy, diagnostics } = model.check;
  if (report && passesByLayers(report)) {
    return card('warning', icon('info'), t.check.passedWithLoss, nothing, findingsView(report));
  }
  if (report) {
    const mark = icon(report.verdict === 'passed' ? 'check' : 'alert');
    const title = report.cause ? t.check.failedBy[report.cause] : t.check[report.verdict];
    return card(TONES[report.verdict], mark, title, milderPresetView(model, report), findingsView(report));
  }
  const toggle = () => (isBusy ? model.check.cancel() : model.runCheck());
  const action = html`<button @click=${toggle}>${isBusy ? t.cancel : t.check.run}</button>`;
  if (!isBusy)
    return card('', nothing, t.check.title, action, [html`<p>${t.check.offer}</p>`, diagnosticsView(diagnostics)]);
  const progress = state.is === 'running' && state.progress?.stage === 'check' ? state.progress : undefined;
  const share = progress?.total ? progress.done / progress.total : 0;
  return card(
    '',
    spinner,
    t.check.running,
    action,
    html`<progress aria-label=${t.progress.label} .value=${share}></progress>`,
  );
}
