// The chosen model: what it is, what stands in its way, its settings, and the tabs with its details.
import { html, nothing } from 'lit';
import { formatBytes, totalOps } from '../../../wasm/src/wording.js';
import { type GivenFile, pick } from '../files/given.js';
import { type Model, TABS, type View } from '../state/model.js';
import type { Workspace } from '../state/workspace.js';
import { t } from '../text/index.js';
import { codeView } from './code.js';
import { diagnosticsView } from './diagnostics.js';
import { graphView } from './graph.js';
import { icon } from './icons.js';
import { formatName } from './parts.js';
import { resultView } from './result.js';
import { settingsView } from './settings.js';
import { sourceView } from './source.js';

const PANELS = { model: sourceView, graph: graphView, result: resultView, code: codeView };

function missingFilesView(workspace: Workspace, model: Model) {
  const names = model.missingFiles;
  if (names.length === 0) return nothing;
  const add = (files: GivenFile[]) => workspace.take(files, model);
  const addFolder = html`<button @click=${() => pick('folder', add)}>${icon('folder')}${t.missing.addFolder}</button>`;
  return html`<section class="missing stack" aria-labelledby="missing-title">
    <h2 id="missing-title">${t.missing.title}</h2>
    <ul>${names.slice(0, 10).map((name) => html`<li class="missing-file">${icon('file')}<code>${name}</code></li>`)}</ul>
    ${names.length > 10 ? html`<p>${t.andMore(names.length - 10)}</p>` : nothing}
    <p>${t.missing.text}</p>
    <div class="row">
      <button class="primary" data-next @click=${() => pick('files', add)}>${icon('plus')}${t.missing.add}</button>
      ${names.length > 1 || names[0]?.includes('/') ? addFolder : nothing}
    </div>
  </section>`;
}

function summaryView(workspace: Workspace, model: Model) {
  const { description, source } = model;
  const facts = description
    ? [
        formatName(description.format),
        formatBytes(description.sourceBytes),
        t.summary.ops(totalOps(description.sourceOps)),
      ]
    : [formatBytes(source.model.size)];
  return html`<div class="summary stack">
    <div class="title">
      <h1>${source.name}</h1>
      <ul class="facts">${facts.map((fact) => html`<li>${fact}</li>`)}</ul>
    </div>
    ${missingFilesView(workspace, model)}
    ${diagnosticsView(
      model.blockers.filter(({ file }) => !file),
      t.diagnostics.blockers,
    )}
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
  return html`<div class="workbench">${summaryView(workspace, model)}${settingsView(model)}${detailsView(model)}</div>`;
}
