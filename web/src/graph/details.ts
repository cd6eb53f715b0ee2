// The panel that tells all about one box.
import { html, nothing, type TemplateResult } from 'lit';
import type { Diagnostic, GraphBody, GraphNode } from 'tomnn';
import { hintOf } from '../text/messages.js';
import { iconButton } from './icons.js';
import { type Box, bodyName, type Scene } from './scene.js';
import type { Strings } from './strings.js';
import { typeText } from './text.js';

const MOST_ITEMS = 50;
const MOST_LINKS = 12;

export interface Cut {
  tensor: string;
  as: 'input' | 'output';
}

export interface DetailsContext {
  scene: Scene;
  strings: Strings;
  blockers: Diagnostic[];
  reword(text: string): string;
  select(box: Box | undefined): void;
  open(body: GraphBody): void;
  offersCutAt(tensor: string): boolean;
  cut(cut: Cut): void;
}

function section<Item>(
  title: string,
  strings: Strings,
  items: Item[] = [],
  show: (item: Item, index: number) => unknown,
  total = items.length,
) {
  if (items.length === 0) return nothing;
  const shown = items.slice(0, MOST_ITEMS);
  return html`<div class="heading">${title}</div>
    <ul aria-label=${title}>
      ${shown.map((item, index) => html`<li>${show(item, index)}</li>`)}
      ${total > shown.length ? html`<li class="muted">${strings.more(total - shown.length)}</li>` : nothing}
    </ul>`;
}

const pair = (key: string, value: string) => html`<div class="pair"><span>${key}</span> <code>${value}</code></div>`;

function tensorItem(
  index: number,
  word: string,
  ends: Box[],
  { scene, strings, select, offersCutAt, cut }: DetailsContext,
) {
  const tensor = scene.tensors[index] ?? {};
  const { name } = tensor;
  const isComputed = scene.producers.get(index)?.kind === 'node';
  const cutButton = (as: Cut['as'], label: string) =>
    html`<button class="small" aria-label="${label}: ${name}" @click=${() => name && cut({ tensor: name, as })}>${label}</button>`;
  return html`${name ? html`<code class="name">${name}</code>` : nothing}
    <div class="muted">
      <code class="name">${typeText(tensor)}</code>
      ${ends.length > 0 ? word : nothing}
      ${ends.slice(0, MOST_LINKS).map((box) => html`<button class="link" @click=${() => select(box)}>${box.title}</button> `)}
      ${ends.length > MOST_LINKS ? strings.more(ends.length - MOST_LINKS) : nothing}
    </div>
    ${name && isComputed && offersCutAt(name) ? html`<div class="cuts">${cutButton('input', strings.cutInput)}${cutButton('output', strings.cutOutput)}</div>` : nothing}`;
}

function nodeSections(node: GraphNode, strings: Strings) {
  const { importedAs } = node;
  return [
    section(
      strings.weights,
      strings,
      node.weights,
      (weight) => html`${weight.name ? html`<code class="name">${weight.name}</code>` : nothing}
      <code class="muted">${typeText(weight)}${weight.values === undefined ? '' : ` = ${weight.values}`}</code>`,
    ),
    section(strings.attributes, strings, Object.entries(node.attributes ?? {}), ([key, value]) => pair(key, value)),
    section(
      strings.sources,
      strings,
      node.sources,
      ({ name, op }) => html`<code class="name">${name}</code> <span class="muted">${op}</span>`,
    ),
    section(
      strings.importedAs,
      strings,
      importedAs?.ops,
      ({ op, attributes = {} }) => html`${op}${Object.entries(attributes).map(([key, value]) => pair(key, value))}`,
      importedAs?.count,
    ),
  ];
}

/** A hint to cut is left out, since the tensors below have buttons for that. */
function blockerView(blocker: Diagnostic, { reword }: DetailsContext) {
  const { advice } = hintOf(blocker);
  return html`<p class="blocker">${reword(blocker.message)}${advice ? html`<span>${reword(advice)}</span>` : nothing}</p>`;
}

export function details(box: Box, context: DetailsContext): TemplateResult {
  const { scene, strings, blockers } = context;
  const { node } = box;
  const producerOf = (tensor: number) => [scene.producers.get(tensor) ?? []].flat();
  return html`<aside aria-label=${strings.details} tabindex="-1">
    <header>
      <div>
        <strong>${node?.op ?? strings[box.kind === 'node' ? 'details' : box.kind]}</strong>
        <code class="name">${node?.name ?? box.title}</code>
      </div>
      ${iconButton('close', strings.close, () => context.select(undefined))}
    </header>
    ${blockers.map((blocker) => blockerView(blocker, context))}
    ${box.marks.map((mark) => html`<p class="mark">${mark}</p>`)}
    ${section(
      strings.bodies,
      strings,
      node?.bodies,
      (body, index) =>
        html`<button class="small" @click=${() => context.open(body)}>${node && bodyName(node, index, strings)} · ${strings.nodes(body.nodes.length)}</button>`,
    )}
    ${section(strings.inputs, strings, box.inputs, (tensor) => tensorItem(tensor, strings.from, producerOf(tensor), context))}
    ${section(strings.outputs, strings, box.outputs, (tensor) => tensorItem(tensor, strings.to, scene.readers.get(tensor) ?? [], context))}
    ${node ? nodeSections(node, strings) : nothing}
  </aside>`;
}
