// The Result tab: what the conversion made of the model.
import { html, nothing } from 'lit';
import type { Report } from 'tomnn';
import { formatBytes, resultBytes, runsOnStockRuntime, totalOps } from '../../../wasm/src/wording.js';
import { LONGEST_TEXT, type Model } from '../state/model.js';
import { t } from '../text/index.js';
import { answersView } from './answers.js';
import { bytesChart } from './bytes-chart.js';
import { checkView } from './check.js';
import { diagnosticsView } from './diagnostics.js';
import { phoneStepsView } from './language.js';
import { fold, formatCount, formatShare, opCounts, placeholder, section, table, tile } from './parts.js';
import { tradeOffView } from './trade-off.js';

type Wording = (figure: number) => string;

function changeTile(name: string, before: number, after: number, format: Wording, down: Wording, up: Wording) {
  const percent = before > 0 ? Math.trunc((100 * (after - before)) / before) : 0;
  const change = percent < 0 ? html` · <em>${down(-percent)}</em>` : percent > 0 ? ` · ${up(percent)}` : nothing;
  return tile(name, format(after), html`${t.result.from(format(before))}${change}`);
}

function tilesView(report: Report) {
  const { size, ops, smaller, larger, fewer, more, runtime, orLater, moduleApi, eitherApi } = t.result;
  const api = report.language ? t.language.engine : report.needsModuleApi ? moduleApi : eitherApi;
  return html`<dl class="tiles">
    ${changeTile(size, report.sourceBytes, resultBytes(report), formatBytes, smaller, larger)}
    ${changeTile(ops, totalOps(report.sourceOps), totalOps(report.ops), formatCount, fewer, more)}
    ${runsOnStockRuntime(report) ? tile(runtime, orLater(report.oldestRuntime), api) : ''}
  </dl>`;
}

function notesView(model: Model, { diagnostics, cpuFallbacks }: Report) {
  const fallbacks = Object.entries({
    OpenCL: cpuFallbacks.opencl,
    Vulkan: cpuFallbacks.vulkan,
    Metal: cpuFallbacks.metal,
  })
    .filter(([, ops]) => ops.length > 0)
    .map(([backend, ops]) => html`<p class="muted">${t.result.fallbacks(backend)} ${ops.join(', ')}</p>`);
  if (diagnostics.length + fallbacks.length === 0) return nothing;
  return section(t.result.notes, [diagnosticsView(diagnostics, { model }), fallbacks]);
}

function dumpView(graph: string | undefined) {
  if (graph === undefined) return nothing;
  const note = graph.length < LONGEST_TEXT ? nothing : html`<small>${t.shortened}</small>`;
  return fold(t.result.graphAfterPass, html`<pre tabindex="0" lang="en">${graph}</pre>${note}`);
}

function passesView(model: Model, { passes }: Report, dumps: Map<string, string>) {
  if (passes.length === 0) return nothing;
  const rows = passes.map(({ name, rewrites, nodesBefore, nodesAfter }) => [
    html`<code>${name}</code> <small lang="en">${model.passSummaries.value?.get(name)}</small>${dumpView(dumps.get(name))}`,
    formatCount(rewrites),
    `${formatCount(nodesBefore)} → ${formatCount(nodesAfter)}`,
  ]);
  return section(t.result.passes, table('figures', [t.result.pass, t.result.changes, t.result.nodes], rows));
}

function weightErrorsView({ compression }: Report) {
  const rows = (compression?.largestErrors ?? []).map(({ name, relativeError }) => [
    html`<code>${name}</code>`,
    formatShare(relativeError),
  ]);
  return rows.length > 0
    ? section(t.result.weightErrors, table('figures', [t.result.layer, t.check.error], rows))
    : nothing;
}

function calibrationView({ calibration, compression }: Report) {
  if (!calibration) return nothing;
  const { setAside, error, cosine, sameTopClass, int8Share } = calibration;
  const rows = (compression?.layers ?? []).map(({ name, bits, int8 }) => [
    html`<code>${name}</code>`,
    int8 ? 'int8' : String(bits),
  ]);
  return section(
    t.result.calibration,
    html`<p>${t.result.calibratedOn(setAside)} ${t.result.calibrated(formatShare(error), cosine.toFixed(4))}
        ${sameTopClass === null ? nothing : t.result.sameTopClass(formatShare(sameTopClass))}
        ${int8Share > 0 ? t.result.int8Share(formatShare(int8Share)) : nothing}</p>
      ${fold(t.result.layerChoices, table('figures', [t.result.layer, t.result.bits], rows))}`,
  );
}

function repairView({ repair }: Report) {
  if (!repair) return nothing;
  const [before, after] = [formatShare(repair.errorBefore ?? Infinity), formatShare(repair.errorAfter ?? Infinity)];
  const rows = [
    ...repair.rescaled.map(({ node, factor }) => [
      html`<code>${node}</code>`,
      t.result.rescaled(factor < 1 ? `1/${Math.round(1 / factor)}` : String(factor)),
    ]),
    ...repair.float32.map(({ node, share }) => [html`<code>${node}</code>`, t.result.kept(formatShare(share))]),
  ];
  return section(
    t.result.repair,
    html`<p>${before === after ? t.result.unrepaired(after) : t.result.repaired(before, after)}</p>
      ${rows.length > 0 ? table('figures', [t.result.node, t.result.remedy], rows) : nothing}`,
  );
}

export function resultView(model: Model) {
  if (!model.conversion.value) return model.hasTrials ? tradeOffView(model) : placeholder(t.result.none);
  const { converted, dumps } = model.conversion.value;
  const { report } = converted;
  return html`
    ${tilesView(report)} ${report.language ? phoneStepsView(model, report.language) : nothing}
    ${checkView(model, report)} ${tradeOffView(model)} ${answersView(model)}
    ${calibrationView(report)} ${repairView(report)}
    ${section(t.result.bytes, bytesChart(report))} ${notesView(model, report)}
    <div class="pair">
      ${section(t.result.opsBefore, opCounts(report.sourceOps))} ${section(t.result.opsAfter, opCounts(report.ops))}
    </div>
    ${passesView(model, report, dumps)} ${weightErrorsView(report)}
  `;
}
