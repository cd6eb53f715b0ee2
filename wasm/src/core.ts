// The core's entry points, on a host's files.
import type { MainModule } from 'tomnn-core';
import type { GeneratedFile, Progress } from './api.js';
import type { GraphRewrite, ModelGraphs } from './graph.js';
import type { HostFiles, Store, Written } from './host.js';
import { CoreFiles, sinkForCore, unwrap, withInstance } from './instance.js';
import type { CoreOptions } from './options.js';
import { LANGUAGE_MODEL } from './paths.js';
import type { CheckReport, Inspection, PassInfo, Report } from './reports.generated.js';

export interface Observer {
  onProgress?: ((progress: Progress) => void) | undefined;
  onDump?: ((pass: string, graph: string) => void) | undefined;
  /** Awaited between the steps of writing. */
  betweenSteps?: () => Promise<void>;
}

type Module = WebAssembly.Module;

const PROGRESS_INTERVAL_MS = 50;

function observerForCore({ onProgress, onDump }: Observer) {
  let lastStage = '';
  let lastTime = 0;
  return {
    progress(stage: Progress['stage'], done: number, total: number) {
      if (!onProgress) return;
      if (stage === lastStage && done < total && Date.now() - lastTime < PROGRESS_INTERVAL_MS) return;
      lastStage = stage;
      lastTime = Date.now();
      onProgress({ stage, done, total });
    },
    dump: (pass: string, graph: string) => onDump?.(pass, graph),
  };
}

/** A file that changed meanwhile gave a mixture, which makes the result void, and a refusal too. */
async function withFiles<T>(module: Module, files: HostFiles[], use: (core: MainModule) => T | Promise<T>): Promise<T> {
  const [first, ...others] = files;
  try {
    return await (others.length > 0 ? withFiles(module, others, use) : withInstance(module, use));
  } finally {
    first?.release?.();
  }
}

export function listPasses(module: Module): Promise<PassInfo[]> {
  return withInstance(module, (core) => JSON.parse(core.listPasses()));
}

export function listOps(module: Module, format: string): Promise<string[]> {
  return withInstance(module, (core) => {
    const ops = unwrap<{ name: string }[]>(core.listOps(format));
    return [...new Set(ops.map(({ name }) => name))];
  });
}

export function inspectModel(module: Module, files: HostFiles, options: CoreOptions): Promise<Inspection> {
  return withFiles(module, [files], (core) => {
    const coreFiles = new CoreFiles(files);
    const inspection = unwrap<Inspection>(core.inspect(coreFiles, files.modelPath, options), coreFiles);
    return { ...inspection, diagnostics: coreFiles.nameMissing(inspection.diagnostics) };
  });
}

export function describeGraphs(module: Module, files: HostFiles, options: CoreOptions): Promise<ModelGraphs> {
  return withFiles(module, [files], (core) => {
    const coreFiles = new CoreFiles(files);
    return unwrap(core.describeGraphs(coreFiles, files.modelPath, options), coreFiles);
  });
}

export function rewriteGraphText(module: Module, text: string, options: CoreOptions): Promise<GraphRewrite> {
  return withInstance(module, (core) => unwrap(core.rewriteGraphText(text, options)));
}

export function planModel(module: Module, files: HostFiles, options: CoreOptions, observer: Observer): Promise<Report> {
  return withFiles(module, [files], (core) => {
    const coreFiles = new CoreFiles(files);
    return unwrap(new core.Conversion(coreFiles, observerForCore(observer)).plan(files.modelPath, options), coreFiles);
  });
}

interface PlannedFile {
  name: string;
  isText: boolean;
  size: number;
}

async function writePlanned<Result>(
  planned: PlannedFile[],
  store: Store<Result>,
  write: (index: number, sink: ReturnType<typeof sinkForCore>) => string,
): Promise<GeneratedFile<Result>[]> {
  const files: GeneratedFile<Result>[] = [];
  for (const [index, { size, ...file }] of planned.entries()) {
    const sink = await store.create({ index, name: file.name }, size);
    const counted = sinkForCore(sink, size);
    unwrap(write(index, counted));
    counted.checkWhole();
    files.push({ ...file, content: await sink.finish() });
  }
  return files;
}

export function writeModel<Result>(
  module: Module,
  files: HostFiles,
  options: CoreOptions,
  store: Store<Result>,
  observer: Observer,
): Promise<Written<Result>> {
  return withFiles(module, [files], async (core) => {
    const coreFiles = new CoreFiles(files);
    const coreObserver = observerForCore(observer);
    // Never deleted: its memory goes with the instance.
    const conversion = new core.Conversion(coreFiles, coreObserver);
    const { format, modelBytes, weightBytes } = unwrap<Report>(conversion.plan(files.modelPath, options), coreFiles);

    const model = await store.create('model', modelBytes);
    // Scripts open the file that they asked for, even if it is empty. But JSON refers to a file that must stay.
    const hasWeightFile = weightBytes > 0 || (options.saveExternalData && format !== 'JSON');
    const weights = hasWeightFile ? await store.create('weights', weightBytes) : undefined;
    const sinks = [sinkForCore(model, modelBytes), sinkForCore(weights, weightBytes)] as const;
    for (let more = true; more; ) {
      coreObserver.progress('write', conversion.bytesWritten(), modelBytes + weightBytes);
      await files.prefetch?.(conversion.upcomingReads());
      more = unwrap(conversion.writeStep(...sinks));
      await Promise.all([model.endStep?.(), weights?.endStep?.()]);
      await observer.betweenSteps?.();
    }
    for (const sink of sinks) sink.checkWhole();
    coreObserver.progress('write', modelBytes + weightBytes, modelBytes + weightBytes);

    const report: Report = JSON.parse(conversion.report());
    const written: Written<Result> = { report, model: await model.finish() };
    if (weights) written.weights = await weights.finish();
    if (!report.language || written.weights === undefined) return written;
    const others = await writePlanned(JSON.parse(conversion.sideFiles()), store, (index, sink) =>
      conversion.writeSideFile(index, sink),
    );
    written.files = [
      { name: LANGUAGE_MODEL, isText: false, content: written.model },
      { name: `${LANGUAGE_MODEL}.weight`, isText: false, content: written.weights },
      ...others,
    ];
    return written;
  });
}

export function checkModel(
  module: Module,
  source: HostFiles,
  converted: HostFiles,
  options: CoreOptions,
  observer: Observer,
): Promise<CheckReport> {
  return withFiles(module, [source, converted], (core) => {
    const [sourceFiles, convertedFiles] = [new CoreFiles(source), new CoreFiles(converted)];
    const progress = observerForCore(observer);
    return unwrap(
      core.check(sourceFiles, source.modelPath, convertedFiles, converted.modelPath, options, progress),
      sourceFiles,
    );
  });
}

/** `name` is the model's file name, as the programs are to know it. */
export function writeCode<Result>(
  module: Module,
  converted: HostFiles,
  name: string,
  options: CoreOptions,
  store: Store<Result>,
  source: HostFiles | undefined,
): Promise<GeneratedFile<Result>[]> {
  return withFiles(module, source ? [source, converted] : [converted], async (core) => {
    const code = new core.Code(new CoreFiles(converted));
    if (source) code.setSource(new CoreFiles(source), source.modelPath);
    const planned = unwrap<PlannedFile[]>(code.plan(converted.modelPath, name, options));
    return writePlanned(planned, store, (index, sink) => code.write(index, sink));
  });
}
