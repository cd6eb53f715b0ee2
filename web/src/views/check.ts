// The check's part of the result.
import { html, nothing } from 'lit';
import type { CheckReport } from 'tomnn';
import type { Model } from '../state/model.js';
import { t } from '../text/index.js';
import { diagnosticsView } from './diagnostics.js';
import { icon, spinner } from './icons.js';
import { fold, formatShare, table } from './parts.js';

const TONES = { passed: 'good', failed: 'error', 'not-checked': 'warning' };

function errorTable(heading: string, rows: { name: string; error: number | null }[]) {
  const cells = rows.map(({ name, error }) => [
    html`<code>${name}</code>`,
    error === null ? t.check.differs : formatShare(error),
  ]);
  return table('figures', [heading, t.check.error], cells);
}

/** Compression or a near tie can move an output past the threshold though no layer is wrong. */
const passesByLayers = ({ verdict, threshold, outputs }: CheckReport) =>
  verdict === 'passed' && outputs.some(({ error }) => error === null || error > threshold);

function findingsView(report: CheckReport) {
  const { against, threshold, outputs, divergence, compression, diagnostics } = report;
  const rule = passesByLayers(report) ? t.check.byLayers : t.check.limit;
  const comparison = html`<p>${t.check.against[against]} ${rule(formatShare(threshold))}</p>
    ${errorTable(t.check.output, outputs)}`;
  const firstDifference =
    divergence &&
    html`<p>${t.check.divergence} <code>${divergence.tensor}</code> (${divergence.op} ${divergence.node})</p>`;
  const isLossTold = diagnostics.some(({ code }) => code === 'compressed');
  const loss =
    compression &&
    html`${isLossTold ? nothing : html`<p>${t.check.compression(formatShare(compression.error))}</p>`}
      ${compression.layers.length > 0 ? fold(t.check.layers, errorTable(t.result.layer, compression.layers)) : nothing}`;
  return [outputs.length > 0 ? comparison : nothing, firstDifference, loss, diagnosticsView(diagnostics)];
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
    return card(TONES[report.verdict], mark, t.check[report.verdict], nothing, findingsView(report));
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
