// Turns a call of the API into a job, in the same way on every host.
import type { CodeOptions, ConvertOptions, InspectOptions, MnnFiles, RewriteOptions } from './api.js';
import { failure } from './errors.js';
import { resultName } from './given-files.js';
import type { GraphRewrite } from './graph.js';
import type { JobControls } from './job.js';
import { toCoreOptions } from './options.js';
import type { CheckReport } from './reports.generated.js';
import type { Job } from './tasks.js';

export interface Caller<Source, Files> {
  sourceFiles(source: Source, companions: InspectOptions['companions']): Files | Promise<Files>;
  convertedFiles(converted: MnnFiles<Source>): Files | Promise<Files>;
  modelPathOf(files: Files): string;
  run<Result>(job: Job<Files>, controls: JobControls): Promise<Result>;
}

export class Calls<Source, Files> {
  readonly #caller: Caller<Source, Files>;

  constructor(caller: Caller<Source, Files>) {
    this.#caller = caller;
  }

  async #split(source: Source, { companions, signal, onProgress, onDump, ...rest }: ConvertOptions) {
    const job = { options: toCoreOptions(rest), source: await this.#caller.sourceFiles(source, companions) };
    return { job, controls: { signal, onProgress, onDump } };
  }

  async describe<Result>(task: 'inspect' | 'plan' | 'describeGraph', source: Source, options: ConvertOptions) {
    const { job, controls } = await this.#split(source, options);
    return this.#caller.run<Result>({ task, ...job }, controls);
  }

  /** Not run here, since each host has its own places for the result. */
  async conversion(source: Source, options: ConvertOptions) {
    const { job, controls } = await this.#split(source, options);
    return {
      job: { task: 'convert', ...job, name: resultName(this.#caller.modelPathOf(job.source)) },
      controls,
    } as const;
  }

  async check(source: Source, converted: MnnFiles<Source>, options: ConvertOptions): Promise<CheckReport> {
    const { job, controls } = await this.#split(source, options);
    return this.#caller.run(
      { task: 'check', ...job, converted: await this.#caller.convertedFiles(converted) },
      controls,
    );
  }

  async generateCode<Result>(files: MnnFiles<Source>, given: CodeOptions<Source>): Promise<Result> {
    const { name, signal, source, companions, ...rest } = given;
    const options = toCoreOptions(rest);
    if (!options.emit && !options.driver) throw failure('invalid-option', 'Give the option `emit` or `driver`');
    if (name !== undefined && (typeof name !== 'string' || !/^[^/\\]+$/.test(name))) {
      throw failure('invalid-option', 'name must be a file name without a folder');
    }
    const converted = await this.#caller.convertedFiles(files);
    const job = { converted, options, name: name ?? resultName(this.#caller.modelPathOf(converted)) };
    const origin = source === undefined ? {} : { origin: await this.#caller.sourceFiles(source, companions) };
    return this.#caller.run({ task: 'generateCode', ...job, ...origin }, { signal });
  }

  async rewriteGraph(text: string, { signal, ...rest }: RewriteOptions): Promise<GraphRewrite> {
    if (typeof text !== 'string') throw failure('invalid-option', 'The graph must be a string');
    return this.#caller.run({ task: 'rewriteGraph', text, options: toCoreOptions(rest) }, { signal });
  }
}
