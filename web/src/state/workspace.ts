// The models on the page, and how files become models.
import { baseName } from '../../../wasm/src/paths.js';
import { type GivenFile, MOST_FILES } from '../files/given.js';
import { completed, findModels } from '../files/pairing.js';
import { isZip, unzip } from '../files/unzip.js';
import { fetchSample, type Sample } from '../samples.js';
import type { Text } from '../text/index.js';
import { Model } from './model.js';

/** A function, so that it follows a change of language. */
type Notice = (text: Text) => string;

export class Workspace {
  models: Model[] = [];
  selected: Model | undefined;
  /** Why some files were not taken. */
  notices: Notice[] = [];
  /** The zip files that are being unpacked. */
  readonly unpacking = new Map<AbortController, string>();

  constructor(private readonly onChange: () => void) {}

  async take(files: GivenFile[] | Promise<GivenFile[]>, taker?: Model): Promise<void> {
    this.dismissNotices();
    let given: GivenFile[];
    try {
      given = await this.#unpack(await files);
    } catch {
      return this.#tell((text) => text.notices.unreadable);
    }
    if (given.length > MOST_FILES) return this.#tell((text) => text.notices.tooManyFiles);
    if (given.length === 0 || this.#complete(given, taker)) return;
    if (taker) return this.#tell((text) => text.notices.notTheMissingFile(taker.missingFiles.join(', ')));
    const added = findModels(given).map((source) => new Model(source, this.onChange));
    if (added.length === 0) return this.#tell((text) => text.notices.noModel);
    this.models = [...this.models, ...added];
    this.select(added[0]);
  }

  async takeSample(sample: Sample): Promise<void> {
    const files = await fetchSample(sample).catch(() => undefined);
    if (files) await this.take(files);
    else this.#tell((text) => text.notices.noSample);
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

  /** Gives the files to a model that is waiting for them. */
  #complete(given: GivenFile[], taker: Model | undefined): boolean {
    for (const model of taker ? [taker] : [this.selected, ...this.models]) {
      const source = model && completed(model.source, model.missingFiles, given, model === taker);
      if (!source) continue;
      model.complete(source);
      this.select(model);
      return true;
    }
    return false;
  }

  async #unpack(given: GivenFile[]): Promise<GivenFile[]> {
    if (given.length === 0) this.#tell((text) => text.notices.noModel);
    // A zip inside a folder is more often data than a model, unless there is nothing else.
    const loose = given.filter((file) => !isZip(file));
    const hasModel = loose.length > 1 && findModels(loose).length > 0;
    const zips = given.filter((file) => isZip(file) && !(hasModel && file.path.includes('/')));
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
