// The chosen model: what it is, what stands in its way, its settings, and the tabs with its details.
import { html, nothing } from 'lit';
import { formatBytes, totalOps } from '../../../wasm/src/wording.js';
import { wasNotFetched } from '../state/failures.js';
import { type Model, TABS, type View } from '../state/model.js';
import type { Workspace } from '../state/workspace.js';
import { t } from '../text/index.js';
import { codeView } from './code.js';
import { diagnosticsView } from './diagnostics.js';
import { companionsView, missingFilesView } from './files.js';
import { graphView } from './graph.js';
import { formatName } from './parts.js';
import { resultView } from './result.js';
import { settingsView } from './settings.js';
import { sourceView } from './source.js';

const PANELS = { model: sourceView, graph: graphView, result: resultView, code: codeView };

function summaryView(workspace: Workspace, model: Model) {
  const { description, source } = model;
  const facts = description
    ? [
        formatName(description.format),
        formatBytes(description.sourceBytes),
        t.summary.ops(totalOps(description.sourceOps)),
      ]
    : [formatBytes(source.model.size)];
  const blockers = model.blockers.filter(({ file }) => !file);
  return html`<div class="summary stack">
    <div class="title">
      <h1>${model.naming.label}</h1>
      <ul class="facts">${facts.map((fact) => html`<li>${fact}</li>`)}</ul>
    </div>
    ${companionsView(workspace, model)} ${missingFilesView(workspace, model)}
    ${diagnosticsView(blockers, { label: t.diagnostics.blockers, model })}
    ${model.inspection.diagnostics.some(wasNotFetched) ? html`<div><button data-next @click=${() => model.forget()}>${t.tryAgain}</button></div>` : nothing}
  </div>`;
}

function moveBetweenTabs(event: KeyboardEvent): void {
  const tabs = [...(event.currentTarget as HTMLElement).querySelectorAll('button')];
  const at = tabs.indexOf(event.target as HTMLButtonElement);
  const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  const tab = tabs.at(to % tabs.length);
  tab?.focus();
  tab?.click();
}

function detailsView(model: Model) {
  if (!model.description && !model.inspection.isBusy) return nothing;
  const shown = model.view.tab;
  const tab = (name: View['tab']) => html`<button role="tab" id="tab-${name}" aria-controls="panel"
    aria-selected=${name === shown} tabindex=${name === shown ? 0 : -1} @click=${() => model.show({ tab: name })}>
    ${t.tabs[name]}
  </button>`;
  return html`<div class="details card">
    <div role="tablist" aria-label=${t.tabs.label} @keydown=${moveBetweenTabs}>${TABS.map(tab)}</div>
    <div role="tabpanel" id="panel" class="panel ${shown}" aria-labelledby="tab-${shown}" tabindex="0">
      ${PANELS[shown](model)}
    </div>
  </div>`;
}

export function workbenchView(workspace: Workspace, model: Model) {
  const noteTyping = ({ target, type }: Event) => {
    if ((target as Element).matches('input[type=text], input[type=number]')) model.setEditing(type === 'input');
  };
  return html`<div class="workbench" @input=${noteTyping} @change=${noteTyping} @focusout=${noteTyping}>
    ${summaryView(workspace, model)}${settingsView(workspace, model)}${detailsView(model)}
  </div>`;
}
