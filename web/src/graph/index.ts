// <tomnn-graph>: shows one of the graphs that describeGraph gives.
import { html, LitElement, nothing, type PropertyValues } from 'lit';
import { live } from 'lit/directives/live.js';
import type { GraphBody, GraphNode, ModelGraph } from 'tomnn';
import { type Cut, details } from './details.js';
import type { Drawing } from './drawing.js';
import { iconButton } from './icons.js';
import { meaningOf, ZOOM_STEP } from './keys.js';
import { type KeptNodes, type LayerErrors, type MarksOf, marker } from './marks.js';
import { GraphIndex, type Level, type Place } from './places.js';
import { type Box, bodyName, buildScene } from './scene.js';
import { stringsIn } from './strings.js';
import { styles } from './styles.js';
import { shortOp } from './text.js';
import { Viewport } from './viewport.js';

export type { Cut };

const changesBoxes = (changed: PropertyValues) =>
  ['graph', 'language', 'errors', 'float32'].some((name) => changed.has(name));

/** Fires `cut` with a Cut, `query` with what the user searches for, and `shown` each time that a body is laid out. */
export class TomnnGraph extends LitElement {
  static override styles = styles;
  static override properties = {
    graph: { attribute: false },
    language: {},
    cuttable: { type: Boolean },
    query: {},
    errors: { attribute: false },
    float32: { attribute: false },
    level: { state: true },
    progress: { state: true },
    selected: { state: true },
    hits: { state: true },
  };

  graph: ModelGraph | null | undefined;
  language = 'en';
  /** Whether the user may pick a tensor of the main graph for the model to start or end at. */
  cuttable = false;
  /** What is searched for. It outlasts a change of the graph. */
  query = '';
  errors: LayerErrors | undefined;
  float32: KeptNodes | undefined;
  /** Is applied to the converter's messages. */
  reword = (text: string) => text;

  private level: Level | undefined;
  private progress: 'layingOut' | 'failed' | 'shown' = 'shown';
  private selected: Box | undefined;
  /** Undefined while nothing is searched for. */
  private hits: { places: Place[]; nodes: Set<GraphNode>; current: number } | undefined;
  private index: GraphIndex | undefined;
  private viewport: Viewport | undefined;
  private marksOf: MarksOf = () => [];
  private marked: Place[] = [];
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
    const redraws = changesBoxes(changed);
    if (changed.has('graph')) {
      this.index = this.graph ? new GraphIndex(this.graph) : undefined;
      const blocked = this.index?.blocked[0];
      this.level = blocked?.level ?? this.index?.main;
      this.wanted = blocked?.node;
    } else if (redraws) {
      this.wanted = this.selected?.node ?? this.wanted;
    }
    if (redraws) {
      this.drawings = new Map();
      this.marksOf = marker(this.errors, this.float32, this.strings);
      const places = this.errors || this.float32 ? (this.index?.places ?? []) : [];
      this.marked = places.filter(({ node }) => this.marksOf(node).length > 0);
    }
    if (changed.has('graph') || changed.has('query')) this.search();
    if (changed.has('level') || redraws) {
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
    if (changed.has('level') || changesBoxes(changed)) void this.showLevel();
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
        viewport.draw((measure) => buildScene(level.body, graph.tensors, strings, measure, this.marksOf), signal));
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

  private type({ target }: Event) {
    this.query = (target as HTMLInputElement).value;
    this.dispatchEvent(new CustomEvent('query', { detail: this.query }));
  }

  private search() {
    const { query } = this;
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

  private goToNext(places: Place[]) {
    const place = places[(places.findIndex(({ node }) => node === this.selected?.node) + 1) % places.length];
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
    return [title, node.name, blocked, ...selected.marks, strings.ends(inputs.length, outputs.length), ...bodies]
      .filter(Boolean)
      .join(', ');
  }

  private renderBar() {
    const { strings, hits, marked } = this;
    const total = hits?.places.length ?? 0;
    const blocked = this.index?.blocked ?? [];
    return html`<div class="bar">
      <div class="search">
        <input type="search" aria-label=${strings.search} placeholder=${strings.search} spellcheck="false"
          .value=${live(this.query)} @input=${this.type}
          @keydown=${({ key, shiftKey, isComposing }: KeyboardEvent) => key === 'Enter' && !isComposing && this.stepThroughMatches(shiftKey ? -1 : 1)}>
        <span class="muted" role="status">${hits ? strings.matches(hits.current + 1, total) : nothing}</span>
        ${total > 1 ? [iconButton('up', strings.previous, () => this.stepThroughMatches(-1)), iconButton('down', strings.next, () => this.stepThroughMatches(1))] : nothing}
      </div>
      ${blocked.length > 0 ? html`<button class="small blocked" @click=${() => this.goToNext(blocked)}>${strings.blockers(blocked.length)}</button>` : nothing}
      ${marked.length > 0 ? html`<button class="small marked" @click=${() => this.goToNext(marked)}>${strings.marked(marked.length)}</button>` : nothing}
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
      reword: this.reword,
      select: (box) => this.select(box),
      open: (body) => this.enter(index.levelOf(body)),
      offersCutAt: (tensor) => this.cuttable && this.level === index.main && !index.isComputedInABody(tensor),
      cut,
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
