// The check's part of the result.
import { html, nothing } from 'lit';
import type { CheckReport, Report } from 'tomnn';
import type { Model } from '../state/model.js';
import { MILDER, PRESETS, sizeOf } from '../state/presets.js';
import { TARGETS, targetOf } from '../state/targets.js';
import { type Damage, damageOf, TONES, worstError } from '../state/verdict.js';
import { t } from '../text/index.js';
import { diagnosticsView } from './diagnostics.js';
import { icon, spinner } from './icons.js';
import { fold, formatShare, table } from './parts.js';

const MOST_INPUTS = 6;

function errorTable(heading: string, rows: { name: string; error: number | null }[]) {
  const cells = rows.map(({ name, error }) => [
    html`<code>${name}</code>`,
    error === null ? t.check.differs : formatShare(error),
  ]);
  return table('figures', [heading, t.check.error], cells);
}

const hasMadeUpInputs = ({ inputs }: CheckReport) => inputs.some(({ origin }) => origin === 'made-up');

function inputsView({ inputs }: CheckReport) {
  return (['given', 'made-up'] as const).map((origin) => {
    const names = inputs.filter((input) => input.origin === origin).map(({ name }) => html`<code>${name}</code> `);
    const rest = names.length > MOST_INPUTS ? t.andMore(names.length - MOST_INPUTS) : nothing;
    return names.length > 0
      ? html`<p class="muted">${t.check.inputs[origin]} ${names.slice(0, MOST_INPUTS)} ${rest}</p>`
      : nothing;
  });
}

/** The layers that caused a failure are shown at once, unless they would push the chart out of sight. */
function lossView(model: Model, report: CheckReport, cause: 'compression' | 'approximation') {
  const loss = report[cause];
  if (!loss) return nothing;
  const layers = errorTable(t.result.layer, loss.layers);
  if (cause === report.cause && !model.hasTrials) return html`<p>${t.check.layers[cause]}</p>${layers}`;
  const isAlone = cause === 'compression' && report.verdict === 'passed' && hasMadeUpInputs(report);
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

/** What the check's run does not show of the target. */
function cautionsFor(model: Model, { repair, calibration }: Report): string[] {
  if (targetOf(model.options) !== 'phoneGpu') return [];
  return [
    ...(repair?.float32.length ? [t.check.gpuKeepsNoFloat32(repair.float32.length)] : []),
    ...(calibration?.int8Share ? [t.check.gpuHasNoInt8] : []),
  ];
}

function adviceView(model: Model, report: CheckReport, damage: Damage) {
  const { cause } = report;
  if (!cause) return nothing;
  return html`<p class="hint"><b>${t.diagnostics.hint}</b> ${t.check.advice[cause]}
    ${hasMadeUpInputs(report) && model.samples.length === 0 ? t.check.giveSamples : nothing}
    ${damage === 'slight' ? t.check.mayDo : nothing}</p>`;
}

function findingsView(model: Model, report: CheckReport, damage: Damage) {
  if (report.language) return languageFindingsView(report.language);
  const { against, threshold, outputs, divergence, cause, diagnostics } = report;
  const rule = damage === 'drifted' ? t.check.byLayers : t.check.limit;
  const isOnSamples = model.samples.length > 0 && !model.options.checkInputs && !model.options.testdir;
  const comparison = html`<p>${t.check.against[against]} ${t.check.ranAs[targetOf(model.options)]}
      ${rule(formatShare(threshold))}</p>
    ${errorTable(t.check.output, outputs)}`;
  const firstDifference =
    divergence &&
    html`<p>${t.check.divergence} <code>${divergence.tensor}</code> (${divergence.op} ${divergence.node})</p>`;
  return [
    adviceView(model, report, damage),
    outputs.length > 0 ? comparison : nothing,
    isOnSamples ? html`<p class="muted">${t.check.onSamples}</p>` : inputsView(report),
    firstDifference,
    lossView(model, report, 'compression'),
    lossView(model, report, 'approximation'),
    // A loss is told above, in the page's own words.
    diagnosticsView(diagnostics.filter(({ severity }) => !cause || severity !== 'error')),
  ];
}

const overflowsInHalves = ({ diagnostics }: CheckReport) => diagnostics.some(({ code }) => code === 'half-overflow');

/** The next thing to try, where one click does it. */
function remedyView(model: Model, report: CheckReport) {
  const milder = report.cause === 'compression' ? MILDER[sizeOf(model.options)] : undefined;
  if (milder) {
    const name = t.settings.sizes[milder][0] ?? '';
    return html`<button @click=${() => model.retry(PRESETS[milder])}>${t.check.tryInstead(name)}</button>`;
  }
  if (!overflowsInHalves(report) || targetOf(model.options) !== 'server') return nothing;
  return html`<button @click=${() => model.retry(TARGETS.phoneCpu)}>${t.check.repair}</button>`;
}

function titleOf(report: CheckReport, damage: Damage): string {
  const { cause, language } = report;
  const title = t.check.damage[damage];
  return cause && !language ? t.check.changedBy(title, t.check.causes[cause], formatShare(worstError(report))) : title;
}

function verdictView(model: Model, report: CheckReport, conversion: Report) {
  const damage = damageOf(report);
  const cautions = cautionsFor(model, conversion);
  const tone = damage === 'none' && cautions.length > 0 ? 'warning' : TONES[damage];
  const mark = icon(tone === 'good' ? 'check' : tone === 'warning' ? 'info' : 'alert');
  const target = t.check.forTarget[targetOf(model.options)];
  return card(`${tone} ${damage}`, mark, titleOf(report, damage), remedyView(model, report), [
    model.source.isLanguageModel ? nothing : html`<p><b>${target}</b> ${cautions.join(' ')}</p>`,
    findingsView(model, report, damage),
  ]);
}

function card(tone: string, mark: unknown, title: string, action: unknown, content: unknown) {
  return html`<section class="check stack ${tone}" aria-label=${t.check.title}>
    <div class="heading"><h2 class="row" aria-live="polite">${mark}${title}</h2>${action}</div>
    ${content}
  </section>`;
}

export function checkView(model: Model, conversion: Report) {
  const { state, value: report, isBusy, diagnostics } = model.check;
  if (report) return verdictView(model, report, conversion);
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
