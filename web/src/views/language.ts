// What the page shows of a language model alone: its facts, saving its folder, and the way onto a phone.
import { html, nothing } from 'lit';
import type { LanguageReport } from 'tomnn';
import { quoted } from '../state/command-line.js';
import { Download } from '../state/download.js';
import type { Model } from '../state/model.js';
import { t } from '../text/index.js';
import { diagnosticsView } from './diagnostics.js';
import { icon } from './icons.js';
import { copyButton, downloadLink, formatCount, section, tile } from './parts.js';

const PHONE_FOLDER = '/data/local/tmp/mnn_models';

export function languageFactsView({ family, purpose, layers, parameters, contextLength }: LanguageReport) {
  return html`<dl class="tiles">
    ${tile(t.language.family, family, t.language.purposes[purpose])}
    ${tile(t.language.parameters, parameters.toLocaleString(t.tag, { notation: 'compact' }), t.language.layers(layers))}
    ${tile(t.language.context, formatCount(contextLength), t.language.tokens)}
  </dl>`;
}

export function saveFolderView(model: Model) {
  const { state, value, isBusy, diagnostics } = model.saving;
  if (isBusy) {
    const progress = state.is === 'running' ? state.progress : undefined;
    return html`<progress aria-label=${t.language.saving} .value=${progress ? progress.done / progress.total : 0}></progress>
      <button class="quiet" @click=${() => model.saving.cancel()}>${t.cancel}</button>`;
  }
  const canPick = 'showDirectoryPicker' in window;
  const zipKind = canPick ? '' : 'primary large';
  const asFolder = html`<button class="primary large" @click=${() => model.saveAsFolder()}>
    ${icon('folder')}${t.language.saveFolder}
  </button>`;
  const asZip = html`<button class=${zipKind} @click=${() => model.saveAsZip()}>${icon('download')}${t.language.saveZip}</button>`;
  return html`${canPick ? asFolder : nothing} ${value instanceof Download ? downloadLink(value, zipKind) : asZip}
    ${typeof value === 'string' ? html`<small>${t.language.saved(value)}</small>` : nothing}
    ${diagnosticsView(diagnostics)}`;
}

export function phoneStepsView(model: Model, { purpose }: LanguageReport) {
  if (purpose !== 'chat') return nothing;
  const folder = typeof model.saving.value === 'string' ? model.saving.value : model.naming.output;
  const commands = `adb shell mkdir -p ${PHONE_FOLDER}\nadb push ${quoted(`./${folder}`)} ${PHONE_FOLDER}/`;
  const [prepare, copy, open] = t.language.phoneSteps;
  return section(
    t.language.phone,
    html`<ol class="steps">
      <li>${prepare}</li>
      <li>${copy}<pre tabindex="0" lang="en">${commands}</pre></li>
      <li>${open}</li>
    </ol>`,
    copyButton(commands),
  );
}
