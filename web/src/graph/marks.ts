// What a conversion has found out about single layers, by the names of the source's nodes.
import type { GraphNode } from 'tomnn';
import type { Strings } from './strings.js';

export type LayerErrors = readonly { name: string; error: number }[];
export type KeptNodes = readonly { node: string }[];

/** A few words for each finding. */
export type MarksOf = (node: GraphNode) => string[];

export function marker(errors: LayerErrors = [], float32: KeptNodes = [], strings: Strings): MarksOf {
  const errorOf = new Map(errors.map(({ name, error }) => [name, error]));
  const kept = new Set(float32.map(({ node }) => node));
  return (node) => {
    // A converted node's own name is its result's, and a layout conversion computes nothing.
    const sources = node.op === 'ConvertTensor' ? [] : node.sources;
    const names = sources?.map(({ name }) => name) ?? [node.name];
    const error = Math.max(...names.map((name) => errorOf.get(name) ?? -1));
    const percent = (100 * error).toLocaleString('en', { maximumSignificantDigits: 2 });
    return [
      ...(error >= 0 ? [strings.layerError(`${percent}%`)] : []),
      ...(names.some((name) => kept.has(name)) ? [strings.keptFloat32] : []),
    ];
  };
}
