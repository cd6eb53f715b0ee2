// Puts each box in a rank, and gives the edges that span several ranks a vertex in each.
import { at, type Layers, type LayoutRequest, type Vertex } from './types.js';

// Long edges could need a number of vertices that is quadratic in the boxes.
const MOST_LANE_VERTICES = 100_000;
const LONG_WAY = 8;

function rankBoxes({ widths, edges }: LayoutRequest): Int32Array {
  const readers = widths.map((): number[] => []);
  const inDegree = new Int32Array(widths.length);
  edges.from.forEach((from, edge) => {
    const to = at(edges.to, edge);
    at(readers, from).push(to);
    inDegree[to] = at(inDegree, to) + 1;
  });

  const rank = new Int32Array(widths.length);
  const waiting = inDegree.slice();
  const isRanked = new Uint8Array(widths.length);
  const sorted = [...widths.keys()].filter((box) => waiting[box] === 0);
  for (let next = 0, unsorted = 0; next < widths.length; next++) {
    // A cycle is broken at its first box.
    while (next === sorted.length) {
      if (at(waiting, unsorted) > 0) {
        waiting[unsorted] = 0;
        sorted.push(unsorted);
      }
      unsorted++;
    }
    const box = at(sorted, next);
    isRanked[box] = 1;
    for (const reader of at(readers, box)) {
      if (isRanked[reader]) continue;
      rank[reader] = Math.max(at(rank, reader), at(rank, box) + 1);
      waiting[reader] = at(waiting, reader) - 1;
      if (waiting[reader] === 0) sorted.push(reader);
    }
  }

  // A side branch that starts from nothing, such as a mask, moves down to where it is read. So does a box with one input
  // and a long way to its reader, since that input may share its lane with others.
  const floats = inDegree.map(() => 1);
  for (const box of sorted) {
    const isAnchored = !floats[box] || at(readers, box).length > 1;
    if (isAnchored) for (const reader of at(readers, box)) floats[reader] = 0;
  }
  for (const box of sorted.reverse()) {
    const nearest = at(readers, box).reduce((least, reader) => Math.min(least, at(rank, reader)), Infinity);
    const sinks = floats[box] || (inDegree[box] === 1 && nearest - at(rank, box) > LONG_WAY);
    if (sinks && nearest !== Infinity) rank[box] = Math.max(at(rank, box), nearest - 1);
  }
  return rank;
}

/** The longest span that gets a lane, so that all lanes together stay within the budget. */
function longestLane(spanOfNet: Map<number, number>): number {
  let total = 0;
  for (const span of [...spanOfNet.values()].sort((a, b) => a - b)) {
    total += span - 1;
    if (total > MOST_LANE_VERTICES) return Math.max(1, span - 1);
  }
  return Infinity;
}

export function buildLayers(request: LayoutRequest) {
  const { widths, edges } = request;
  const rank = rankBoxes(request);
  const layers: Layers = [];
  let count = 0;
  const addVertex = (box: number, level: number, width: number) => {
    const vertex: Vertex = { box, id: count++, rank: level, width, order: 0, x: 0, above: [], below: [], nets: [] };
    while (layers.length <= level) layers.push([]);
    at(layers, level).push(vertex);
    return vertex;
  };
  const link = (upper: Vertex, lower: Vertex, net: number) => {
    upper.below.push(lower);
    upper.nets.push(net);
    lower.above.push(upper);
  };
  const boxes = widths.map((width, box) => addVertex(box, at(rank, box), width));

  const spanOf = (edge: number) => at(rank, at(edges.to, edge)) - at(rank, at(edges.from, edge));
  const spanOfNet = new Map<number, number>();
  for (const [edge, net] of edges.net.entries()) spanOfNet.set(net, Math.max(spanOfNet.get(net) ?? 1, spanOf(edge)));
  const longest = longestLane(spanOfNet);

  const lanes = new Map<number, Vertex[]>();
  const looseEdges: number[] = [];
  for (const [edge, net] of edges.net.entries()) {
    const span = spanOf(edge);
    if (span < 1 || span > longest) {
      looseEdges.push(edge);
      continue;
    }
    const lane = lanes.get(net) ?? [at(boxes, at(edges.from, edge))];
    lanes.set(net, lane);
    while (lane.length < span) {
      const last = at(lane, lane.length - 1);
      lane.push(addVertex(-1, last.rank + 1, 0));
      link(last, at(lane, lane.length - 1), net);
    }
    link(at(lane, span - 1), at(boxes, at(edges.to, edge)), net);
  }
  return { layers, boxes, rank, looseEdges, count };
}
