// The panel that converts: sizes, progress, downloads, and the other options.
import { html, nothing } from 'lit';
import { live } from 'lit/directives/live.js';
import type { Progress } from 'tomnn';
import { formatBytes, resultBytes } from '../../../wasm/src/wording.js';
import { outputName } from '../files/pairing.js';
import { commandLine } from '../state/command-line.js';
import type { Model } from '../state/model.js';
import { PRESETS, type Size, sizeOf, withSize } from '../state/presets.js';
import { learnsFromSamples } from '../state/samples.js';
import { TARGETS, type Target, targetOf } from '../state/targets.js';
import { STALLED_AFTER_SECONDS } from '../state/task.js';
import type { Workspace } from '../state/workspace.js';
import { t } from '../text/index.js';
import { advancedView } from './advanced.js';
import { icon } from './icons.js';
import { saveFolderView } from './language.js';
import { copyButton, downloadLink, formatCount, segmented } from './parts.js';
import { samplesView } from './samples.js';
import { statusView } from './status.js';

const STAGES = ['import', 'optimize', 'write'] as const;

function targetView(model: Model) {
  if (model.source.isLanguageModel) return nothing;
  const choose = (target: Target) => model.change(TARGETS[target]);
  return html`<div class="target">
    <h2>${t.settings.target}</h2>
    ${segmented(t.settings.target, t.settings.targets, targetOf(model.options), choose)}
  </div>`;
}

/** Only a conversion tells the exact size where the model is run on samples. */
function estimateView(model: Model, size: Size) {
  const trial = size === 'custom' ? undefined : model.trials.get(size);
  const report = size === sizeOf(model.options) ? model.conversion.value?.converted.report : undefined;
  const exact = report ? resultBytes(report) : trial?.value?.bytes;
  if (exact !== undefined) return formatBytes(exact);
  const estimate = model.estimates.get(size);
  const options = withSize(model.options, size);
  const isRough = learnsFromSamples(options) && (model.samples.length > 0 || options.precision === 'low');
  if (estimate?.value !== undefined) return `${isRough ? '≈ ' : ''}${formatBytes(estimate.value)}`;
  if (!estimate?.isBusy && !trial?.isBusy && !model.inspection.isBusy) return nothing;
  return html`<span class="pending" title=${t.settings.estimating}></span>`;
}

function sizesView(model: Model) {
  const chosen = sizeOf(model.options);
  const choice = (size: Size) => {
    const [name, detail] = t.settings.sizes[size];
    const lacksSamples = size === 'int8' && model.samples.length === 0;
    return html`<label>
      <input type="radio" name="size" .checked=${live(size === chosen)} ?disabled=${lacksSamples}
        @change=${() => size !== 'custom' && model.change(PRESETS[size])}>
      <span><b>${name}</b> <small>${lacksSamples ? t.settings.needsSamples : detail}</small></span>
      <span class="estimate">${lacksSamples ? nothing : estimateView(model, size)}</span>
    </label>`;
  };
  return html`<fieldset class="sizes">
    <legend>${t.settings.size}</legend>
    ${model.presets.map(choice)}${chosen === 'custom' ? choice(chosen) : nothing}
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
      ${state.value.converted.weights ? html`<small>${t.settings.keepTogether}</small>` : nothing}`;
  }
  if (state.is === 'waiting') return progressView(undefined);
  if (state.is === 'running') {
    return html`${progressView(state.progress)}
      ${state.isStalled ? html`<small role="alert">${t.progress.stalled(STALLED_AFTER_SECONDS)}</small>` : nothing}`;
  }
  return convertButton(model);
}

/** A field that is being typed in is entered by the click, and not by the press: the page might move in between. */
function convertButton(model: Model) {
  const keepFocus = (event: Event) => model.isBeingEdited && event.preventDefault();
  const convert = (event: Event) => {
    (event.currentTarget as HTMLElement).focus();
    if (model.canConvert) void model.convert();
  };
  return html`<button class="primary large" ?disabled=${!model.canConvert && !model.isBeingEdited}
    @mousedown=${keepFocus} @click=${convert}>${t.settings.convert}${icon('arrow')}</button>`;
}

export function settingsView(workspace: Workspace, model: Model) {
  const { source, naming } = model;
  const output = naming.output === outputName(source) ? undefined : naming.output;
  const command = commandLine(source.name, model.commandOptions, output);
  const cancel = html`<button class="quiet cancel" @click=${() => model.cancel()}>${t.cancel}</button>`;
  return html`<section class="settings card" aria-label=${t.settings.title}>
    ${targetView(model)}${samplesView(workspace, model)}${sizesView(model)}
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
