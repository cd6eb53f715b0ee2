// One model on the page: its files, its options, and everything that the converter has said of it.
import {
  type CheckReport,
  ConversionError,
  type Converted,
  check,
  convert,
  type Diagnostic,
  describeGraph,
  generateCode,
  type Inspection,
  inspect,
  listPasses,
  type ModelGraphs,
  type ModelOptions,
  plan,
} from 'tomnn';
import { resultBytes } from '../../../wasm/src/wording.js';
import type { GivenFile } from '../files/given.js';
import { outputName, type Source } from '../files/pairing.js';
import { Download, release } from './download.js';
import { areSame, fileOptions, OPTIONS, type OptionChanges, optionsOfGroup, withChanges } from './options.js';
import { PRESET_NAMES, type Size, sizeOf, withSize } from './presets.js';
import { Queue, Task } from './task.js';

export const TABS = ['model', 'graph', 'result', 'code'] as const;

/** What the user is looking at. */
export interface View {
  tab: (typeof TABS)[number];
  side: 'before' | 'after';
  program: 'driver' | 'emit';
  language: 'python' | 'cpp';
}

export interface Result {
  converted: Converted;
  downloads: Download[];
  /** With `dumpPass`: the start of the graph's text after each pass. */
  dumps: Map<string, string>;
}

export interface CodeFile {
  download: Download;
  /** The start of a text file. */
  text: string | undefined;
}

/** More text than this would stall the page. */
export const LONGEST_TEXT = 60_000;
/** The check runs the model twice, so a larger one waits to be asked. */
const LARGEST_CHECKED_UNASKED = 30e6;

// Apart, so that a long check or estimate holds up no conversion.
const queues = { inspect: new Queue(), estimate: new Queue(), convert: new Queue(), check: new Queue() };

const isError = ({ severity }: Diagnostic) => severity === 'error';

function failToSave(cause: unknown): never {
  throw new ConversionError([{ code: 'write-failed', severity: 'error', message: String(cause) }]);
}

export class Model {
  options: ModelOptions;
  view: View = { tab: 'model', side: 'before', program: 'driver', language: 'python' };
  /** The latest inspection that succeeded. It outlives a wrong option, so that the option can be put right. */
  description: Inspection | undefined;

  readonly #changed = () => this.onChange();
  readonly inspection = new Task<Inspection>(this.#changed, queues.inspect);
  readonly estimates = new Map<Size, Task<number>>();
  readonly conversion = new Task<Result>(this.#changed, queues.convert, ({ downloads, converted }) =>
    release(downloads, converted.dispose),
  );
  /** Of a language model's folder: its zip, or the name under which it was saved. */
  readonly saving = new Task<Download | string>(this.#changed, new Queue(), (saved) =>
    release(saved instanceof Download ? [saved] : []),
  );
  readonly check = new Task<CheckReport>(this.#changed, queues.check);
  readonly graph = new Task<ModelGraphs>(this.#changed);
  readonly code = new Task<CodeFile[]>(this.#changed, new Queue(), (files) =>
    release(files.map(({ download }) => download)),
  );
  readonly passSummaries = new Task<Map<string, string>>(this.#changed);

  constructor(
    public source: Source,
    private readonly onChange: () => void,
  ) {
    this.options = withChanges({}, { prototxt: source.prototxt });
    for (const size of [...PRESET_NAMES, 'custom'] as const) {
      this.estimates.set(size, new Task(this.#changed, queues.estimate));
    }
  }

  /** Why the model cannot be converted as it is. */
  get blockers(): Diagnostic[] {
    const { inspection, conversion } = this;
    const found = (inspection.value?.diagnostics ?? inspection.diagnostics).filter(isError);
    return found.length > 0 ? found : conversion.diagnostics.filter(isError);
  }

  get missingFiles(): string[] {
    return [...new Set(this.blockers.flatMap(({ file }) => file ?? []))];
  }

  /** A conversion that failed may be tried again: storage may have been full. */
  get canConvert(): boolean {
    const isRefused = this.inspection.state.is === 'failed' || this.inspection.value?.diagnostics.some(isError);
    return !isRefused && !this.conversion.isBusy && !this.conversion.value;
  }

  show(view: Partial<View>): void {
    this.view = { ...this.view, ...view };
    if (view.program || view.language) this.code.reset();
    this.onChange();
  }

  /** `files` are those that the changed options name. */
  change(changes: OptionChanges, files: GivenFile[] = []): void {
    const before = this.#fileOptions(this.options);
    this.options = withChanges(this.options, changes);
    const after = this.#fileOptions(this.options);
    const added = Object.fromEntries(files.map(({ path, file }) => [path, file]));
    this.source = { ...this.source, companions: { ...this.source.companions, ...added } };

    const hasNewFile = files.length > 0 && Object.keys(changes).some((name) => name in after);
    if (hasNewFile || !areSame(withSize(before, 'original'), withSize(after, 'original'))) this.forget();
    else if (!areSame(before, after)) this.#forgetSize();
    else {
      this.code.reset();
      if (OPTIONS.some(({ name, group }) => group === 'Check' && name in changes)) this.check.reset();
    }
  }

  complete(source: Source): void {
    this.source = source;
    if (source.prototxt) this.options = withChanges(this.options, { prototxt: source.prototxt });
    this.forget();
  }

  /** Stops all work, and frees all results. */
  forget(): void {
    for (const task of [this.inspection, ...this.estimates.values()]) task.reset();
    this.#forgetSize();
  }

  #forgetSize(): void {
    for (const task of [this.check, this.code, this.saving, this.conversion, this.graph]) task.reset();
    for (const [size, task] of this.estimates) if (size === 'custom' || task.state.is === 'cancelled') task.reset();
    if (this.view.tab === 'result' || this.view.tab === 'code') this.show({ tab: 'model' });
  }

  cancel(): void {
    for (const task of [this.conversion, this.inspection, this.graph, ...this.estimates.values()]) task.cancel();
  }

  /** Starts whatever the page is about to show and does not have yet. */
  prepare(isShown: boolean): void {
    if (this.inspection.isIdle) void this.#inspect();
    if (!isShown || !this.inspection.value) return;
    if (this.blockers.length === 0) this.#estimate();
    const { tab } = this.view;
    if (tab === 'graph' && this.graph.isIdle) {
      void this.graph.run(async ({ signal }) => {
        const described = describeGraph(this.source.model, { ...this.#call(), signal });
        return (await Promise.all([described, import('../graph/index.js')]))[0];
      });
    }
    if (tab === 'code' && this.code.isIdle) this.#generateCode();
    if (tab === 'result' && this.passSummaries.isIdle) {
      void this.passSummaries.run(async () => new Map((await listPasses()).map((pass) => [pass.name, pass.summary])));
    }
  }

  async convert(): Promise<void> {
    if (this.inspection.state.is === 'cancelled') this.inspection.reset();
    const result = await this.conversion.run(async (controls) => {
      const dumps = new Map<string, string>();
      const onDump = (pass: string, graph: string) => dumps.set(pass, graph.slice(0, LONGEST_TEXT));
      const converted = await convert(this.source.model, { ...this.#call(), ...controls, onDump });
      const name = outputName(this.source);
      const downloads = [new Download(name, converted.model)];
      if (converted.weights) downloads.push(new Download(`${name}.weight`, converted.weights));
      return { converted, downloads, dumps };
    });
    if (!result) return;
    if (this.view.tab === 'model') this.show({ tab: 'result' });
    if (result.converted.report.sourceBytes <= LARGEST_CHECKED_UNASKED) this.runCheck();
  }

  runCheck(): void {
    const converted = this.conversion.value?.converted;
    if (!converted) return;
    const { model, companions } = this.source;
    void this.check.run((controls) => check(model, converted, { ...this.options, companions, ...controls }));
  }

  async saveAsZip(): Promise<void> {
    const files = this.conversion.value?.converted.files ?? [];
    const name = outputName(this.source);
    const zip = await this.saving.run(async (controls) => {
      const { zipOf } = await import('../files/save-folder.js');
      return new Download(`${name}.zip`, await zipOf(name, files, controls).catch(failToSave));
    });
    if (zip instanceof Download) zip.start();
  }

  async saveAsFolder(): Promise<void> {
    const files = this.conversion.value?.converted.files ?? [];
    // It rejects when the user cancels.
    const parent = await window.showDirectoryPicker?.({ mode: 'readwrite' }).catch(() => undefined);
    if (!parent) return;
    await this.saving.run(async (controls) => {
      const { saveInto } = await import('../files/save-folder.js');
      return saveInto(parent, outputName(this.source), files, controls).catch(failToSave);
    });
  }

  #fileOptions(options: ModelOptions): ModelOptions {
    // A language model's folder holds the runtime's settings too.
    return { ...fileOptions(options), ...(this.source.isLanguageModel && optionsOfGroup(options, 'Runtime')) };
  }

  #call(size: Size = 'custom') {
    return { ...this.#fileOptions(withSize(this.options, size)), companions: this.source.companions };
  }

  async #inspect(): Promise<void> {
    const inspection = await this.inspection.run(({ signal }) =>
      inspect(this.source.model, { ...this.#call('original'), signal }),
    );
    this.description = inspection ?? this.description;
    this.onChange();
  }

  #estimate(): void {
    for (const [size, task] of this.estimates) {
      if (!task.isIdle || (size === 'custom' && sizeOf(this.options) !== 'custom')) continue;
      void task.run(async ({ signal }) => {
        return resultBytes(await plan(this.source.model, { ...this.#call(size), signal }));
      });
    }
  }

  #generateCode(): void {
    const converted = this.conversion.value?.converted;
    if (!converted) return;
    const wanted = { [this.view.program]: this.view.language, ...optionsOfGroup(this.options, 'Runtime') };
    const origin = { ...this.#call(), source: this.source.model };
    void this.code.run(async ({ signal }) => {
      const files = await generateCode(converted, { ...origin, ...wanted, name: outputName(this.source), signal });
      return Promise.all(
        files.map(async ({ name, content, isText }) => ({
          text: isText ? await content.slice(0, LONGEST_TEXT).text() : undefined,
          download: new Download(name, content),
        })),
      );
    });
  }
}
