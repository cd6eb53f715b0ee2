// The models on the page, and how files become models.
import { baseName } from '../../../wasm/src/paths.js';
import { deal, filesOf, mayAllBeParts } from '../files/deal.js';
import { type GivenFile, isHidden, MOST_FILES } from '../files/given.js';
import { type Naming, namingOf } from '../files/naming.js';
import { findModels, looksLikeModel, type Source } from '../files/pairing.js';
import { isZip, unzip } from '../files/unzip.js';
import { fetchSample, type Sample } from '../samples.js';
import type { Text } from '../text/index.js';
import { Model } from './model.js';
import { isSample } from './samples.js';

/** A function, so that it follows a change of language. */
type Notice = (text: Text) => string;

const MOST_NAMED = 5;

function listOf(files: GivenFile[], text: Text): string {
  const named = files.slice(0, MOST_NAMED).map(({ path }) => path);
  return [...named, ...(files.length > MOST_NAMED ? [text.andMore(files.length - MOST_NAMED)] : [])].join(', ');
}

export class Workspace {
  models: Model[] = [];
  selected: Model | undefined;
  /** Why some files were not taken. */
  notices: Notice[] = [];
  /** The zip files that are being unpacked. */
  readonly unpacking = new Map<AbortController, string>();
  #isFetching = false;

  constructor(private readonly onChange: () => void) {}

  /** With `taker`, the files were chosen as the ones that it lacks. */
  async take(files: GivenFile[] | Promise<GivenFile[]>, taker?: Model): Promise<void> {
    this.dismissNotices();
    let given: GivenFile[];
    try {
      given = await this.#unpack(await files);
    } catch {
      return this.#tell((text) => text.notices.unreadable);
    }
    if (given.length > MOST_FILES) return this.#tell((text) => text.notices.tooManyFiles);
    if (given.length === 0) return;
    // A model asks for its files only once it has been read.
    if (mayAllBeParts(given)) await Promise.all(this.models.map(({ inspected }) => inspected));
    const { selected } = this;
    const { changed, undecided, rest } = deal(given, taker ? [taker] : this.models, selected, taker !== undefined);
    for (const [model, source] of changed) this.replaceFiles(model, source);
    if (!selected || !changed.has(selected)) this.select([...changed.keys()][0] ?? selected);
    if (undecided.length > 0) this.#tell((text) => text.notices.undecided(listOf(undecided, text)));
    if (!taker) return this.#takeRest(rest, given.length === 1, changed.size > 0);
    const wanted = taker.missingFiles.join(', ');
    if (changed.size === 0) this.#tell((text) => text.notices.notTheMissingFile(wanted));
    else this.#tellUnused(rest);
  }

  /** As a model's samples. */
  async takeSamples(model: Model, files: GivenFile[]): Promise<void> {
    this.dismissNotices();
    const given = (await this.#unpack(files)).filter(({ path }) => !isHidden(path));
    if (given.length > MOST_FILES) return this.#tell((text) => text.notices.tooManyFiles);
    this.#addSamples(model, given);
  }

  async takeSample(sample: Sample): Promise<void> {
    if (this.#isFetching) return;
    this.#isFetching = true;
    const files = await fetchSample(sample).catch(() => undefined);
    if (files) await this.take(files);
    else this.#tell((text) => text.notices.noSample);
    this.#isFetching = false;
  }

  replaceFiles(model: Model, source: Source): void {
    const others = this.models.filter((other) => other !== model);
    if (source.name !== model.source.name) model.naming = this.#namingOf(source, others);
    model.complete(source);
  }

  select(model: Model | undefined): void {
    this.selected = model;
    this.onChange();
  }

  remove(model: Model): void {
    const index = this.models.indexOf(model);
    this.models = this.models.filter((other) => other !== model);
    model.forget();
    this.select(model === this.selected ? (this.models[index] ?? this.models.at(-1)) : this.selected);
  }

  convertAll(): void {
    for (const model of this.models) if (model.canConvert) void model.convert();
  }

  dismissNotices(): void {
    this.notices = [];
    this.onChange();
  }

  #namingOf(source: Source, models: Model[], newcomers: Source[] = []): Naming {
    const others = [...models.map((model) => model.source), ...newcomers];
    const taken = models.map(({ naming }) => naming);
    return namingOf(source, others, taken);
  }

  /** A file that was given alone may be a model under any name. */
  #takeRest(files: GivenFile[], isAlone: boolean, hasCompleted: boolean): void {
    const { selected } = this;
    const hasSamples = selected && files.some(({ path }) => isSample(path, selected.source));
    const mayBeAnything = isAlone && !hasSamples;
    const sources = findModels(files).filter(
      ({ model }) => files.length > 1 || mayBeAnything || looksLikeModel(model.name),
    );
    if (sources.length === 0 && hasSamples) this.#addSamples(selected, files);
    else if (sources.length === 0 && files.length > 0 && !hasCompleted) this.#tell((text) => text.notices.noModel);
    else this.#addModels(sources, files);
  }

  #addModels(sources: Source[], files: GivenFile[]): void {
    const first = this.models.length;
    for (const source of sources) {
      this.models = [...this.models, new Model(source, this.#namingOf(source, this.models, sources), this.onChange)];
    }
    const used = new Set(sources.flatMap(filesOf));
    this.#tellUnused(files.filter(({ file }) => !used.has(file)));
    this.select(this.models[first] ?? this.selected);
  }

  #addSamples(model: Model, files: GivenFile[]): void {
    const samples = files.filter(({ path }) => isSample(path, model.source));
    if (samples.length > 0) model.setSamples([...model.samples, ...samples.map(({ file }) => file)]);
    const others = files.filter(({ path }) => !isSample(path, model.source));
    if (others.length > 0) this.#tell((text) => text.notices.notSamples(listOf(others, text)));
  }

  #tellUnused(files: GivenFile[]): void {
    if (files.length > 0) this.#tell((text) => text.notices.unused(listOf(files, text)));
  }

  async #unpack(given: GivenFile[]): Promise<GivenFile[]> {
    if (given.length === 0) this.#tell((text) => text.notices.noModel);
    // A zip inside a folder is more often data than a model, unless there is nothing else.
    const loose = given.filter((file) => !isZip(file));
    const hasModel = loose.length > 1 && findModels(loose).length > 0;
    const zips = given.filter((file) => isZip(file) && !(hasModel && file.path.includes('/')));
    const unopened = given.filter((file) => isZip(file) && !zips.includes(file));
    if (unopened.length > 0) this.#tell((text) => text.notices.unopened(listOf(unopened, text)));
    let files = loose;
    for (const zip of zips) {
      const work = new AbortController();
      const name = baseName(zip.path);
      this.unpacking.set(work, name);
      this.onChange();
      const unpacked = await unzip(zip, work.signal);
      this.unpacking.delete(work);
      this.onChange();
      if (work.signal.aborted) return [];
      if (!unpacked) this.#tell((text) => text.notices.badZip(name));
      else if (unpacked.length === 0) this.#tell((text) => text.notices.noModel);
      files = files.concat(unpacked ?? []);
    }
    return files;
  }

  #tell(notice: Notice): void {
    this.notices = [...this.notices, notice];
    this.onChange();
  }
}
