// The Code tab: programs that run or rebuild the converted model.
import { html, nothing } from 'lit';
import { formatBytes } from '../../../wasm/src/wording.js';
import { type CodeFile, LONGEST_TEXT, type Model } from '../state/model.js';
import { t } from '../text/index.js';
import { diagnosticsView } from './diagnostics.js';
import { copyButton, downloadLink, loading, placeholder, segmented } from './parts.js';

function fileView({ download, text }: CodeFile) {
  const isWhole = text !== undefined && download.size <= LONGEST_TEXT;
  return html`<section class="listing">
    <div class="heading">
      <h2>${download.name} <small>${formatBytes(download.size)}</small></h2>
      <div class="row">${isWhole ? copyButton(text) : nothing}${downloadLink(download, 'quiet', t.code.save)}</div>
    </div>
    ${text === undefined ? nothing : html`<pre tabindex="0" lang="en">${text}</pre>`}
    ${text === undefined || isWhole ? nothing : html`<small>${t.shortened}</small>`}
  </section>`;
}

export function codeView(model: Model) {
  if (!model.conversion.value) return placeholder(t.result.none);
  const { code, view } = model;
  const programs = { driver: t.code.driver, emit: t.code.emit };
  const languages = { python: 'Python', cpp: 'C++' };
  return html`<div class="stack">
    <div class="heading">
      ${model.source.isLanguageModel ? nothing : segmented(t.code.program, programs, view.program, (program) => model.show({ program }))}
      ${segmented(t.code.language, languages, view.language, (language) => model.show({ language }))}
    </div>
    <p class="muted">${model.source.isLanguageModel ? t.language.aboutCode : t.code.about[view.program]}</p>
    ${code.isBusy ? loading(t.code.loading) : (code.value?.map(fileView) ?? diagnosticsView(code.diagnostics))}
  </div>`;
}
