// What a host gives the core: native/vfs/file.hpp in JavaScript. Members throw a ConversionError when they fail.
import type { GeneratedFile } from './api.js';
import type { CheckReport, Report } from './reports.generated.js';

export interface HostFile {
  readonly size: number;
  /** Fills all of `out`, a view of the module's heap. */
  read(offset: number, out: Uint8Array): void;
}

export interface FileRange {
  path: string;
  offset: number;
  size: number;
}

export interface HostFiles {
  readonly modelPath: string;
  open(path: string): HostFile | undefined;
  /** The names in a folder; `undefined` when the path is no folder. */
  list(path: string): string[] | undefined;
  /** For hosts whose synchronous reads are slow: called with what the next step will read. */
  prefetch?(ranges: FileRange[]): Promise<void>;
  /** Called each time the core has finished with the files. Throws if one has changed since it was first opened. */
  release?(): void;
}

export interface HostSink<Result> {
  /** `bytes` is a view of the module's heap, valid only during the call. */
  append(bytes: Uint8Array): void;
  /** Awaited after each step of writing a model, for a sink that writes while the next step runs. */
  endStep?(): Promise<void>;
  finish(): Result | Promise<Result>;
}

/** The model, its weights, or one of the generated files. */
export type Part = 'model' | 'weights' | { index: number; name: string };

export interface Store<Result> {
  create(part: Part, size: number): HostSink<Result> | Promise<HostSink<Result>>;
  /** The finished model and its weights, as files. */
  readBack(written: Written<Result>): HostFiles;
}

export interface Written<Result> {
  report: Report;
  model: Result;
  weights?: Result;
  check?: CheckReport;
  code?: GeneratedFile<Result>[];
  /** All of a language model's folder, the model and its weights too. */
  files?: GeneratedFile<Result>[];
}
