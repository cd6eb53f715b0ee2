// Converts a sample or the reader's own model, and shows the result.
import { html, nothing } from 'lit';
import type { Converted, ConvertOptions, Diagnostic, ModelGraphs, Progress } from 'tomnn';
import { formatBytes, resultBytes, totalOps } from '../../wasm/src/wording.js';
import type { Source } from '../src/files/pairing.js';
import { SAMPLES } from '../src/samples.js';
import { Download, downloadsOf, release } from '../src/state/download.js';
import type { Size } from '../src/state/presets.js';
import { hintOf } from '../src/text/messages.js';
import { checkView, type Listing, listingView } from './extras.js';
import { chosenValue, type Engine, fetchOwn, Pane, plural, refusal } from './pane.js';
import { reword } from './wording.js';

// int8 needs samples, which only the app takes.
const SIZES: Record<Exclude<Size, 'int8'>, string> = {
  custom: 'Default',
  original: 'Original',
  half: 'Half size',
  eightBit: '8-bit',
  fourBit: '4-bit',
};
const STAGES: Partial<Record<Progress['stage'], string>> = {
  import: 'Reading',
  optimize: 'Optimizing',
  calibrate: 'Learning from the samples',
  repair: 'Trying fp16',
  write: 'Writing',
};
const OWN = 'own';
const LONGEST_LISTING = 20_000;

type Side = keyof ModelGraphs;

export class ConverterPane extends Pane {
  private choice = (this.host.sample || 'ONNX').toUpperCase();
  private ownFiles: File[] = [];
  private size: Size = 'custom';
  /** Where the reader has chosen to end a model that was refused. */
  private ends: string[] = [];
  private progress: Progress | undefined;
  private given: { source: Source; options: ConvertOptions } | undefined;
  private result: { converted: Converted; downloads: Download[]; listings: Listing[] } | undefined;
  private graphs: ModelGraphs | undefined;
  private side: Side | undefined;
  private search = '';

  override clear() {
    super.clear();
    if (this.result) release(this.result.downloads, this.result.converted.dispose);
    this.progress = this.given = this.result = this.graphs = this.side = undefined;
  }

  private async chosenFiles(): Promise<File[]> {
    if (this.choice === OWN) return this.ownFiles;
    const sample = SAMPLES.find(({ format }) => format === this.choice);
    const names = SAMPLES.map(({ format }) => format).join(', ');
    if (!sample) throw refusal('invalid-option', `There is no sample "${this.host.sample}". The samples are ${names}.`);
    return Promise.all(
      sample.files.map(async (name) => new File([await (await fetchOwn(`samples/${name}`)).blob()], name)),
    );
  }

  private async chosenSource({ findModels, givenFiles }: Engine): Promise<Source> {
    const [source, ...others] = findModels(givenFiles(await this.chosenFiles()));
    if (!source || others.length > 0)
      throw refusal('unknown-format', 'Choose one model, with the files that belong to it.');
    return source;
  }

  run() {
    this.clear();
    return this.attempt(async (engine, signal) => {
      const source = await this.chosenSource(engine);
      const { model, companions, prototxt } = source;
      const passes = this.passNames;
      const chosen = {
        ...engine.withSize(this.options, this.size),
        ...(this.ends.length > 0 && { outputs: this.ends }),
      };
      const options = { ...chosen, companions, ...(prototxt && { prototxt }), ...(passes.length > 0 && { passes }) };
      signal.throwIfAborted();
      this.given = { source, options };
      const onProgress = (progress: Progress) => {
        this.progress = progress;
        this.host.requestUpdate();
      };
      const converted = await engine.convert(model, { ...options, signal, onProgress });
      const programs = converted.code?.filter(({ isText }) => isText) ?? [];
      const listings = await Promise.all(
        programs.map(async ({ name, content }) => ({ name, text: await content.slice(0, LONGEST_LISTING).text() })),
      );
      if (signal.aborted) return converted.dispose();

      const name = engine.outputName(source);
      const downloads =
        converted.files?.map((file) => new Download(file.name, file.content)) ?? downloadsOf(converted, name);
      this.result = { converted, downloads, listings };
      this.diagnostics = [...converted.report.diagnostics, ...(converted.check?.diagnostics ?? [])];
      this.fire('tomnn-result', { name, report: converted.report, model: converted.model, weights: converted.weights });
    });
  }

  private async toggleGraph(side: Side) {
    this.side = this.side === side ? undefined : side;
    this.host.requestUpdate();
    const { given } = this;
    if (!this.side) return this.stop();
    if (this.graphs || this.isBusy || !given) return;
    await this.attempt(async ({ describeGraph }, signal) => {
      const described = describeGraph(given.source.model, { ...given.options, signal });
      const [graphs] = await Promise.all([described, import('../src/graph/index.js')]);
      if (!signal.aborted) this.graphs = graphs;
    });
    // After a failure the button opens the graph again, and does not close it.
    if (!this.graphs && !this.isBusy) this.side = undefined;
    this.host.requestUpdate();
  }

  private pickOwn({ target }: Event) {
    const input = target as HTMLInputElement;
    if (!input.files?.length) return;
    this.ownFiles = [...input.files];
    this.choice = OWN;
    this.ends = [];
    input.value = '';
    void this.run();
  }

  private renderControls() {
    const choose = (event: Event) => {
      this.choice = chosenValue(event);
      this.ends = [];
      this.clear();
    };
    const resize = (event: Event) => {
      this.size = chosenValue(event) as Size;
      if (this.given) void this.run();
    };
    const option = (value: string, label: string, chosen: string) =>
      html`<option value=${value} .selected=${value === chosen}>${label}</option>`;
    const isConverting = this.isBusy && !this.side;
    // The second click of a double one would land on Cancel.
    const press = ({ detail }: MouseEvent) => detail > 1 || (isConverting ? this.clear() : this.run());
    return html`<div class="controls">
      <label>Model
        <select @change=${choose}>
          ${SAMPLES.map(({ format, files }) => option(format, files[0], this.choice))}
          ${this.ownFiles.length > 0 ? option(OWN, this.ownFiles.map(({ name }) => name).join(', '), this.choice) : nothing}
        </select>
      </label>
      <label>Size
        <select @change=${resize}>${Object.entries(SIZES).map(([size, label]) => option(size, label, this.size))}</select>
      </label>
      <button class="primary" @click=${press}>${isConverting ? 'Cancel' : 'Convert'}</button>
      <button @click=${() => this.host.renderRoot.querySelector('input')?.click()}>Use your own model…</button>
      <input type="file" multiple hidden @change=${(event: Event) => this.pickOwn(event)}>
    </div>`;
  }

  private status() {
    if (this.isBusy && !this.side)
      return `${this.progress ? (STAGES[this.progress.stage] ?? 'Checking') : 'Loading the converter'}…`;
    if (!this.result) return 'The model is converted in this page. Nothing is uploaded.';
    const { report } = this.result.converted;
    return html`<strong>${formatBytes(report.sourceBytes)} → ${formatBytes(resultBytes(report))}</strong>,
      ${totalOps(report.sourceOps)} → ${plural(totalOps(report.ops), 'op')}${this.ends.length > 0 ? `, ending at ${this.ends.join(', ')}` : ''}`;
  }

  private endButton(diagnostic: Diagnostic) {
    const { endAt } = hintOf(diagnostic);
    const end = () => {
      this.ends = endAt;
      void this.run();
    };
    return endAt.length > 0 ? html`<button class="link" @click=${end}>End here</button>` : nothing;
  }

  private renderActions() {
    if (!this.result && (!this.given || (this.isBusy && !this.side))) return nothing;
    const link = (download: Download) => {
      const start = () => {
        download.wasStarted = true;
      };
      return html`<a class="button" href=${download.url} download=${download.name} @click=${start}>Download ${download.name}</a>`;
    };
    const toggle = (side: Side) =>
      html`<button aria-pressed=${this.side === side} @click=${() => this.toggleGraph(side)}>Graph ${side}</button>`;
    return html`<div class="controls">${this.result?.downloads.map(link)} ${toggle('before')} ${this.result ? toggle('after') : nothing}</div>`;
  }

  private renderPasses() {
    const passes = this.result?.converted.report.passes;
    if (!passes?.length) return nothing;
    return html`<details>
      <summary>What each pass did</summary>
      <table>
        <tr><th>Pass</th><th>Rewrites</th><th>Nodes</th></tr>
        ${passes.map((pass) => html`<tr><td>${pass.name}</td><td>${pass.rewrites}</td><td>${pass.nodesBefore} → ${pass.nodesAfter}</td></tr>`)}
      </table>
    </details>`;
  }

  render() {
    const graph = this.side && this.graphs?.[this.side];
    const keepSearch = ({ detail }: CustomEvent<string>) => {
      this.search = detail;
    };
    return html`${this.renderControls()}
      <p class="status" role="status">${this.status()}</p>
      ${checkView(this.result?.converted.check)}
      ${this.renderDiagnostics((diagnostic) => this.endButton(diagnostic))} ${this.renderActions()}
      ${this.side && this.isBusy ? html`<p class="status">Loading the graph…</p>` : nothing}
      ${graph ? html`<tomnn-graph .graph=${graph} .reword=${reword} .query=${this.search} @query=${keepSearch}></tomnn-graph>` : nothing}
      ${this.result?.listings.map(listingView)} ${this.renderPasses()}`;
  }
}
