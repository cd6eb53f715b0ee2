// The Graph tab. The element itself is loaded with the first graph.
import { html, nothing } from 'lit';
import type { Cut } from '../graph/index.js';
import type { Model } from '../state/model.js';
import { language, t } from '../text/index.js';
import { diagnosticsView } from './diagnostics.js';
import { loading, placeholder, segmented } from './parts.js';

function cutAt(model: Model, { detail }: CustomEvent<Cut>): void {
  const option = detail.as === 'input' ? 'inputs' : 'outputs';
  model.change({ [option]: [...new Set([...(model.options[option] ?? []), detail.tensor])] });
  // The cut is shown there, and can be undone there.
  model.show({ tab: 'model' });
}

function canvasView(model: Model) {
  const { graph, inspection } = model;
  if (graph.isBusy || inspection.isBusy) return loading(t.graph.loading);
  if (!graph.value) {
    const retry = () => (inspection.value ? graph : inspection).reset();
    return placeholder(html`${diagnosticsView(graph.diagnostics)}<button @click=${retry}>${t.tryAgain}</button>`);
  }
  const shown = graph.value[model.view.side];
  if (!shown) return placeholder(t.graph.noAfter);
  return html`<tomnn-graph .graph=${shown} .language=${language} .cuttable=${model.view.side === 'before'}
    @cut=${(event: CustomEvent<Cut>) => cutAt(model, event)}></tomnn-graph>`;
}

export function graphView(model: Model) {
  const sides = { before: t.graph.before, after: t.graph.after };
  return html`<div class="row">
      ${segmented(t.graph.side, sides, model.view.side, (side) => model.show({ side }))}
      ${model.graph.isBusy ? html`<button class="quiet" @click=${() => model.graph.cancel()}>${t.cancel}</button>` : nothing}
    </div>
    ${canvasView(model)}`;
}
