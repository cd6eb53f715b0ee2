// A layered layout from top to bottom, in time that is close to linear in the graph.
import { buildLayers } from './layers.js';
import { orderLayers } from './order.js';
import { placeVertices } from './place.js';
import { at, type Layers, type Layout, type LayoutRequest, StrokeKind, type Vertex } from './types.js';

const RANK_GAP = 36;
const MOST_EXTRA_GAP = 70;
const PORT_MARGIN = 10;
const LABEL_MARGIN = 7;

interface Band {
  top: number;
  bottom: number;
}

/** The gap below a rank grows with how far its links go sideways, so that they stay apart. */
function stackRanks(layers: Layers, heights: number[]): Band[] {
  let top = 0;
  return layers.map((layer) => {
    let [height, reach] = [0, 0];
    for (const vertex of layer) {
      height = Math.max(height, heights[vertex.box] ?? 0);
      for (const lower of vertex.below) reach = Math.max(reach, Math.abs(lower.x - vertex.x));
    }
    const band = { top, bottom: top + height };
    top = band.bottom + RANK_GAP + Math.min(MOST_EXTRA_GAP, Math.round(reach / 10));
    return band;
  });
}

/** Where a link meets a box: nearer to the side that it comes from. */
function port(vertex: Vertex, other: Vertex): number {
  const room = Math.max(0, vertex.width / 2 - PORT_MARGIN);
  return vertex.x + Math.max(-room, Math.min(room, (other.x - vertex.x) / 4));
}

function labelOffset(box: Vertex): number {
  const ports = box.below.map((lower) => port(box, lower) - box.x);
  const rightmost = ports.reduce((most, offset) => Math.max(most, offset), 0);
  if (rightmost > 0 && ports.every((offset) => offset >= 0)) return -LABEL_MARGIN;
  return rightmost > 0 ? rightmost + 3 * LABEL_MARGIN : LABEL_MARGIN;
}

function routeLinks(layers: Layers, bands: Band[], heights: number[], y: Float64Array): number[] {
  const strokes: number[] = [];
  // A straight run is one stroke however many ranks it passes. This is where the y of its end is kept, by its last vertex.
  const runs = new Map<Vertex, number>();
  for (const upper of layers.flat()) {
    for (const [index, lower] of upper.below.entries()) {
      const net = at(upper.nets, index);
      const [from, to] = [port(upper, lower), port(lower, upper)];
      const [{ bottom }, band] = [at(bands, upper.rank), at(bands, lower.rank)];
      const start = upper.box < 0 ? bottom : at(y, upper.box) + at(heights, upper.box) / 2;
      const end = lower.box < 0 ? band.bottom : at(y, lower.box) - at(heights, lower.box) / 2;
      const run = runs.get(upper);
      if (run !== undefined && from === to && lower.box < 0) {
        strokes[run] = end;
        runs.set(lower, run);
        continue;
      }
      const kind = lower.box < 0 ? StrokeKind.plain : StrokeKind.arrow;
      if (from === to) {
        strokes.push(from, start, to, end, net, kind);
      } else {
        if (start < bottom) strokes.push(from, start, from, bottom, net, StrokeKind.plain);
        strokes.push(from, bottom, to, band.top, net, end > band.top ? StrokeKind.plain : kind);
        if (end > band.top) strokes.push(to, band.top, to, end, net, kind);
      }
      if (lower.box < 0 && (from === to || end > band.top)) runs.set(lower, strokes.length - 3);
    }
  }
  return strokes;
}

export function layOut(request: LayoutRequest): Layout {
  const { heights, edges } = request;
  const { layers: unordered, boxes, rank, looseEdges, count } = buildLayers(request);
  const layers = orderLayers(unordered, count);
  placeVertices(layers, count);

  const vertices = layers.flat();
  const left = vertices.reduce((least, { x, width }) => Math.min(least, x - width / 2), Infinity);
  for (const vertex of vertices) vertex.x = Math.round(vertex.x - left);
  const bands = stackRanks(layers, heights);
  const x = Float64Array.from(boxes, (box) => box.x);
  const y = Float64Array.from(boxes, (box) => (at(bands, box.rank).top + at(bands, box.rank).bottom) / 2);

  const strokes = routeLinks(layers, bands, heights, y);
  for (const edge of looseEdges) {
    const [from, to] = [at(edges.from, edge), at(edges.to, edge)];
    strokes.push(at(x, from), at(y, from) + at(heights, from) / 2, at(x, to), at(y, to) - at(heights, to) / 2);
    strokes.push(at(edges.net, edge), StrokeKind.loose);
  }
  const width = vertices.reduce((most, vertex) => Math.max(most, vertex.x + vertex.width / 2), 0);
  const height = bands.at(-1)?.bottom ?? 0;
  return {
    x,
    y,
    rank,
    labelOffset: Int32Array.from(boxes, labelOffset),
    strokes: Float64Array.from(strokes),
    width,
    height,
  };
}
