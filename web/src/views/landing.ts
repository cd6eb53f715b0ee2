// The first screen.
import { html, svg } from 'lit';
import { pick } from '../files/given.js';
import { SAMPLES, type Sample } from '../samples.js';
import type { Workspace } from '../state/workspace.js';
import { t } from '../text/index.js';
import { icon } from './icons.js';
import { formatName } from './parts.js';

function formatsPicture() {
  const stream = ({ format }: Sample, index: number) => {
    const y = 16 + index * 32;
    return svg`<g class="series-${index + 1}">
      <text x="96" y=${y + 5}>${formatName(format)}</text>
      <path d="M110 ${y}C190 ${y} 190 ${72 + index * 4} 268 ${72 + index * 4}" />
      <circle cx="110" cy=${y} r="4.5" />
    </g>`;
  };
  return html`<svg class="formats" viewBox="0 0 372 160" role="img" aria-label=${t.landing.formats}>
    ${SAMPLES.map(stream)}
    <path class="sheet" d="M278 32h46l24 24v62a10 10 0 0 1-10 10h-60a10 10 0 0 1-10-10V42a10 10 0 0 1 10-10" />
    <path class="corner" d="M324 32v16a8 8 0 0 0 8 8h16z" />
    <text class="extension" x="308" y="98">.mnn</text>
  </svg>`;
}

export function landingView(workspace: Workspace, chooseFiles: () => void) {
  const sampleButton = (sample: Sample, index: number) => {
    const format = formatName(sample.format);
    return html`<button class="sample series-${index + 1}" aria-label=${t.landing.sample(format)}
      @click=${({ detail }: MouseEvent) => detail > 1 || workspace.takeSample(sample)}>${format}</button>`;
  };
  return html`<div class="landing">
    <h1>${t.landing.title}</h1>
    <p class="lead">${t.landing.lead}</p>
    <section class="drop-zone" aria-labelledby="drop-title">
      ${formatsPicture()}
      <div>
        <h2 id="drop-title">${t.landing.drop}</h2>
        <p class="muted">${t.landing.dropDetail}</p>
        <div class="row">
          <button class="primary" data-next @click=${chooseFiles}>${icon('file')}${t.landing.chooseFiles}</button>
          <button @click=${() => pick('folder', (files) => workspace.take(files))}>
            ${icon('folder')}${t.landing.chooseFolder}
          </button>
        </div>
      </div>
    </section>
    <p class="privacy">${icon('lock')} ${t.landing.privacy}</p>
    <section class="samples" aria-labelledby="samples-title">
      <h2 id="samples-title">${t.landing.samples}</h2>
      <div class="row">${SAMPLES.map(sampleButton)}</div>
    </section>
  </div>`;
}

export const unsupportedView = () => html`<div class="landing" role="alert">
  <h1>${t.unsupported.title}</h1>
  <p class="lead">${t.unsupported.text}</p>
</div>`;
