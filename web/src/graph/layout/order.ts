// Orders each rank so that few links cross: a depth-first start, then sweeps that sort by the neighbours' mean place.
import { at, type Layers, type Vertex } from './types.js';

const MOST_SWEEPS = 12;

function number(layer: Vertex[]) {
  for (let order = 0; order < layer.length; order++) at(layer, order).order = order;
}

function orderDepthFirst(layers: Layers, count: number) {
  const isPlaced = new Uint8Array(count);
  const pending = layers.flatMap((layer) => layer.splice(0).filter(({ above }) => above.length === 0)).reverse();
  for (let vertex = pending.pop(); vertex; vertex = pending.pop()) {
    if (isPlaced[vertex.id]) continue;
    isPlaced[vertex.id] = 1;
    vertex.order = at(layers, vertex.rank).push(vertex) - 1;
    for (let index = vertex.below.length; index-- > 0; ) pending.push(at(vertex.below, index));
  }
}

/** Counts the inversions among the links' lower ends, with a Fenwick tree. */
function crossings(layers: Layers): number {
  let total = 0;
  for (let rank = 0; rank + 1 < layers.length; rank++) {
    const size = at(layers, rank + 1).length;
    if (size < 2 || at(layers, rank).length < 2) continue;
    const tree = new Array<number>(size + 1).fill(0);
    for (const { below } of at(layers, rank)) {
      for (const { order } of below) for (let i = size - order - 1; i > 0; i -= i & -i) total += at(tree, i);
      for (const { order } of below) for (let i = size - order; i <= size; i += i & -i) tree[i] = at(tree, i) + 1;
    }
  }
  return total;
}

/** A vertex without neighbours on that side keeps its place. */
function sortByNeighbours(layer: Vertex[], side: 'above' | 'below', tieBreak: number) {
  if (layer.length < 2) return;
  const movable = layer
    .filter((vertex) => vertex[side].length > 0)
    .map((vertex) => ({ vertex, mean: vertex[side].reduce((sum, { order }) => sum + order, 0) / vertex[side].length }))
    .sort((a, b) => a.mean - b.mean || tieBreak * (a.vertex.order - b.vertex.order));
  let next = 0;
  for (const [order, vertex] of layer.entries()) {
    if (vertex[side].length > 0) layer[order] = at(movable, next++).vertex;
  }
  number(layer);
}

export function orderLayers(layers: Layers, count: number): Layers {
  orderDepthFirst(layers, count);
  const copy = () => layers.map((layer) => [...layer]);
  let best = copy();
  let fewest = crossings(layers);
  for (let sweep = 0; sweep < MOST_SWEEPS && fewest > 0; sweep++) {
    const goesUp = sweep % 2 === 0;
    for (const layer of goesUp ? [...layers].reverse() : layers) {
      sortByNeighbours(layer, goesUp ? 'below' : 'above', sweep % 6 === 4 ? -1 : 1);
    }
    const found = crossings(layers);
    if (found < fewest) [best, fewest] = [copy(), found];
  }
  best.forEach(number);
  return best;
}
