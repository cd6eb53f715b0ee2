// The part of the API that is the same in Node and in browsers.
import type { ModelOptions } from './options.generated.js';
import type { CheckReport, Report } from './reports.generated.js';

export type Content = Blob | ArrayBuffer | Uint8Array;

export interface Progress {
  stage: 'import' | 'optimize' | 'calibrate' | 'repair' | 'write' | 'check';
  /** Counts nodes, passes, bytes or ops, by stage. */
  done: number;
  total: number;
}

export interface InspectOptions extends ModelOptions {
  /** Files that the model or the options refer to, such as ONNX external data. A model given by path finds its own. */
  companions?: readonly File[] | Readonly<Record<string, Content>>;
  /** Stops the work; the promise then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface CheckOptions extends InspectOptions {
  onProgress?: (progress: Progress) => void;
}

export interface ConvertOptions extends CheckOptions {
  /** With `dumpPass`: called with the graph's text after each pass that changed it. */
  onDump?: (pass: string, graph: string) => void;
}

export interface CodeOptions<Source = Content> extends InspectOptions {
  /**
   * The model that the file was converted from, with the options of that conversion. The programs then preprocess
   * inputs as it does, and make up inputs that it takes.
   */
  source?: Source;
  /** The model's file name, by which the programs load it. */
  name?: string;
}

export type RewriteOptions = Omit<InspectOptions, 'companions'>;

export interface GeneratedFile<T = Blob> {
  name: string;
  content: T;
  /** Whether it is a program or settings, as opposed to data that a program loads. */
  isText: boolean;
}

/** A `.mnn` file, with its `.mnn.weight` file if it has one. A result of `convert` will do. */
export interface MnnFiles<T = Content> {
  model: T;
  weights?: T | undefined;
}

export interface Converted {
  report: Report;
  /** The `.mnn` file. */
  model: Blob;
  /** The `.mnn.weight` file, when weights are stored outside the model. */
  weights?: Blob;
  /** With the option `check`, `checkInputs` or `testdir`. */
  check?: CheckReport;
  /** With the option `emit` or `driver`. */
  code?: GeneratedFile[];
  /** Of a language model: all the files of its folder, `model` and `weights` among them. */
  files?: GeneratedFile[];
  /** Frees the browser storage behind the blobs, which cannot be read afterwards. */
  dispose(): Promise<void>;
}
