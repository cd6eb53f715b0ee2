// One body as boxes and edges, ready to be laid out.
import type { GraphBody, GraphNode, GraphTensor } from 'tomnn';
import type { LayoutRequest } from './layout/types.js';
import type { MarksOf } from './marks.js';
import type { Strings } from './strings.js';
import { familyOf, fusedActivation, titleOf, weightLine } from './text.js';

export const TITLE_HEIGHT = 26;
export const LINE_HEIGHT = 16;
export const PADDING = 10;
const MOST_LINES = 5;
const LONGEST_TITLE = 36;

export interface Box {
  index: number;
  /** `outer` is a tensor that a body reads from outside. */
  kind: 'node' | 'input' | 'outer' | 'output';
  node?: GraphNode;
  title: string;
  lines: [name: string, summary: string][];
  /** Drawn below the lines. */
  marks: string[];
  family: number;
  width: number;
  height: number;
  inputs: number[];
  outputs: number[];
}

export interface Scene {
  boxes: Box[];
  tensors: GraphTensor[];
  producers: Map<number, Box>;
  readers: Map<number, Box[]>;
}

export type Measure = (text: string, role: 'title' | 'line') => number;

const shortened = (text: string) => (text.length > LONGEST_TITLE ? `…${text.slice(1 - LONGEST_TITLE)}` : text);

export function bodyName(node: GraphNode, index: number, strings: Strings): string {
  const count = node.bodies?.length;
  if (count === 2 && /if|merge/i.test(node.op)) return index === 0 ? strings.thenBranch : strings.elseBranch;
  return count === 1 ? strings.body : `${strings.body} ${index + 1}`;
}

function linesOf(node: GraphNode, strings: Strings): Box['lines'] {
  const lines: Box['lines'] = [
    ...(node.bodies ?? []).map((body, index): [string, string] => [
      `▸ ${bodyName(node, index, strings)}`,
      strings.nodes(body.nodes.length),
    ]),
    ...(node.weights ?? []).slice(0, MOST_LINES + 1).map(weightLine),
  ];
  if (lines.length > MOST_LINES) lines.splice(MOST_LINES - 1, Infinity, ['', '…']);
  const activation = fusedActivation(node);
  return activation ? [...lines, [`+ ${activation}`, '']] : lines;
}

export function buildScene(
  body: GraphBody,
  tensors: GraphTensor[],
  strings: Strings,
  measure: Measure,
  marksOf: MarksOf,
): Scene {
  const scene: Scene = { boxes: [], tensors, producers: new Map(), readers: new Map() };
  const families = new Map<string, number>();
  const add = (kind: Box['kind'], fullTitle: string, inputs: number[], outputs: number[], node?: GraphNode) => {
    const title = shortened(fullTitle);
    const lines = node ? linesOf(node, strings) : [];
    const marks = node ? marksOf(node) : [];
    const texts = [...lines.map((line) => line.join(' ')), ...marks];
    const widths = texts.map((text) => measure(text, 'line') + 4);
    if (node && !families.has(title)) families.set(title, familyOf(title));
    const box: Box = {
      index: scene.boxes.length,
      kind,
      ...(node && { node }),
      title,
      lines,
      marks,
      family: node ? (families.get(title) ?? 0) : 0,
      width: 2 * Math.ceil(Math.max(28, measure(title, 'title'), ...widths) / 2 + PADDING + (node ? 0 : 4)),
      height: TITLE_HEIGHT + (texts.length > 0 ? texts.length * LINE_HEIGHT + 8 : 0),
      inputs,
      outputs,
    };
    scene.boxes.push(box);
    for (const tensor of outputs) scene.producers.set(tensor, box);
    for (const tensor of new Set(inputs)) {
      if (scene.readers.get(tensor)?.push(box) === undefined) scene.readers.set(tensor, [box]);
    }
  };

  for (const [index, tensor] of body.inputs.entries()) {
    add('input', tensors[tensor]?.name ?? `${strings.input} ${index}`, [], [tensor]);
  }
  for (const node of body.nodes) add('node', titleOf(node), node.inputs, node.outputs, node);
  for (const [index, { name, tensors: read }] of body.outputs.entries()) {
    add('output', name ?? `${strings.output} ${index}`, read, []);
  }
  for (const tensor of scene.readers.keys()) {
    if (!scene.producers.has(tensor)) add('outer', tensors[tensor]?.name ?? strings.outer, [], [tensor]);
  }
  return scene;
}

export function layoutRequest({ boxes, producers }: Scene): LayoutRequest {
  const edges: LayoutRequest['edges'] = { from: [], to: [], net: [] };
  for (const box of boxes) {
    for (const tensor of new Set(box.inputs)) {
      edges.from.push(producers.get(tensor)?.index ?? box.index);
      edges.to.push(box.index);
      edges.net.push(tensor);
    }
  }
  return { widths: boxes.map(({ width }) => width), heights: boxes.map(({ height }) => height), edges };
}
