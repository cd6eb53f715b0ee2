// Reports and diagnostics as HTML. Names from a model only ever fill text positions.
import { html, nothing } from 'lit';
import type { Diagnostic, Report, TensorInfo } from 'tomnn';
import { formatBytes, formatPlace, formatShape, formatType, totalOps } from '../../wasm/src/wording.js';

function table(headings: string[], rows: unknown[][]) {
  return html`<table>
    <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
  </table>`;
}

function foldedTable(title: string, headings: string[], rows: unknown[][]) {
  return rows.length === 0 ? nothing : html`<details><summary>${title}</summary>${table(headings, rows)}</details>`;
}

function tensorRows(role: string, tensors: TensorInfo[]) {
  return tensors.map((tensor) => [role, html`<code>${tensor.name}</code>`, formatType(tensor), formatShape(tensor)]);
}

const byCount = (counts: Record<string, number>) => Object.entries(counts).sort(([, a], [, b]) => b - a);

function diagnosticItem(diagnostic: Diagnostic) {
  const { severity, code, message, hint } = diagnostic;
  const place = formatPlace(diagnostic);
  return html`<li class=${severity}>
    <p><strong>${severity}:</strong> ${message}</p>
    ${hint ? html`<p>${hint}</p>` : nothing}
    <p class="muted"><code>${place ? `${place} · ${code}` : code}</code></p>
  </li>`;
}

export function diagnosticsView(diagnostics: Diagnostic[]) {
  return diagnostics.length === 0 ? nothing : html`<ul>${diagnostics.map(diagnosticItem)}</ul>`;
}

export function reportSummary(report: Report): string {
  const sizes = `${formatBytes(report.sourceBytes)} to ${formatBytes(report.modelBytes + report.weightBytes)}`;
  return `Converted: ${sizes}, ${totalOps(report.sourceOps)} ops to ${totalOps(report.ops)}.`;
}

export function reportView(report: Report) {
  const tensors = [...tensorRows('Input', report.inputs), ...tensorRows('Output', report.outputs)];
  const passes = report.passes.map((pass) => [
    html`<code>${pass.name}</code>`,
    pass.rewrites,
    `${pass.nodesBefore} to ${pass.nodesAfter}`,
  ]);
  const errors = (report.compression?.largestErrors ?? []).map(({ name, relativeError }) => [
    html`<code>${name}</code>`,
    `${(relativeError * 100).toPrecision(2)}%`,
  ]);
  return html`
    ${diagnosticsView(report.diagnostics)}
    ${table(['Role', 'Tensor', 'Type', 'Shape'], tensors)}
    ${foldedTable('Ops before', ['Op', 'Count'], byCount(report.sourceOps))}
    ${foldedTable('Ops after', ['Op', 'Count'], byCount(report.ops))}
    ${foldedTable('What each pass changed', ['Pass', 'Changes', 'Nodes'], passes)}
    ${foldedTable('Largest compression errors', ['Layer', 'Error'], errors)}
  `;
}
