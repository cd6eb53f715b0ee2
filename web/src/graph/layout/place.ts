// Gives each vertex its x by the method of Brandes and Köpf: vertices are joined into vertical blocks with a median
// neighbour, once towards each corner, and the four results are balanced. Long edges come out straight.
import { at, type Layers, type Vertex } from './types.js';

const BOX_GAP = 28;
const LANE_GAP = 16;

const isLane = (vertex: Vertex) => vertex.box < 0;
const distance = (a: Vertex, b: Vertex) => (a.width + b.width) / 2 + (isLane(a) || isLane(b) ? LANE_GAP : BOX_GAP);

/** The links that cross a lane, which must not bend for them. */
function linksAcrossLanes(layers: Layers, count: number): Set<number> {
  const found = new Set<number>();
  for (const layer of layers) {
    let [scanned, left] = [0, 0];
    for (const [order, vertex] of layer.entries()) {
      const upper = isLane(vertex) ? vertex.above.find(isLane) : undefined;
      if (!upper && order + 1 < layer.length) continue;
      const right = upper?.order ?? Infinity;
      for (; scanned <= order; scanned++) {
        const lower = at(layer, scanned);
        for (const other of lower.above) {
          const crosses = other.order < left || other.order > right;
          if (crosses && !(isLane(lower) && isLane(other))) found.add(other.id * count + lower.id);
        }
      }
      left = right;
    }
  }
  return found;
}

/** Each vertex's block, by the id of its first vertex. `layers` are turned so that the corner is at the top left. */
function joinBlocks(layers: Layers, side: 'above' | 'below', sign: number, barred: Set<number>, count: number) {
  const block = Int32Array.from({ length: count }, (_, id) => id);
  for (const layer of layers) {
    let reached = -Infinity;
    for (const vertex of layer) {
      const neighbours =
        vertex[side].length > 1 ? [...vertex[side]].sort((a, b) => sign * (a.order - b.order)) : vertex[side];
      const lane = isLane(vertex) ? neighbours.find(isLane) : undefined;
      const medians = lane ? [lane] : neighbours.slice((neighbours.length - 1) >> 1, (neighbours.length >> 1) + 1);
      for (const median of medians) {
        const link = side === 'above' ? median.id * count + vertex.id : vertex.id * count + median.id;
        if (sign * median.order <= reached || barred.has(link)) continue;
        block[vertex.id] = at(block, median.id);
        reached = sign * median.order;
        break;
      }
    }
  }
  return block;
}

/** Packs the blocks to the left, and then lets those with room move up to their right neighbours. */
function packBlocks(layers: Layers, block: Int32Array): Float64Array {
  const toTheRight = new Map<number, { next: number; gap: number }[]>();
  const waiting = new Int32Array(block.length);
  for (const layer of layers) {
    for (let order = 1; order < layer.length; order++) {
      const [left, right] = [at(layer, order - 1), at(layer, order)];
      const [own, next] = [at(block, left.id), at(block, right.id)];
      const constraints = toTheRight.get(own) ?? [];
      toTheRight.set(own, constraints);
      constraints.push({ next, gap: distance(left, right) });
      waiting[next] = at(waiting, next) + 1;
    }
  }
  const x = new Float64Array(block.length);
  const sorted = [...toTheRight.keys()].filter((own) => waiting[own] === 0);
  for (const own of sorted) {
    for (const { next, gap } of toTheRight.get(own) ?? []) {
      x[next] = Math.max(at(x, next), at(x, own) + gap);
      waiting[next] = at(waiting, next) - 1;
      if (waiting[next] === 0) sorted.push(next);
    }
  }
  for (const own of sorted.reverse()) {
    const constraints = toTheRight.get(own);
    if (constraints) x[own] = constraints.reduce((most, { next, gap }) => Math.min(most, at(x, next) - gap), Infinity);
  }
  return x.map((_, id) => at(x, at(block, id)));
}

export function placeVertices(layers: Layers, count: number) {
  const barred = linksAcrossLanes(layers, count);
  const mirrored = layers.map((layer) => [...layer].reverse());
  const candidates = [1, -1].flatMap((sign) =>
    (['above', 'below'] as const).map((side) => {
      const turned = sign > 0 ? [...layers] : [...mirrored];
      if (side === 'below') turned.reverse();
      const x = packBlocks(turned, joinBlocks(turned, side, sign, barred, count)).map((value) => sign * value);
      const [least, most] = [
        x.reduce((a, b) => Math.min(a, b), Infinity),
        x.reduce((a, b) => Math.max(a, b), -Infinity),
      ];
      return { x, sign, least, most };
    }),
  );
  const narrowest = candidates.reduce((a, b) => (b.most - b.least < a.most - a.least ? b : a));
  for (const layer of layers) {
    for (const vertex of layer) {
      const places = candidates
        .map(
          ({ x, sign, least, most }) => at(x, vertex.id) + (sign > 0 ? narrowest.least - least : narrowest.most - most),
        )
        .sort((a, b) => a - b);
      vertex.x = (at(places, 1) + at(places, 2)) / 2;
    }
  }
}
