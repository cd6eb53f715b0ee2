// What the core tells of a model. These mirror native/support/report.hpp.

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
  /** With `missing-external-data`: the path of the file that is wanted. */
  file?: string;
}

/** What to do to images before they are fed: (centre - mean) * scale. */
export interface Preprocessing {
  /** The side of the square to take from the centre. */
  cropSize: number | null;
  /** One number for each channel, one for all, or none. */
  mean: number[];
  /** A file with an image to subtract, as the model names it. */
  meanFile: string | null;
  scale: number;
  /** The names of further settings, which the generated programs do not apply. */
  otherSettings: string[];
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
  /** Of an input that a Caffe data layer transforms. */
  preprocessing?: Preprocessing;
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
  /** The oldest version of MNN that runs the file, such as `2.8.4`. */
  oldestRuntime: string;
  /** The ops that each GPU backend hands back to the CPU. */
  cpuFallbacks: { opencl: string[]; metal: string[] };
  /** The bytes of weights and constants, by the kind of op that reads them. The rest is structure. */
  bytesByOp: Record<string, number>;
  /** The passes that changed the graph. */
  passes: { name: string; rewrites: number; nodesBefore: number; nodesAfter: number }[];
  /** `null` without a compression option. */
  compression: { savedBytes: number; largestErrors: { name: string; relativeError: number }[] } | null;
}

/** What something lossy cost at the outputs, and the layers whose results it changed most. */
interface Loss {
  error: number;
  layers: { name: string; error: number }[];
}

export interface CheckReport {
  /** `passed` means that every output is within the threshold, but for near ties and a quantised source's rounding. */
  verdict: 'passed' | 'failed' | 'not-checked';
  /** What the file was compared with: the source graph on the same evaluator, or the answers in `testdir`. */
  against: 'source' | 'answers';
  threshold: number;
  /** Why it failed, when that is a loss that was asked for and no fault. */
  cause: 'compression' | 'approximation' | null;
  /** What the model ran on. */
  inputs: { name: string; shape: number[]; origin: 'given' | 'made-up' }[];
  /** `error` is the largest difference as a share of the largest expected value; `null` when shapes or NaNs differ. */
  outputs: { name: string; error: number | null; passed: boolean }[];
  /** The first tensor that differs, with the source node that makes it. */
  divergence: { tensor: string; node: string; op: string; error: number | null } | null;
  /** `null` unless the file rounds something that the source does not. */
  compression: Loss | null;
  /** Of GELU. It is measured only when an output is past the threshold, or the file is compressed. */
  approximation: Loss | null;
  /** Why it failed or was not checked, and warnings. */
  diagnostics: Diagnostic[];
}

export interface PassInfo {
  name: string;
  stage: string;
  summary: string;
  level: number;
  skippable: boolean;
  doneBy?: string;
}
