// What a worker can be asked to do. The hosts differ only in where files come from and go to.
import { writeCompressionParams } from './compression-params.js';
import * as core from './core.js';
import { ConversionError } from './errors.js';
import type { HostFiles, Store, Written } from './host.js';
import type { CoreOptions } from './options.js';

export type Job<Files> = { options: CoreOptions } & (
  | { task: 'inspect' | 'plan' | 'describeGraph'; source: Files }
  | { task: 'convert'; source: Files; name: string }
  | { task: 'check'; source: Files; converted: Files }
  | { task: 'generateCode'; converted: Files; name: string; origin?: Files }
  | { task: 'rewriteGraph'; text: string }
  | { task: 'listPasses' }
);

export interface Host<Files, Result> {
  open(files: Files): HostFiles;
  /** Where results go. They must not replace `sources`. */
  storeFor(sources: HostFiles): Store<Result>;
}

export function asksForCheck({ check, testdir, checkInputs }: CoreOptions): boolean {
  return Boolean(check ?? (testdir || String(checkInputs ?? '')));
}

/** Writes the model, and then checks it and generates code if the options ask for that. */
export async function convertModel<Result>(
  module: WebAssembly.Module,
  files: HostFiles,
  { name, options }: { name: string; options: CoreOptions },
  store: Store<Result>,
  observer: core.Observer,
): Promise<Written<Result>> {
  const written = await core.writeModel(module, files, options, store, observer);
  if (asksForCheck(options)) {
    written.check = await core.checkModel(module, files, store.readBack(written), options, observer);
    if (written.check.verdict === 'failed') throw new ConversionError(written.check.diagnostics, written.check);
  }
  if ((options.emit || options.driver) && !written.files) {
    written.code = await core.writeCode(module, store.readBack(written), name, options, store, files);
  }
  if (options.saveCompressionParams) {
    const code = written.code ?? [];
    written.code = [...code, await writeCompressionParams(written.report, name, code.length, store)];
  }
  return written;
}

export function perform<Files, Result>(
  module: WebAssembly.Module,
  job: Job<Files>,
  host: Host<Files, Result>,
  observer: core.Observer,
): Promise<unknown> {
  const { options } = job;
  if (job.task === 'listPasses') return core.listPasses(module);
  if (job.task === 'rewriteGraph') return core.rewriteGraphText(module, job.text, options);
  const files = host.open('source' in job ? job.source : job.converted);
  switch (job.task) {
    case 'inspect':
      return core.inspectModel(module, files, options);
    case 'plan':
      return core.planModel(module, files, options, observer);
    case 'describeGraph':
      return core.describeGraphs(module, files, options);
    case 'convert':
      return convertModel(module, files, job, host.storeFor(files), observer);
    case 'check':
      return core.checkModel(module, files, host.open(job.converted), options, observer);
    case 'generateCode':
      return core.writeCode(
        module,
        files,
        job.name,
        options,
        host.storeFor(files),
        job.origin && host.open(job.origin),
      );
  }
}
