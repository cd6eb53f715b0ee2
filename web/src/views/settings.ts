// The panel that converts: sizes, progress, downloads, and the other options.
import { html, nothing } from 'lit';
import { live } from 'lit/directives/live.js';
import type { Progress } from 'tomnn';
import { formatBytes } from '../../../wasm/src/wording.js';
import { commandLine } from '../state/command-line.js';
import type { Model } from '../state/model.js';
import { PRESET_NAMES, PRESETS, type Size, sizeOf } from '../state/presets.js';
import { t } from '../text/index.js';
import { advancedView } from './advanced.js';
import { icon } from './icons.js';
import { saveFolderView } from './language.js';
import { copyButton, downloadLink, formatCount } from './parts.js';
import { statusView } from './status.js';

const STAGES = ['import', 'optimize', 'write'] as const;

function estimateView(model: Model, size: Size) {
  const estimate = model.estimates.get(size);
  if (estimate?.value !== undefined) return formatBytes(estimate.value);
  if (!estimate?.isBusy && !model.inspection.isBusy) return nothing;
  return html`<span class="pending" title=${t.settings.estimating}></span>`;
}

function sizesView(model: Model) {
  const chosen = sizeOf(model.options);
  const choice = (size: Size) => {
    const [name, detail] = t.settings.sizes[size];
    return html`<label>
      <input type="radio" name="size" .checked=${live(size === chosen)}
        @change=${() => size !== 'custom' && model.change(PRESETS[size])}>
      <span><b>${name}</b> <small>${detail}</small></span>
      <span class="estimate">${estimateView(model, size)}</span>
    </label>`;
  };
  return html`<fieldset class="sizes">
    <legend>${t.settings.size}</legend>
    ${PRESET_NAMES.map(choice)}${chosen === 'custom' ? choice(chosen) : nothing}
  </fieldset>`;
}

function progressView(progress: Progress | undefined) {
  if (progress?.stage === 'calibrate' || progress?.stage === 'repair') {
    return html`<div class="stages" role="group" aria-label=${t.progress.label}>
      <label><progress .value=${progress.done / progress.total}></progress>${t.stages[progress.stage]}</label>
    </div>`;
  }
  const reached = (STAGES as readonly string[]).indexOf(progress?.stage ?? '');
  const share = progress?.total ? progress.done / progress.total : 0;
  const bar = (stage: (typeof STAGES)[number], index: number) => html`<label>
    <progress .value=${index < reached ? 1 : index === reached ? share : 0}></progress>${t.stages[stage]}
  </label>`;
  const stage = STAGES[reached];
  const format = stage === 'write' ? formatBytes : formatCount;
  return html`<div class="stages" role="group" aria-label=${t.progress.label}>
    ${STAGES.map(bar)}
    <p>${stage && progress ? t.progress[stage](format(progress.done), format(progress.total)) : nothing}</p>
  </div>`;
}

function actionView(model: Model) {
  const { state } = model.conversion;
  if (state.is === 'done') {
    if (state.value.converted.files) return saveFolderView(model);
    const { downloads } = state.value;
    return html`${downloads.map((download) => downloadLink(download, 'primary large'))}
      ${downloads.length > 1 ? html`<small>${t.settings.keepTogether}</small>` : nothing}`;
  }
  if (model.conversion.isBusy) return progressView(state.is === 'running' ? state.progress : undefined);
  return html`<button class="primary large" ?disabled=${!model.canConvert} @click=${() => model.convert()}>
    ${t.settings.convert}${icon('arrow')}
  </button>`;
}

export function settingsView(model: Model) {
  const command = commandLine(model.source.name, model.options);
  const cancel = html`<button class="quiet cancel" @click=${() => model.cancel()}>${t.cancel}</button>`;
  return html`<section class="settings card" aria-label=${t.settings.title}>
    ${sizesView(model)}
    <div class="action">
      ${actionView(model)}
      <div class="heading">
        <p role="status">${statusView(model)}</p>
        ${model.conversion.isBusy || model.inspection.isBusy ? cancel : nothing}
      </div>
    </div>
    ${advancedView(model)}
    <div class="command">
      <div class="heading"><h2>${t.settings.command}</h2>${copyButton(command)}</div>
      <code>${command.split(' ').map((word, index) => html`${index > 0 ? ' ' : ''}<span>${word}</span>`)}</code>
    </div>
  </section>`;
}
