/** Boxes, and the edges between them. Edges of one net carry the same tensor, and share their way as far as they can. */
export interface LayoutRequest {
  widths: number[];
  heights: number[];
  edges: { from: number[]; to: number[]; net: number[] };
}

/** Each stroke is this many numbers: x and y of its start, x and y of its end, its net, and its kind. */
export const STROKE_SIZE = 6;

export const StrokeKind = {
  plain: 0,
  /** Ends at a box. */
  arrow: 1,
  /** A whole edge that got no lane of its own, and so may cross boxes. */
  loose: 2,
} as const;

export interface Layout {
  /** The centres of the boxes. */
  x: Float64Array;
  y: Float64Array;
  rank: Int32Array;
  /** Where a label below a box is clear of its edges, from its centre: it starts there, or ends there if negative. */
  labelOffset: Int32Array;
  strokes: Float64Array;
  width: number;
  height: number;
}

/** A box, or the place where an edge passes through a rank. */
export interface Vertex {
  /** The index of the box, or -1. */
  box: number;
  id: number;
  rank: number;
  width: number;
  /** Its position in its rank. */
  order: number;
  x: number;
  above: Vertex[];
  below: Vertex[];
  /** The net of the link to each of `below`. */
  nets: number[];
}

/** The vertices of each rank, from left to right. Links join neighbouring ranks only. */
export type Layers = Vertex[][];

/** For indexes that are in range by construction. */
export const at = <T>(items: ArrayLike<T>, index: number) => items[index] as T;
