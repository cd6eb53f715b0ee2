// The page: choose a model and a size, then download the result.
import { html, LitElement, nothing } from 'lit';
import { customElement, query, state } from 'lit/decorators.js';
import { type Progress, removeAbandonedResults } from 'tomnn';
import { formatBytes } from '../../wasm/src/wording.js';
import { Conversion, type ConversionState, type Download } from './conversion.js';
import { ORIGINAL, PRESETS, type Preset } from './presets.js';
import { diagnosticsView, reportSummary, reportView } from './report-view.js';
import { type Selection, selectFiles } from './selection.js';
import { styles } from './styles.js';

const SAMPLE = 'sample-classifier.onnx';
const STAGES = { import: 'Reading the model', optimize: 'Optimizing', write: 'Writing' };

function statusOf(state: ConversionState): string {
  switch (state.is) {
    case 'running':
      return `${state.progress ? STAGES[state.progress.stage] : 'Starting'}…`;
    case 'cancelled':
      return 'Cancelled.';
    case 'failed':
      return 'This model was not converted.';
    case 'done':
      return reportSummary(state.report);
  }
}

@customElement('tomnn-app')
export class TomnnApp extends LitElement {
  static override styles = styles;

  @state() private selection: Selection | undefined;
  @state() private preset = ORIGINAL;
  @state() private notice = '';
  @state() private isDraggedOver = false;
  @query('input[type=file]') private picker!: HTMLInputElement;
  readonly #conversion = new Conversion(this);
  #listeners: AbortController | undefined;

  override connectedCallback(): void {
    super.connectedCallback();
    this.#listeners = new AbortController();
    // On the window, since a file dropped beside the zone would otherwise replace the page.
    for (const type of ['dragover', 'dragleave', 'drop'] as const) {
      window.addEventListener(type, (event) => this.#onDrag(event), { signal: this.#listeners.signal });
    }
    void removeAbandonedResults();
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#listeners?.abort();
  }

  #onDrag(event: DragEvent): void {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    this.isDraggedOver = event.type === 'dragover';
    if (event.type === 'drop') this.#take([...event.dataTransfer.files]);
  }

  #onPick(): void {
    this.#take([...(this.picker.files ?? [])]);
    // So that choosing the same file again is a change.
    this.picker.value = '';
  }

  async #takeSample(): Promise<void> {
    try {
      const response = await fetch(SAMPLE);
      if (!response.ok) throw new Error(response.statusText);
      this.#take([new File([await response.blob()], SAMPLE)]);
    } catch {
      this.notice = 'The sample could not be loaded. Check the connection.';
    }
  }

  #take(files: File[]): void {
    if (files.length === 0) return;
    const selected = selectFiles(files, this.#conversion.lacksCompanion ? this.selection : undefined);
    this.notice = typeof selected === 'string' ? selected : '';
    if (typeof selected === 'string') return;
    this.selection = selected;
    this.#convert();
  }

  #choose(preset: Preset): void {
    this.preset = preset;
    this.#convert();
  }

  #convert(): void {
    if (this.selection) void this.#conversion.start(this.selection, this.preset.options);
  }

  override render() {
    const { state } = this.#conversion;
    return html`
      <section class="drop ${this.isDraggedOver ? 'active' : ''}" aria-labelledby="drop-title">
        <h2 id="drop-title">Drop a model here</h2>
        <p class="muted">ONNX, TensorFlow, TFLite, Caffe or TorchScript, with any companion files.</p>
        <div class="row">
          <button class="primary" @click=${() => this.picker.click()}>Choose files</button>
          <button @click=${this.#takeSample}>Try a sample</button>
        </div>
        <input type="file" multiple hidden @change=${this.#onPick}>
        ${this.notice ? html`<p role="alert">${this.notice}</p>` : nothing}
      </section>
      <fieldset><legend>Size</legend>${PRESETS.map((preset) => this.#presetView(preset))}</fieldset>
      ${
        state
          ? html`<section class="card" aria-labelledby="model-name">
              <div><h2 id="model-name">${this.selection?.model.name}</h2><p role="status">${statusOf(state)}</p></div>
              ${this.#stateView(state)}
            </section>`
          : nothing
      }
    `;
  }

  #presetView(preset: Preset) {
    return html`<label>
      <input type="radio" name="size" .checked=${preset === this.preset} @change=${() => this.#choose(preset)}>
      ${preset.label} <small>${preset.detail}</small>
    </label>`;
  }

  #stateView(state: ConversionState) {
    switch (state.is) {
      case 'running':
        return this.#progressView(state.progress);
      case 'cancelled':
        return html`<div class="row"><button @click=${this.#convert}>Convert again</button></div>`;
      case 'failed':
        return [diagnosticsView(state.diagnostics), this.#conversion.lacksCompanion ? this.#addFileView() : nothing];
      case 'done':
        return [this.#downloadsView(state.downloads), reportView(state.report)];
    }
  }

  #addFileView() {
    return html`<div class="row"><button @click=${() => this.picker.click()}>Add the missing file</button></div>`;
  }

  #progressView(progress: Progress | undefined) {
    const bytes = progress?.stage === 'write' ? `${formatBytes(progress.done)} of ${formatBytes(progress.total)}` : '';
    return html`<div class="row">
      <progress aria-label="Progress" value=${progress?.total ? progress.done / progress.total : nothing}></progress>
      <span class="muted">${bytes}</span>
      <button @click=${() => this.#conversion.cancel()}>Cancel</button>
    </div>`;
  }

  #downloadsView(downloads: Download[]) {
    const link = ({ name, url }: Download) =>
      html`<a href=${url} download=${name} @click=${() => this.#conversion.noteDownload()}>Download ${name}</a>`;
    return html`<div class="row">
      ${downloads.map(link)}
      ${downloads.length > 1 ? html`<span class="muted">Keep both files in one folder.</span>` : nothing}
    </div>`;
  }
}
