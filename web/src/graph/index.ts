// <tomnn-graph>: shows one of the graphs that describeGraph gives.
import { html, LitElement, nothing, type PropertyValues } from 'lit';
import type { GraphBody, GraphNode, ModelGraph } from 'tomnn';
import { type Cut, details } from './details.js';
import type { Drawing } from './drawing.js';
import { iconButton } from './icons.js';
import { meaningOf, ZOOM_STEP } from './keys.js';
import { GraphIndex, type Level, type Place } from './places.js';
import { type Box, bodyName, buildScene } from './scene.js';
import { stringsIn } from './strings.js';
import { styles } from './styles.js';
import { shortOp } from './text.js';
import { Viewport } from './viewport.js';

export type { Cut };

/** Fires `cut`, with a Cut as its detail, and `shown` each time that a body has been laid out. */
export class TomnnGraph extends LitElement {
  static override styles = styles;
  static override properties = {
    graph: { attribute: false },
    language: {},
    cuttable: { type: Boolean },
    level: { state: true },
    progress: { state: true },
    selected: { state: true },
    hits: { state: true },
  };

  graph: ModelGraph | null | undefined;
  language = 'en';
  /** Whether the user may pick a tensor of the main graph for the model to start or end at. */
  cuttable = false;

  private level: Level | undefined;
  private progress: 'layingOut' | 'failed' | 'shown' = 'shown';
  private selected: Box | undefined;
  /** Undefined while nothing is searched for. */
  private hits: { places: Place[]; nodes: Set<GraphNode>; current: number } | undefined;
  private index: GraphIndex | undefined;
  private viewport: Viewport | undefined;
  private drawings = new Map<GraphBody, Drawing>();
  private layingOut = new AbortController();
  /** The node to select once the level has been laid out. */
  private wanted: GraphNode | undefined;

  private get strings() {
    return stringsIn(this.language);
  }

  private find<Part extends HTMLElement>(selector: string) {
    return this.renderRoot.querySelector(selector) as Part;
  }

  override connectedCallback() {
    super.connectedCallback();
    if (this.progress === 'layingOut') void this.showLevel();
  }

  override disconnectedCallback() {
    super.disconnectedCallback();
    this.layingOut.abort();
  }

  override willUpdate(changed: PropertyValues) {
    if (changed.has('graph')) {
      this.index = this.graph ? new GraphIndex(this.graph) : undefined;
      const blocked = this.index?.blocked[0];
      this.level = blocked?.level ?? this.index?.main;
      this.wanted = blocked?.node;
      this.hits = undefined;
    } else if (changed.has('language')) {
      this.wanted = this.selected?.node;
    }
    if (changed.has('graph') || changed.has('language')) this.drawings = new Map();
    if (changed.has('level') || changed.has('language')) {
      this.selected = undefined;
      this.progress = this.level ? 'layingOut' : 'shown';
    }
  }

  override updated(changed: PropertyValues) {
    this.viewport ??= new Viewport(this.find('.surface'), {
      emphasis: () => ({
        selected: this.selected,
        found: this.hits?.nodes ?? new Set(),
        blocked: this.index?.marked ?? new Set(),
      }),
      picked: (box) => this.select(box),
      activated: () => this.openSelected(),
    });
    if (changed.has('graph')) this.find<HTMLInputElement>('input').value = '';
    if (changed.has('level') || changed.has('language')) void this.showLevel();
    else if (changed.has('selected')) this.viewport.settle();
    else this.viewport.repaint();
  }

  private async showLevel() {
    const { level, graph, viewport, strings } = this;
    this.layingOut.abort();
    this.layingOut = new AbortController();
    const { signal } = this.layingOut;
    viewport?.show(undefined);
    if (!level || !graph || !viewport) return;
    try {
      const drawing = await (this.drawings.get(level.body) ??
        viewport.draw((measure) => buildScene(level.body, graph.tensors, strings, measure), signal));
      if (signal.aborted) return;
      this.drawings.set(level.body, drawing);
      this.selected = drawing.scene.boxes.find(({ node }) => node && node === this.wanted);
      this.progress = 'shown';
      viewport.show(drawing);
      this.dispatchEvent(new Event('shown'));
    } catch (error) {
      if (signal.aborted) return;
      this.progress = 'failed';
      console.error(error);
    }
  }

  private goTo(level: Level, node?: GraphNode) {
    this.wanted = node;
    if (level !== this.level) this.level = level;
    else this.selected = this.viewport?.drawing?.scene.boxes.find((box) => node && box.node === node);
    this.viewport?.settle();
  }

  /** The control that was used may be about to go, so the drawing takes the focus. */
  private select(box: Box | undefined) {
    this.selected = box;
    this.find('.surface').focus({ preventScroll: true });
  }

  private enter(level: Level, node?: GraphNode) {
    this.goTo(level, node);
    this.find('.surface').focus({ preventScroll: true });
  }

  private openSelected() {
    const body = this.selected?.node?.bodies?.[0];
    if (body && this.index) this.enter(this.index.levelOf(body));
  }

  private search(query: string) {
    const places = this.index?.search(query) ?? [];
    this.hits = query.trim() ? { places, nodes: new Set(places.map(({ node }) => node)), current: 0 } : undefined;
    this.stepThroughMatches(0);
  }

  private stepThroughMatches(step: number) {
    if (!this.hits?.places.length) return;
    const { places, current } = this.hits;
    this.hits = { ...this.hits, current: (current + step + places.length) % places.length };
    const place = places[this.hits.current];
    if (place) this.goTo(place.level, place.node);
  }

  private nextBlocked() {
    const blocked = this.index?.blocked ?? [];
    const place = blocked[(blocked.findIndex(({ node }) => node === this.selected?.node) + 1) % blocked.length];
    if (place) this.goTo(place.level, place.node);
  }

  private pressOnDrawing(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { move, direction } = meaningOf(event);
    const owner = this.level?.owner;
    if (move) this.viewport?.move(move);
    else if (direction) this.selected = this.viewport?.drawing?.step(this.selected, direction) ?? this.selected;
    else if (event.key === 'Enter') this.openSelected();
    else if (event.key === '/') this.find('input').focus();
    else if (event.key === 'Escape' && this.selected) this.selected = undefined;
    else if (event.key === 'Escape' && owner) this.goTo(owner.level, owner.node);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  /** What a screen reader hears in place of the picture. */
  private announcement() {
    const { selected, strings, level, progress } = this;
    if (progress !== 'shown') return strings[progress];
    if (!selected) return level ? strings.nodes(level.body.nodes.length) : '';
    const { node, kind, title, inputs, outputs } = selected;
    if (!node) return `${strings[kind === 'node' ? 'details' : kind]}, ${title}`;
    const bodies = node.bodies?.map((_, index) => bodyName(node, index, strings)) ?? [];
    const blocked = this.index?.marked.has(node) ? strings.blocked : '';
    return [title, node.name, blocked, strings.ends(inputs.length, outputs.length), ...bodies]
      .filter(Boolean)
      .join(', ');
  }

  private renderBar() {
    const { strings, hits } = this;
    const total = hits?.places.length ?? 0;
    const blocked = this.index?.blocked.length ?? 0;
    return html`<div class="bar">
      <div class="search">
        <input type="search" aria-label=${strings.search} placeholder=${strings.search} spellcheck="false"
          @input=${(event: Event) => this.search((event.target as HTMLInputElement).value)}
          @keydown=${({ key, shiftKey, isComposing }: KeyboardEvent) => key === 'Enter' && !isComposing && this.stepThroughMatches(shiftKey ? -1 : 1)}>
        <span class="muted" role="status">${hits ? strings.matches(hits.current + 1, total) : nothing}</span>
        ${total > 1 ? [iconButton('up', strings.previous, () => this.stepThroughMatches(-1)), iconButton('down', strings.next, () => this.stepThroughMatches(1))] : nothing}
      </div>
      ${blocked > 0 ? html`<button class="small blocked" @click=${this.nextBlocked}>${strings.blockers(blocked)}</button>` : nothing}
      <span class="muted">${this.level ? strings.nodes(this.level.body.nodes.length) : nothing}</span>
    </div>`;
  }

  private renderPath() {
    const { strings } = this;
    if (!this.level?.owner) return nothing;
    const nameOf = ({ owner }: Level) =>
      owner ? `${shortOp(owner.node.op)}: ${bodyName(owner.node, owner.index, strings)}` : strings.main;
    const steps = [html`<span aria-current="location">${nameOf(this.level)}</span>`];
    for (let owner: Level['owner'] = this.level.owner; owner; owner = owner.level.owner) {
      const { level, node } = owner;
      steps.unshift(html`<button class="link" @click=${() => this.enter(level, node)}>${nameOf(level)}</button>
        <span class="muted" aria-hidden="true">›</span>`);
    }
    return html`<nav aria-label=${strings.path}>${steps}</nav>`;
  }

  private renderDetails() {
    const { selected, index, strings } = this;
    const scene = this.level && this.drawings.get(this.level.body)?.scene;
    if (!selected || !scene || !index) return nothing;
    const cut = (detail: Cut) => this.dispatchEvent(new CustomEvent('cut', { detail, bubbles: true, composed: true }));
    return details(selected, {
      scene,
      strings,
      blockers: selected.node ? index.blockersOf(selected.node) : [],
      select: (box) => this.select(box),
      open: (body) => this.enter(index.levelOf(body)),
      cut: this.cuttable && this.level === index.main ? cut : undefined,
    });
  }

  override render() {
    const { strings, progress } = this;
    const zoom = (factor: number) => () => this.viewport?.move((camera) => camera.zoomBy(factor));
    return html`<div class="frame" lang=${this.language.startsWith('zh') ? 'zh-Hans' : 'en'}>
      ${this.renderBar()} ${this.renderPath()}
      <div class="main">
        <div class="stage">
          <div class="surface" role="application" tabindex="0" aria-label=${strings.graph} aria-describedby="keys"
            aria-busy=${progress === 'layingOut'} @keydown=${this.pressOnDrawing}>
            <canvas aria-hidden="true"></canvas>
          </div>
          ${progress === 'shown' ? nothing : html`<p class="notice muted" aria-hidden="true">${strings[progress]}</p>`}
          <span class="hint muted" aria-hidden="true">${strings.hint}</span>
          <span id="keys" hidden>${strings.keys}</span>
          <span class="unseen" aria-live="polite">${this.announcement()}</span>
          <div class="zoom">
            ${iconButton('plus', strings.zoomIn, zoom(ZOOM_STEP))}
            ${iconButton('minus', strings.zoomOut, zoom(1 / ZOOM_STEP))}
            ${iconButton('fit', strings.fit, () => this.viewport?.move((camera) => camera.fit()))}
          </div>
        </div>
        ${this.renderDetails()}
      </div>
    </div>`;
  }
}

// The app and a playground may both bring it to one page.
if (!customElements.get('tomnn-graph')) customElements.define('tomnn-graph', TomnnGraph);

declare global {
  interface HTMLElementTagNameMap {
    'tomnn-graph': TomnnGraph;
  }
}
