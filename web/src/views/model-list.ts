// The strip of models above the chosen one, and the notices about files that were not taken.
import { html, nothing } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import { pick } from '../files/given.js';
import type { Model } from '../state/model.js';
import type { Workspace } from '../state/workspace.js';
import { t } from '../text/index.js';
import { icon, spinner } from './icons.js';
import { statusView } from './status.js';

export function modelListView(workspace: Workspace, chooseFiles: () => void) {
  const item = (model: Model) => html`<li>
    <button class="pick" aria-current=${model === workspace.selected} @click=${() => workspace.select(model)}>
      <b title=${model.naming.label}>${model.naming.label}</b> ${statusView(model)}
    </button>
    <button class="quiet" aria-label=${t.list.remove(model.naming.label)} @click=${() => workspace.remove(model)}>
      ${icon('close')}
    </button>
  </li>`;
  const hasQueue = workspace.models.length > 1 && workspace.models.some((model) => model.canConvert);
  return html`<nav class="models" aria-label=${t.list.title}>
    <ul>${repeat(workspace.models, (model) => model, item)}</ul>
    <div class="row">
      <button class="quiet" @click=${chooseFiles}>${icon('plus')}${t.list.addFiles}</button>
      <button class="quiet" @click=${() => pick('folder', (files) => workspace.take(files))}>
        ${icon('folder')}${t.list.addFolder}
      </button>
      ${hasQueue ? html`<button @click=${() => workspace.convertAll()}>${t.list.convertAll}</button>` : nothing}
    </div>
  </nav>`;
}

export function noticesView(workspace: Workspace) {
  const unpacking = ([work, name]: [AbortController, string]) => html`<div class="notice">
    ${spinner}<p>${t.notices.unpacking(name)}</p>
    <button class="quiet" @click=${() => work.abort()}>${t.cancel}</button>
  </div>`;
  const refusals = html`<div class="notice warning" role="alert">
    ${icon('alert')}<div>${workspace.notices.map((notice) => html`<p>${notice(t)}</p>`)}</div>
    <button class="quiet" aria-label=${t.dismiss} @click=${() => workspace.dismissNotices()}>${icon('close')}</button>
  </div>`;
  return html`<div aria-live="polite">${Array.from(workspace.unpacking, unpacking)}</div>
    ${workspace.notices.length > 0 ? refusals : nothing}`;
}
