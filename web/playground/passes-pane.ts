// The reader edits a graph's text, and sees a pass rewrite it.
import { html, nothing } from 'lit';
import { live } from 'lit/directives/live.js';
import type { Diagnostic, GraphRewrite } from 'tomnn';
import { diagnosticsOf } from '../src/state/failures.js';
import { type Example, loadExamples, type PassExamples } from './examples.js';
import { lineChanges } from './line-changes.js';
import { chosenValue, Pane, plural, refusal } from './pane.js';

const FIRST_PASS = 'MergeBNToConvolution';
const TYPING_PAUSE_MS = 300;
const POSITION = /^line (\d+), column (\d+)/;

export class PassesPane extends Pane {
  private all: PassExamples[] = [];
  private name = this.passNames.at(-1) ?? FIRST_PASS;
  private example: Example | undefined;
  private text = '';
  private rewrite: GraphRewrite | undefined;
  private typing: ReturnType<typeof setTimeout> | undefined;
  private loaded = this.load();

  private get pass() {
    return this.all.find(({ name }) => name === this.name);
  }

  private async load() {
    try {
      this.all = await loadExamples();
      const own = this.host.querySelector('pre')?.textContent;
      const examples = this.pass?.examples ?? [];
      const example = own
        ? { title: 'from this page', after: this.passNames.slice(0, -1), options: {}, text: own }
        : examples.find(({ title }) => !this.host.sample || title === this.host.sample);
      if (!this.pass) throw refusal('invalid-option', `There is no pass "${this.name}" to run.`);
      if (!example) throw refusal('invalid-option', `${this.name} has no example "${this.host.sample}".`);
      if (own)
        this.all = this.all.map((pass) => (pass === this.pass ? { ...pass, examples: [example, ...examples] } : pass));
      this.example = example;
      this.text = example.text;
    } catch (error) {
      this.diagnostics = diagnosticsOf(error);
      this.fire('tomnn-error', { diagnostics: this.diagnostics });
    }
    this.host.requestUpdate();
  }

  override clear() {
    super.clear();
    clearTimeout(this.typing);
    this.rewrite = undefined;
  }

  async run() {
    clearTimeout(this.typing);
    await this.loaded;
    if (!this.example) await this.load();
    const { example, name, text } = this;
    if (!example) return;
    await this.attempt(async ({ rewriteGraph }, signal) => {
      try {
        const options = { ...example.options, ...this.options, passes: [...example.after, name], signal };
        const rewrite = await rewriteGraph(text, options);
        signal.throwIfAborted();
        this.rewrite = rewrite;
        this.diagnostics = rewrite.diagnostics;
        this.fire('tomnn-rewrite', rewrite);
      } catch (error) {
        if (!signal.aborted) this.rewrite = undefined;
        throw error;
      }
    });
  }

  private show(name: string, index: number) {
    this.clear();
    this.name = name;
    this.example = this.pass?.examples[index];
    this.text = this.example?.text ?? '';
    void this.run();
  }

  private edit(event: Event) {
    this.text = chosenValue(event);
    this.host.requestUpdate();
    clearTimeout(this.typing);
    this.typing = setTimeout(() => this.run(), TYPING_PAUSE_MS);
  }

  /** A fault that a pass finds has no line, but names its node by its result. */
  private offsetOf({ message, node }: Diagnostic): number {
    const [, line, column] = POSITION.exec(message) ?? [];
    if (!line) return node ? this.text.indexOf(`${node} =`) : -1;
    return this.text.split('\n', Number(line) - 1).reduce((sum, { length }) => sum + length + 1, Number(column) - 1);
  }

  private goToButton(diagnostic: Diagnostic) {
    const offset = this.offsetOf(diagnostic);
    if (offset < 0) return nothing;
    const goTo = () => {
      const editor = this.host.renderRoot.querySelector('textarea');
      editor?.setSelectionRange(offset, offset);
      editor?.focus();
    };
    return html`<button class="link" @click=${goTo}>Go there</button>`;
  }

  private status() {
    const last = this.rewrite?.passes.at(-1);
    if (!last) return this.isBusy ? 'Running…' : '';
    return last.before === this.rewrite?.text ? 'The graph stays as it is' : plural(last.rewrites, 'rewrite');
  }

  private renderOutcome() {
    const { rewrite } = this;
    if (!rewrite)
      return this.isBusy || this.diagnostics.length > 0
        ? nothing
        : html`<span class="muted">Run the pass, or edit the graph.</span>`;
    return lineChanges(rewrite.passes.at(-1)?.before ?? '', rewrite.text).map(({ text, change }) => {
      if (change === 'kept') return html`<span class="line">${text}</span>`;
      return change === 'added' ? html`<ins class="line">${text}</ins>` : html`<del class="line">${text}</del>`;
    });
  }

  private renderControls() {
    const option = ({ name }: PassExamples) => html`<option .selected=${live(name === this.name)}>${name}</option>`;
    const stages = [...new Set(this.all.map(({ stage }) => stage))];
    return html`<div class="controls">
      <label>Pass
        <select @change=${(event: Event) => this.show(chosenValue(event), 0)}>
          ${stages.map((stage) => html`<optgroup label=${stage}>${this.all.filter((pass) => pass.stage === stage).map(option)}</optgroup>`)}
        </select>
      </label>
      <label class="wide">Example
        <select @change=${(event: Event) => this.show(this.name, Number(chosenValue(event)))}>
          ${this.pass?.examples.map((example, index) => html`<option value=${index} .selected=${live(example === this.example)}>${example.title}</option>`)}
        </select>
      </label>
      <button class="primary" @click=${() => this.run()}>Run the pass</button>
    </div>`;
  }

  render() {
    const { after = [], options = {} } = this.example ?? {};
    const conditions = Object.entries(options).map(([name, value]) => ` Here ${name} is ${value}.`);
    if (after.length > 0) conditions.push(` It runs after ${after.join(', ')}.`);
    const rows = Math.max(6, Math.min(24, this.text.split('\n').length + 1));
    return html`${this.renderControls()}
      <p class="status">${this.pass?.summary}${conditions}</p>
      <label>Graph
        <textarea rows=${rows} wrap="off" spellcheck="false" autocapitalize="off" autocomplete="off" .value=${live(this.text)}
          @input=${(event: Event) => this.edit(event)}></textarea>
      </label>
      ${this.renderDiagnostics((diagnostic) => this.goToButton(diagnostic))}
      <div>
        <div class="caption"><span id="outcome">After the pass</span><span role="status">${this.status()}</span></div>
        <pre role="group" aria-labelledby="outcome" tabindex="0">${this.renderOutcome()}</pre>
      </div>`;
  }
}
