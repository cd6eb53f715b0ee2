// A model's other files: those that it lacks, and those that it has, each of which can be replaced.
import { html, nothing } from 'lit';
import { live } from 'lit/directives/live.js';
import { formatBytes } from '../../../wasm/src/wording.js';
import { choosingDefinition, definitionOf, definitionsOf, withDefinitions } from '../files/caffe.js';
import { type GivenFile, pick } from '../files/given.js';
import type { Model } from '../state/model.js';
import type { Workspace } from '../state/workspace.js';
import { t } from '../text/index.js';
import { icon } from './icons.js';
import { fold, textOf } from './parts.js';

const MOST_MISSING = 10;
const MOST_COMPANIONS = 50;

export function missingFilesView(workspace: Workspace, model: Model) {
  const names = model.missingFiles;
  if (names.length === 0) return nothing;
  if (definitionsOf(model.source).length > 0 && !definitionOf(model.source)) return definitionChoice(workspace, model);
  const add = (files: GivenFile[]) => workspace.take(files, model);
  const addFolder = html`<button @click=${() => pick('folder', add)}>${icon('folder')}${t.missing.addFolder}</button>`;
  const item = (name: string) => html`<li class="missing-file">${icon('file')}<code>${name}</code></li>`;
  return html`<section class="missing stack" aria-labelledby="missing-title">
    <h2 id="missing-title">${t.missing.title}</h2>
    <ul>${names.slice(0, MOST_MISSING).map(item)}</ul>
    ${names.length > MOST_MISSING ? html`<p>${t.andMore(names.length - MOST_MISSING)}</p>` : nothing}
    <p>${t.missing.text}</p>
    <div class="row">
      <button class="primary" data-next @click=${() => pick('files', add)}>${icon('plus')}${t.missing.add}</button>
      ${names.length > 1 || names[0]?.includes('/') ? addFolder : nothing}
    </div>
  </section>`;
}

function definitionChoice(workspace: Workspace, model: Model) {
  const { source } = model;
  const choice = (name: string) =>
    html`<button data-next @click=${() => workspace.replaceFiles(model, choosingDefinition(source, name))}>
      ${icon('file')}<code>${name}</code>
    </button>`;
  return html`<section class="missing stack" aria-labelledby="missing-title">
    <h2 id="missing-title">${t.files.whichDefinition}</h2>
    <p>${t.files.definitionHelp}</p>
    <div class="row">${definitionsOf(source).slice(0, MOST_COMPANIONS).map(choice)}</div>
  </section>`;
}

function replaceButton(name: string, replace: (file: GivenFile) => void) {
  return html`<button class="quiet" aria-label=${t.files.replaceNamed(name)}
    @click=${() => pick('file', ([file]) => file && replace(file))}>${t.files.replace}</button>`;
}

function definitionView(workspace: Workspace, model: Model) {
  const { source } = model;
  const [chosen, all] = [definitionOf(source), definitionsOf(source)];
  if (!chosen) return nothing;
  const choose = (event: Event) => workspace.replaceFiles(model, choosingDefinition(source, textOf(event)));
  const select = html`<select aria-labelledby="definition-label" @change=${choose}>
    ${all.map((name) => html`<option value=${name} .selected=${live(name === chosen)}>${name}</option>`)}
  </select>`;
  return html`<div class="row definition">
    <span id="definition-label" class="muted">${t.files.definition}</span>
    ${all.length > 1 ? select : html`<code>${chosen}</code>`}
    ${replaceButton(chosen, (file) => workspace.replaceFiles(model, choosingDefinition(withDefinitions(source, [file]), file.file.name)))}
  </div>`;
}

export function companionsView(workspace: Workspace, model: Model) {
  const { source } = model;
  const definitions = definitionsOf(source);
  const others = Object.entries(source.companions).filter(([name]) => !definitions.includes(name));
  const item = ([name, { size }]: [string, File]) => {
    const replace = ({ file }: GivenFile) =>
      workspace.replaceFiles(model, { ...source, companions: { ...source.companions, [name]: file } });
    return html`<li class="row"><code>${name}</code> <small>${formatBytes(size)}</small>${replaceButton(name, replace)}</li>`;
  };
  const list = html`<ul class="companions">
    ${others.slice(0, MOST_COMPANIONS).map(item)}
    ${others.length > MOST_COMPANIONS ? html`<li>${t.andMore(others.length - MOST_COMPANIONS)}</li>` : nothing}
  </ul>`;
  return html`${definitionView(workspace, model)}
    ${others.length > 0 ? fold(html`<span class="muted">${t.files.companions(others.length)}</span>`, list) : nothing}`;
}
