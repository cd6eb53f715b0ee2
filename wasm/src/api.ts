// The part of the API that is the same in Node and in browsers.
import type { ModelOptions } from './options.generated.js';
import type { Report } from './report.js';

export type Content = Blob | ArrayBuffer | Uint8Array;

export interface Progress {
  stage: 'import' | 'optimize' | 'write';
  /** Counts nodes, passes or bytes, by stage. */
  done: number;
  total: number;
}

export interface InspectOptions extends ModelOptions {
  /** Files that the model refers to, such as ONNX external data. A model given by path finds its own. */
  companions?: readonly File[] | Readonly<Record<string, Content>>;
  /** Stops the work; the promise then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface ConvertOptions extends InspectOptions {
  onProgress?: (progress: Progress) => void;
  /** With `dumpPass`: called with the graph's text after each pass that changed it. */
  onDump?: (pass: string, graph: string) => void;
}

export interface Converted {
  report: Report;
  /** The `.mnn` file. */
  model: Blob;
  /** The `.mnn.weight` file, when weights are stored outside the model. */
  weights?: Blob;
  /** Frees the browser storage behind the blobs, which cannot be read afterwards. */
  dispose(): Promise<void>;
}
