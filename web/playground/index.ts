// <tomnn-playground>: the converter, or the optimizer's passes, inside any page. docs/playground.md is its manual.
import { html, LitElement, type PropertyValues } from 'lit';
import { ConverterPane } from './converter-pane.js';
import type { Pane } from './pane.js';
import { PassesPane } from './passes-pane.js';
import { styles } from './styles.js';

/** The page sees only the element, takes a key for its own shortcut, and would open its search on a typed slash. */
function keepTyping(event: KeyboardEvent) {
  const isInField = (event.composedPath()[0] as Element).matches('input, textarea, select');
  if (isInField && event.key?.length === 1 && !event.ctrlKey && !event.metaKey) event.stopPropagation();
}

export class TomnnPlayground extends LitElement {
  static override styles = styles;
  static override properties = { mode: {}, sample: {}, options: {}, passes: {}, theme: {} };

  mode: 'convert' | 'passes' = 'convert';
  /** A format, or with `mode="passes"` the title of one of the pass's examples. */
  sample = '';
  /** The API's options, as an object or as JSON. */
  options: string | object = '';
  /** Names, with commas between them. */
  passes = '';
  theme: 'auto' | 'light' | 'dark' = 'auto';

  private pane: Pane | undefined;

  /** Does what the button does. Resolves once the outcome has been shown and its event fired. */
  async run(): Promise<void> {
    await this.updateComplete;
    await this.pane?.run();
    await this.updateComplete;
  }

  override disconnectedCallback() {
    super.disconnectedCallback();
    // An element that is only being moved keeps its state.
    queueMicrotask(() => this.isConnected || this.pane?.clear());
  }

  override willUpdate(changed: PropertyValues) {
    if (this.pane && !['mode', 'sample', 'options', 'passes'].some((name) => changed.has(name))) return;
    this.pane?.clear();
    this.pane = this.mode === 'passes' ? new PassesPane(this) : new ConverterPane(this);
  }

  override render() {
    return html`<div class="root" lang="en" data-theme=${this.theme} @keydown=${keepTyping}>${this.pane?.render()}</div>`;
  }
}

if (!customElements.get('tomnn-playground')) customElements.define('tomnn-playground', TomnnPlayground);

declare global {
  interface HTMLElementTagNameMap {
    'tomnn-playground': TomnnPlayground;
  }
}
