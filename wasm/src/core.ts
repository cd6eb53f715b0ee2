// Drives the WebAssembly module. Each call gets a fresh instance, so a trap cannot harm the next one.
import createModule, { type MainModule } from 'tomnn-core';
import type { Progress } from './api.js';
import { ConversionError, diagnosticsOf, failure } from './errors.js';
import type { HostFiles, HostSink, OpenSink, Written } from './host.js';
import { inflateInto } from './inflate.js';
import type { CoreOptions } from './options.js';
import type { Diagnostic, Inspection, PassInfo, Report } from './report.js';

export interface Observer {
  onProgress?: ((progress: Progress) => void) | undefined;
  onDump?: ((pass: string, graph: string) => void) | undefined;
  /** Awaited between the steps of writing. */
  betweenSteps?: () => Promise<void>;
}

const PROGRESS_INTERVAL_MS = 50;

async function withInstance<T>(module: WebAssembly.Module, use: (core: MainModule) => T | Promise<T>): Promise<T> {
  let lastWords: string | undefined;
  const core = await createModule({
    inflateInto,
    locateFile: (name: string) => name,
    printErr(line: string) {
      lastWords ??= line;
    },
    instantiateWasm(imports: WebAssembly.Imports, receive: (instance: WebAssembly.Instance) => void) {
      receive(new WebAssembly.Instance(module, imports));
    },
  });
  try {
    return await use(core);
  } catch (error) {
    // A failed assertion prints its text and then traps.
    throw error instanceof WebAssembly.RuntimeError && lastWords ? new Error(lastWords) : error;
  }
}

function unwrap<T>(outcome: string): T {
  const { value, diagnostics } = JSON.parse(outcome) as { value: T; diagnostics?: Diagnostic[] };
  if (diagnostics) throw new ConversionError(diagnostics);
  return value;
}

/** Turns an exception into a value, since C++ cannot catch it. */
function attempt<T>(action: () => T): { value: T } | { error: Diagnostic | undefined } {
  try {
    return { value: action() };
  } catch (error) {
    return { error: diagnosticsOf(error)[0] };
  }
}

function filesForCore(files: HostFiles) {
  const open = (path: string) => {
    const file = files.open(path);
    return file && { size: file.size, read: (at: number, out: Uint8Array) => attempt(() => file.read(at, out)) };
  };
  return { open: (path: string) => attempt(() => open(path)) };
}

/** Holds the core to the size that it announced, on which the hosts rely. */
function sinkForCore(sink: HostSink<unknown> | undefined, size: number) {
  let written = 0;
  const mismatch = () => failure('internal', `The writer announced ${size} bytes but gave ${written}`);
  const append = (bytes: Uint8Array) => {
    written += bytes.length;
    if (written > size) throw mismatch();
    sink?.append(bytes);
  };
  return {
    append: (bytes: Uint8Array) => attempt(() => append(bytes)),
    checkWhole() {
      if (written !== size) throw mismatch();
    },
  };
}

function throttled(onProgress: Observer['onProgress']) {
  let lastStage = '';
  let lastTime = 0;
  return (stage: Progress['stage'], done: number, total: number) => {
    if (!onProgress) return;
    if (stage === lastStage && done < total && Date.now() - lastTime < PROGRESS_INTERVAL_MS) return;
    lastStage = stage;
    lastTime = Date.now();
    onProgress({ stage, done, total });
  };
}

export function listPasses(module: WebAssembly.Module): Promise<PassInfo[]> {
  return withInstance(module, (core) => JSON.parse(core.listPasses()));
}

export function inspectModel(module: WebAssembly.Module, files: HostFiles, options: CoreOptions): Promise<Inspection> {
  return withInstance(module, (core) => unwrap(core.inspect(filesForCore(files), files.modelPath, options)));
}

export function convertModel<Result>(
  module: WebAssembly.Module,
  files: HostFiles,
  options: CoreOptions,
  openSink: OpenSink<Result>,
  observer: Observer,
): Promise<Written<Result>> {
  return withInstance(module, async (core) => {
    const progress = throttled(observer.onProgress);
    const dump = (pass: string, graph: string) => observer.onDump?.(pass, graph);
    // Never deleted: its memory goes with the instance.
    const conversion = new core.Conversion(filesForCore(files), { progress, dump });
    const { modelBytes, weightBytes } = unwrap<Report>(conversion.plan(files.modelPath, options));

    const model = await openSink('model', modelBytes);
    const weights = weightBytes > 0 ? await openSink('weights', weightBytes) : undefined;
    const sinks = [sinkForCore(model, modelBytes), sinkForCore(weights, weightBytes)] as const;
    for (let more = true; more; ) {
      progress('write', conversion.bytesWritten(), modelBytes + weightBytes);
      await files.prefetch?.(conversion.upcomingReads());
      more = unwrap(conversion.writeStep(...sinks));
      await observer.betweenSteps?.();
    }
    for (const sink of sinks) sink.checkWhole();
    progress('write', modelBytes + weightBytes, modelBytes + weightBytes);

    const report: Report = JSON.parse(conversion.report());
    return { report, model: await model.finish(), ...(weights && { weights: await weights.finish() }) };
  });
}
