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
import type { Naming } from '../files/naming.js';
import type { Source } from '../files/pairing.js';
import { Download, downloadsOf, release } from './download.js';
import {
  areSame,
  fileOptions,
  OPTIONS,
  type OptionChanges,
  type OptionSpec,
  optionsOfGroup,
  withChanges,
} from './options.js';
import { PRESET_NAMES, type Preset, type Size, sizeOf, withSize } from './presets.js';
import { checkOptions, companionsWith, conversionOptions } from './samples.js';
import { withTargetThreshold } from './targets.js';
import { Queue, Task } from './task.js';
import { runTrial, type Trial } from './trials.js';

export const TABS = ['model', 'graph', 'result', 'code'] as const;

/** What the user is looking at. */
export interface View {
  tab: (typeof TABS)[number];
  side: 'before' | 'after';
  program: 'driver' | 'emit';
  language: 'python' | 'cpp';
  /** In the graph. */
  search: string;
  /** The largest error that the user accepts, by which the chart picks a size. */
  budget: number | undefined;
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
/** The trials run it hundreds of times. */
const LARGEST_TRIED_UNASKED = 5e6;

// Apart, so that a long check or estimate holds up no conversion.
const queues = {
  inspect: new Queue(),
  estimate: new Queue(),
  convert: new Queue(),
  check: new Queue(),
  trial: new Queue(),
};

const isError = ({ severity }: Diagnostic) => severity === 'error';

function failToSave(cause: unknown): never {
  throw new ConversionError([{ code: 'write-failed', severity: 'error', message: String(cause) }]);
}

export class Model {
  options: ModelOptions;
  view: View = { tab: 'model', side: 'before', program: 'driver', language: 'python', search: '', budget: undefined };
  samples: File[] = [];
  /** The fields whose text is no value, with that text. Converting would leave it out without a word. */
  readonly rejected = new Map<string, string>();
  /** A field has text that is not entered yet, and that may remove what blocks the model. */
  isBeingEdited = false;
  /** The latest inspection that succeeded. It outlives a wrong option, so that the option can be put right. */
  description: Inspection | undefined;
  /** Settles with the inspection that is under way. */
  inspected = Promise.resolve();

  readonly #changed = () => this.onChange();
  readonly inspection = new Task<Inspection>(this.#changed, queues.inspect);
  readonly estimates = new Map<Size, Task<number>>();
  readonly trials = new Map<Preset, Task<Trial>>();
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
    public naming: Naming,
    private readonly onChange: () => void,
  ) {
    this.options = withChanges({}, { prototxt: source.prototxt });
    for (const size of [...PRESET_NAMES, 'custom'] as const) {
      this.estimates.set(size, new Task(this.#changed, queues.estimate));
    }
    for (const preset of PRESET_NAMES) this.trials.set(preset, new Task(this.#changed, queues.trial));
  }

  /** Why the model cannot be converted as it is. */
  get blockers(): Diagnostic[] {
    const { inspection, conversion } = this;
    const found = (inspection.value?.diagnostics ?? inspection.diagnostics).filter(isError);
    return found.length > 0 ? found : conversion.diagnostics.filter(isError);
  }

  get isBlocked(): boolean {
    return this.blockers.length > 0;
  }

  get missingFiles(): string[] {
    return [...new Set(this.blockers.flatMap(({ file }) => file ?? []))];
  }

  get presets(): Preset[] {
    return PRESET_NAMES.filter((name) => name !== 'int8' || !this.source.isLanguageModel);
  }

  get hasTrials(): boolean {
    return this.samples.length > 0 && !this.source.isLanguageModel;
  }

  /** As the command would be given them. */
  get commandOptions(): ModelOptions {
    return conversionOptions(this.options, this.samples);
  }

  /** A conversion that failed may be tried again: storage may have been full. */
  get canConvert(): boolean {
    const isRefused = this.inspection.state.is === 'failed' || this.inspection.value?.diagnostics.some(isError);
    return !isRefused && this.rejected.size === 0 && !this.conversion.isBusy && !this.conversion.value;
  }

  show(view: Partial<View>): void {
    this.view = { ...this.view, ...view };
    if (view.program || view.language) this.code.reset();
    this.onChange();
  }

  setEditing(isBeingEdited: boolean): void {
    this.isBeingEdited = isBeingEdited;
    this.onChange();
  }

  /** Without `text`, the field is right again. */
  reject(field: string, text: string | undefined): void {
    if (text === undefined) this.rejected.delete(field);
    else this.rejected.set(field, text);
    this.onChange();
  }

  /** `files` are those that the changed options name. */
  change(changes: OptionChanges, files: GivenFile[] = []): void {
    const before = this.#fileOptions(this.options);
    // Those of inputs that a cut takes away could not be put right.
    if ('inputs' in changes || 'outputs' in changes) this.#acceptShapes();
    this.options = withChanges(this.options, changes);
    const after = this.#fileOptions(this.options);
    const added = Object.fromEntries(files.map(({ path, file }) => [path, file]));
    this.source = { ...this.source, companions: { ...this.source.companions, ...added } };

    const hasNewFile = files.length > 0 && Object.keys(changes).some((name) => name in after);
    if (hasNewFile || !areSame(withSize(before, 'original'), withSize(after, 'original'))) this.forget();
    else if (!areSame(before, after)) this.#forgetSize();
    else {
      this.code.reset();
      const steersCheck = ({ name, group }: OptionSpec) => name in changes && (group === 'Check' || name === 'memory');
      if (OPTIONS.some(steersCheck)) for (const task of [this.check, ...this.trials.values()]) task.reset();
    }
  }

  /** Adds to the tensors at which the model starts or ends. The Model tab shows a cut, and can undo it. */
  cut(option: 'inputs' | 'outputs', tensors: string[]): void {
    // An end behind a blocker would keep the blocker.
    const earlier = option === 'outputs' && this.isBlocked ? [] : (this.options[option] ?? []);
    this.change({ [option]: [...new Set([...earlier, ...tensors])] });
    this.show({ tab: 'model' });
  }

  /** Converts at once, with these changes. */
  retry(changes: OptionChanges): void {
    this.change(changes);
    if (this.canConvert) void this.convert();
  }

  setSamples(samples: File[]): void {
    this.samples = samples;
    if (samples.length === 0) this.options = withChanges(this.options, { int8: undefined, maxError: undefined });
    for (const task of this.trials.values()) task.reset();
    this.#forgetSize();
    if (this.hasTrials) this.show({ tab: 'result' });
  }

  complete(source: Source): void {
    this.source = source;
    this.options = withChanges(this.options, { prototxt: source.prototxt });
    this.forget();
  }

  /** Stops all work, and frees all results. */
  forget(): void {
    for (const task of [this.inspection, ...this.estimates.values(), ...this.trials.values()]) task.reset();
    this.#forgetSize();
  }

  #acceptShapes(): void {
    for (const field of this.rejected.keys()) if (field.startsWith('inputShape ')) this.rejected.delete(field);
  }

  #forgetSize(): void {
    for (const task of [this.check, this.code, this.saving, this.conversion, this.graph]) task.reset();
    this.estimates.get('custom')?.reset();
    if (this.inspection.state.is === 'cancelled') this.inspection.reset();
    if ((this.view.tab === 'result' && !this.hasTrials) || this.view.tab === 'code') this.show({ tab: 'model' });
  }

  /** The sizes are still worked out after a conversion is cancelled, since the next step is often a smaller one. */
  cancel(): void {
    (this.conversion.isBusy ? this.conversion : this.inspection).cancel();
    this.graph.cancel();
  }

  /** Starts whatever the page is about to show and does not have yet. */
  prepare(isShown: boolean): void {
    if (this.inspection.isIdle) this.inspected = this.#inspect();
    if (!isShown || !this.inspection.value) return;
    if (!this.isBlocked) this.#estimate();
    const isSmall = this.inspection.value.sourceBytes <= LARGEST_TRIED_UNASKED;
    if (!this.isBlocked && isSmall && this.trials.get('original')?.isIdle) this.runTrials();
    const { tab } = this.view;
    if (tab === 'graph' && this.graph.isIdle) {
      void this.graph.run(async ({ signal }) => {
        const described = describeGraph(this.source.model, { ...this.#quickCall(), signal });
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
      return { converted, downloads: downloadsOf(converted, this.naming.output), dumps };
    });
    if (!result) return;
    if (this.view.tab === 'model') this.show({ tab: 'result' });
    if (result.converted.report.sourceBytes <= LARGEST_CHECKED_UNASKED) this.runCheck();
  }

  runCheck(): void {
    const converted = this.conversion.value?.converted;
    if (!converted) return;
    void this.check.run((controls) => check(this.source.model, converted, { ...this.#checkCall(), ...controls }));
  }

  runTrials(): void {
    for (const [preset, task] of this.hasTrials ? this.trials : []) {
      const options = { conversion: this.#call(preset), check: this.#checkCall(preset) };
      if (!task.value) void task.run((controls) => runTrial(this.source.model, options, controls));
    }
  }

  async saveAsZip(): Promise<void> {
    const files = this.conversion.value?.converted.files ?? [];
    const name = this.naming.output;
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
      return saveInto(parent, this.naming.output, files, controls).catch(failToSave);
    });
  }

  #fileOptions(options: ModelOptions): ModelOptions {
    // A language model's folder holds the runtime's settings too.
    return { ...fileOptions(options), ...(this.source.isLanguageModel && optionsOfGroup(options, 'Runtime')) };
  }

  #call(size: Size = 'custom') {
    const options = conversionOptions(this.#fileOptions(withSize(this.options, size)), this.samples);
    return { ...options, companions: companionsWith(this.source, this.samples) };
  }

  /** Without what runs the model, which takes long and changes the graph and the size only a little. */
  #quickCall(size: Size = 'custom') {
    const precision = this.source.isLanguageModel ? this.options.precision : undefined;
    const options = withChanges(this.#fileOptions(withSize(this.options, size)), { precision });
    return { ...options, companions: this.source.companions };
  }

  #checkCall(size: Size = 'custom') {
    const sized = withSize(this.options, size);
    const options = checkOptions(
      this.source.isLanguageModel ? sized : withTargetThreshold(sized),
      this.samples,
      this.source,
    );
    return { ...options, companions: companionsWith(this.source, this.samples) };
  }

  async #inspect(): Promise<void> {
    const inspection = await this.inspection.run(({ signal }) =>
      inspect(this.source.model, { ...this.#quickCall('original'), signal }),
    );
    this.description = inspection ?? this.description;
    this.onChange();
  }

  #estimate(): void {
    for (const [size, task] of this.estimates) {
      const { int8, maxError } = withSize(this.options, size);
      if (!task.isIdle || int8 || maxError || (size === 'custom' && sizeOf(this.options) !== 'custom')) continue;
      void task.run(async ({ signal }) => {
        return resultBytes(await plan(this.source.model, { ...this.#quickCall(size), signal }));
      });
    }
  }

  #generateCode(): void {
    const converted = this.conversion.value?.converted;
    if (!converted) return;
    const wanted = { [this.view.program]: this.view.language, ...optionsOfGroup(this.options, 'Runtime') };
    const origin = { ...this.#quickCall(), source: this.source.model };
    void this.code.run(async ({ signal }) => {
      const files = await generateCode(converted, { ...origin, ...wanted, name: this.naming.output, signal });
      return Promise.all(
        files.map(async ({ name, content, isText }) => ({
          text: isText ? await content.slice(0, LONGEST_TEXT).text() : undefined,
          download: new Download(name, content),
        })),
      );
    });
  }
}
