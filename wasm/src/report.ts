// What the core tells of a model. These mirror native/report.hpp.

export interface Diagnostic {
  /** A stable name for programs to match on, such as `unsupported-op`. */
  code: string;
  severity: 'error' | 'warning' | 'note';
  message: string;
  /** What to try. */
  hint?: string;
  /** The source node's name. */
  node?: string;
  /** The source node's op. */
  op?: string;
}

export interface TensorInfo {
  name: string;
  /** The element type in the `.mnn` file. */
  type: string;
  /** The element type in the source model. */
  sourceType: string;
  /** Sizes, and the names of open dimensions; `null` when the rank is unknown. */
  shape: (number | string)[] | null;
  layout: 'NCHW' | 'NHWC' | 'NC4HW4';
}

export interface Inspection {
  format: string;
  inputs: TensorInfo[];
  outputs: TensorInfo[];
  /** How many nodes of each op the source has. */
  sourceOps: Record<string, number>;
  /** The size of the model and its companion files. */
  sourceBytes: number;
  /** From `inspect`, blockers too; from `convert`, only warnings and notes. */
  diagnostics: Diagnostic[];
}

export interface Report extends Inspection {
  /** How many nodes of each MNN op the result has. */
  ops: Record<string, number>;
  modelBytes: number;
  /** The size of the `.weight` file; 0 when there is none. */
  weightBytes: number;
  /** Whether the file runs only through MNN's Module API, and not through a Session. */
  needsModuleApi: boolean;
  /** The passes that changed the graph. */
  passes: { name: string; rewrites: number; nodesBefore: number; nodesAfter: number }[];
  /** `null` without a compression option. */
  compression: { savedBytes: number; largestErrors: { name: string; relativeError: number }[] } | null;
}

export interface PassInfo {
  name: string;
  stage: string;
  summary: string;
  level: number;
  skippable: boolean;
  doneBy?: string;
}
