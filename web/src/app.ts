// The page as one element: its frame, its dropped files, and where the keyboard's focus goes.
import { html, LitElement, nothing } from 'lit';
import { keyed } from 'lit/directives/keyed.js';
import logo from '../icon.svg';
import { droppedFiles, givenFiles } from './files/given.js';
import { Workspace } from './state/workspace.js';
import { canRunConverter } from './support.js';
import { chooseLanguage, language, t } from './text/index.js';
import { icon } from './views/icons.js';
import { landingView, unsupportedView } from './views/landing.js';
import { modelListView, noticesView } from './views/model-list.js';
import { workbenchView } from './views/workbench.js';

// What to press next, most fitting first.
const NEXT_STEPS = ['[data-next]', '.action .primary:enabled', '.action a', '.action .cancel', '[aria-current=true]'];

export class TomnnApp extends LitElement {
  readonly #workspace = new Workspace(() => this.requestUpdate());
  readonly #isSupported = canRunConverter();
  #listeners: AbortController | undefined;
  #focused: Element | null = null;
  /** Each element that a drag crosses reports an entry and a leave. */
  #dragDepth = 0;

  // The element is the whole page, and is styled by the page's sheets.
  override createRenderRoot() {
    return this;
  }

  override connectedCallback(): void {
    super.connectedCallback();
    this.#listeners = new AbortController();
    // On the window, since a file dropped beside the zone would otherwise replace the page.
    for (const type of ['dragenter', 'dragover', 'dragleave', 'drop'] as const) {
      window.addEventListener(type, (event) => this.#onDrag(event), { signal: this.#listeners.signal });
    }
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#listeners?.abort();
  }

  #onDrag(event: DragEvent): void {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    if (event.type === 'dragover' || !this.#isSupported) return;
    this.#dragDepth = event.type === 'drop' ? 0 : Math.max(0, this.#dragDepth + (event.type === 'dragenter' ? 1 : -1));
    if (event.type === 'drop') void this.#workspace.take(droppedFiles(event.dataTransfer));
    this.requestUpdate();
  }

  #onPick(event: Event): void {
    const picker = event.target as HTMLInputElement;
    const files = givenFiles(picker.files ?? []);
    // So that choosing the same file again is a change.
    picker.value = '';
    if (files.length > 0) void this.#workspace.take(files);
  }

  #switchLanguage(): void {
    chooseLanguage(language === 'en' ? 'zh' : 'en');
    this.requestUpdate();
  }

  override willUpdate(): void {
    this.#focused = document.activeElement;
    for (const model of this.#workspace.models) model.prepare(model === this.#workspace.selected);
  }

  /** When the control in use goes away, as Convert does, the one that takes its place gets the focus. */
  override updated(): void {
    if (this.#focused?.isConnected !== false) return;
    const next = NEXT_STEPS.map((selector) => this.querySelector<HTMLElement>(selector)).find(Boolean);
    next?.focus({ preventScroll: true });
  }

  #mainView() {
    if (!this.#isSupported) return unsupportedView();
    const workspace = this.#workspace;
    const { selected } = workspace;
    const chooseFiles = () => this.querySelector<HTMLInputElement>('#picker')?.click();
    return html`
      <input id="picker" type="file" multiple hidden @change=${this.#onPick}>
      ${noticesView(workspace)}
      ${selected ? modelListView(workspace, chooseFiles) : nothing}
      ${selected ? keyed(selected, workbenchView(workspace, selected)) : landingView(workspace, chooseFiles)}
    `;
  }

  override render() {
    const [otherTag, otherName] = language === 'en' ? ['zh-Hans', '中文'] : ['en', 'English'];
    return html`
      <header>
        <p class="brand"><img src=${logo} alt="" width="30" height="30">tomnn</p>
        <a class="button quiet" href="docs/" target="_blank">${t.docs}</a>
        <button class="quiet" lang=${otherTag} @click=${this.#switchLanguage}>${icon('globe')}${otherName}</button>
      </header>
      <main>${this.#mainView()}</main>
      <footer>${this.#workspace.selected ? t.landing.privacy : nothing} ${t.translationNote}</footer>
      ${this.#dragDepth > 0 ? html`<div class="drop-cover" aria-hidden="true">${t.landing.dropping}</div>` : nothing}
    `;
  }
}
