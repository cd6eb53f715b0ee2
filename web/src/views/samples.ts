// Where the user gives real inputs.
import { html, nothing } from 'lit';
import { live } from 'lit/directives/live.js';
import { pick } from '../files/given.js';
import type { Model } from '../state/model.js';
import { isPicture, PREPARATIONS, type Preparation, preparationOf } from '../state/samples.js';
import type { Workspace } from '../state/workspace.js';
import { t } from '../text/index.js';
import { icon } from './icons.js';
import { textOf } from './parts.js';

function preparationView(model: Model) {
  if (!model.samples.some(({ name }) => isPicture(name))) return nothing;
  const chosen = preparationOf(model.options);
  const option = (name: Preparation) =>
    html`<option value=${name} .selected=${live(name === chosen)}>${t.samples.preparations[name]}</option>`;
  return html`<label class="preparation">${t.samples.preparation}
    <select @change=${(event: Event) => model.change(PREPARATIONS[textOf(event) as Preparation])}>
      ${(Object.keys(PREPARATIONS) as Preparation[]).map(option)}
      ${chosen ? nothing : html`<option disabled .selected=${live(true)}>${t.settings.sizes.custom[1]}</option>`}
    </select>
  </label>`;
}

export function samplesView(workspace: Workspace, model: Model) {
  const { samples, source } = model;
  const add = () => pick('files', (files) => workspace.takeSamples(model, files));
  const remove = html`<button class="quiet" aria-label=${t.samples.remove} @click=${() => model.setSamples([])}>
    ${icon('close')}
  </button>`;
  const help = source.isLanguageModel ? t.samples.textHelp : t.samples.help;
  return html`<section class="given-samples" aria-labelledby="given-samples-title">
    <div class="heading">
      <h2 id="given-samples-title">${samples.length > 0 ? t.samples.count(samples.length) : t.samples.title}</h2>
      <div class="row">
        <button class="quiet" @click=${add}>${icon('plus')}${t.samples.add}</button>${samples.length > 0 ? remove : nothing}
      </div>
    </div>
    ${samples.length > 0 ? preparationView(model) : html`<small>${help}</small>`}
  </section>`;
}
