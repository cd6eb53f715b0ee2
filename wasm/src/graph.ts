// A model's graph as data, for drawing. These mirror native/api/view/.
import type { Diagnostic } from './reports.generated.js';

export interface GraphTensor {
  /** The source tensor's name; absent for one that the converter made. */
  name?: string;
  /** Such as `f32`; absent when it is not known. */
  type?: string;
  /** Sizes, and the names of open dimensions; absent when the rank is unknown. */
  shape?: (number | string)[];
  /** Absent for `NCHW`. */
  layout?: 'NHWC' | 'NC4HW4';
}

/** A constant that a node reads. */
export interface GraphWeight extends GraphTensor {
  /** The elements as text, when there are only a few. */
  values?: string;
  /** Per element, when the source stores floats in fewer than 32. */
  bits?: number;
}

export interface GraphNode {
  /** In the source's graph, with its version: `Conv (opset 13)`. */
  op: string;
  name: string;
  /** Indexes into `tensors`. Constants are in `weights`; what a body reads from outside is among the inputs. */
  inputs: number[];
  outputs: number[];
  weights?: GraphWeight[];
  /** In the converted graph: the fields of the op's parameter table, as text. */
  attributes?: Record<string, string>;
  /** In the converted graph: the source nodes that this one came from, eight at most. */
  sources?: { name: string; op: string }[];
  /** In the source's graph: the first few of the converter's own ops that the node was read as, and their number. */
  importedAs?: { ops: { op: string; attributes?: Record<string, string> }[]; count: number };
  /** A conditional's two branches, or a loop's body. */
  bodies?: GraphBody[];
}

export interface GraphBody {
  /** Indexes into `tensors`. */
  inputs: number[];
  /** Only those of the main body have names. A model with blockers may have no outputs. */
  outputs: { name?: string; tensors: number[] }[];
  nodes: GraphNode[];
}

export interface ModelGraph {
  tensors: GraphTensor[];
  main: GraphBody;
  /** Each belongs to the nodes that have its `node` as their name and its `op` as their op. */
  blockers: Diagnostic[];
}

export interface ModelGraphs {
  /** The source's nodes. Those that compute only constants, or pass a tensor on unchanged, are left out. */
  before: ModelGraph;
  /** MNN's ops; `null` when the model has blockers. */
  after: ModelGraph | null;
}

export interface GraphRewrite {
  /** The graph after the last pass. */
  text: string;
  /** Each pass in turn, with the graph as it found it. */
  passes: { name: string; rewrites: number; before: string }[];
  /** Warnings and notes. */
  diagnostics: Diagnostic[];
}
