// The Graph tab. The element itself is loaded with the first graph.
import { html, nothing } from 'lit';
import type { Cut } from '../graph/index.js';
import type { Model } from '../state/model.js';
import { language, t } from '../text/index.js';
import { reworded } from '../text/messages.js';
import { diagnosticsView } from './diagnostics.js';
import { loading, placeholder, segmented } from './parts.js';

const reword = (text: string) => reworded(text, t.diagnostics.wording);

/** The options refuse cuts of a model that is lowered already, and of one that is built from a config. */
const canBeCut = ({ description, source }: Model) =>
  !source.isLanguageModel && description?.format !== 'MNN' && description?.format !== 'JSON';

function failureView(model: Model) {
  const { graph, inspection, options } = model;
  const undo = () => model.change({ inputs: undefined, outputs: undefined });
  if (!inspection.value && (options.inputs || options.outputs)) {
    return placeholder(html`${t.graph.refusedCut}<button @click=${undo}>${t.graph.undoCut}</button>`);
  }
  const retry = () => (inspection.value ? graph : inspection).reset();
  const reason = inspection.value ? diagnosticsView(graph.diagnostics) : t.graph.unread;
  return placeholder(html`${reason}<button @click=${retry}>${t.tryAgain}</button>`);
}

function canvasView(model: Model) {
  const { graph, inspection, view } = model;
  if (graph.isBusy || inspection.isBusy) return loading(t.graph.loading);
  if (!graph.value) return failureView(model);
  const shown = graph.value[view.side];
  if (!shown) return placeholder(t.graph.noAfter);
  const { compression, approximation } = model.check.value ?? {};
  return html`<tomnn-graph .graph=${shown} .language=${language} .cuttable=${view.side === 'before' && canBeCut(model)}
    .query=${view.search} .errors=${(compression ?? approximation)?.layers} .reword=${reword}
    .float32=${model.conversion.value?.converted.report.repair?.float32}
    @query=${({ detail }: CustomEvent<string>) => model.show({ search: detail })}
    @cut=${({ detail }: CustomEvent<Cut>) => model.cut(`${detail.as}s`, [detail.tensor])}></tomnn-graph>`;
}

export function graphView(model: Model) {
  const sides = { before: t.graph.before, after: t.graph.after };
  return html`<div class="row">
      ${segmented(t.graph.side, sides, model.view.side, (side) => model.show({ side }))}
      ${model.graph.isBusy ? html`<button class="quiet" @click=${() => model.graph.cancel()}>${t.cancel}</button>` : nothing}
    </div>
    ${canvasView(model)}`;
}
