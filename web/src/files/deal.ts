// Shares new files out among the models that wait for them. The rest are new models, or are of no use.
import { baseName, folderOf } from '../../../wasm/src/paths.js';
import {
  definitionsOf,
  isDefinition,
  isPrototxt,
  isWeights,
  namesakeOf,
  withDefinitions,
  withWeights,
} from './caffe.js';
import { type GivenFile, isHidden } from './given.js';
import { findModels, looksLikeModel, type Source } from './pairing.js';

/** A model that is on the page already. */
export interface Holder {
  source: Source;
  missingFiles: string[];
  isBlocked: boolean;
}

export interface Deal<Model> {
  changed: Map<Model, Source>;
  /** Several models could take these, and a wrong guess might convert without an error. */
  undecided: GivenFile[];
  rest: GivenFile[];
}

export const filesOf = ({ model, companions }: Source) => [model, ...Object.values(companions)];

const isPart = (path: string) => !looksLikeModel(path) || /\.(safetensors|gguf)$/i.test(path);
const endsWith = (path: string, ending: string) => `/${path}`.endsWith(`/${ending}`);

/** Whether there is nothing among them but what may be a part of another model. */
export const mayAllBeParts = (given: GivenFile[]) =>
  given.every(({ path }) => isPart(path) || isPrototxt(path) || isWeights(path));

/** Files that come with a model of their own are that model's. */
function looseFiles(given: GivenFile[]): GivenFile[] {
  if (given.length === 1) return given;
  const isWhole = (source: Source) =>
    isWeights(source.model.name)
      ? definitionsOf(source).length > 0
      : !/\.(prototxt|pbtxt|safetensors)$/i.test(source.model.name);
  const owned = new Set(findModels(given).filter(isWhole).flatMap(filesOf));
  return given.filter(({ file }) => !owned.has(file));
}

class Dealer<Model extends Holder> {
  readonly changed = new Map<Model, Source>();
  readonly undecided = new Set<GivenFile>();
  /** For each model that got a file by name: from which folder, and into which of its own. */
  readonly #moves = new Map<Model, [from: string, to: string]>();

  constructor(
    readonly loose: Set<GivenFile>,
    private readonly models: Model[],
    private readonly selected: Model | undefined,
  ) {}

  #sourceOf(model: Model): Source {
    return this.changed.get(model) ?? model.source;
  }

  #matching(matches: (path: string) => boolean): GivenFile[] {
    return [...this.loose].filter(({ path }) => matches(path));
  }

  #lacks(model: Model): string[] {
    const { model: file, companions } = this.#sourceOf(model);
    return model.missingFiles.filter((name) => !(name in companions) && name !== file.name);
  }

  #change(model: Model, source: Source, taken: GivenFile[]): void {
    this.changed.set(model, source);
    for (const given of taken) this.loose.delete(given);
  }

  #give(model: Model, name: string, given: GivenFile): void {
    const source = this.#sourceOf(model);
    if (isWeights(name)) this.#change(model, withWeights(source, given.file), [given]);
    else if (isPrototxt(name)) this.#change(model, withDefinitions(source, [given]), [given]);
    else this.#change(model, { ...source, companions: { ...source.companions, [name]: given.file } }, [given]);
    this.#moves.set(model, [folderOf(given.path), folderOf(name)]);
  }

  /** `b/weights` is for the model in `b`, whichever others ask for that name. */
  byFolder(): void {
    for (const model of this.models.filter(({ source }) => source.folder)) {
      for (const name of this.#lacks(model)) {
        const [match, rival] = this.#matching((path) => endsWith(path, `${model.source.folder}/${name}`));
        if (match && !rival) this.#give(model, name, match);
      }
    }
  }

  byName(): void {
    for (const model of this.models) {
      for (const name of this.#lacks(model)) {
        const exact = this.#matching((path) => endsWith(path, name));
        const matches = exact.length > 0 ? exact : this.#matching((path) => baseName(path) === baseName(name));
        const askers = this.models.filter((other) => this.#lacks(other).includes(name));
        const isMeant = askers.length === 1 || (model === this.selected && !matches[0]?.path.includes('/'));
        if (matches[0] && matches.length === 1 && isMeant) this.#give(model, name, matches[0]);
        else for (const match of matches) this.undecided.add(match);
      }
    }
  }

  /** A model that works keeps its files, unless a definition with its name comes after one without. */
  inPlaceOfWrongOnes(): void {
    for (const model of this.models.filter((model) => !this.changed.has(model))) {
      const { source, isBlocked } = model;
      const names = isBlocked ? Object.keys(source.companions) : [];
      if (source.prototxt) names.push(namesakeOf(source.model.name));
      for (const name of names) {
        const [match, rival] = this.#matching((path) => endsWith(path, name));
        if (match && !rival && !this.undecided.has(match)) this.#give(model, name, match);
      }
    }
  }

  caffeFilesOfOtherNames(): void {
    const open = (matches: (path: string) => boolean) =>
      this.#matching(matches).filter((it) => !this.undecided.has(it));
    const waitingFor = (matches: (path: string) => boolean) =>
      this.models.filter((model) => !this.changed.has(model) && model.missingFiles.some(matches));
    const [weights, otherWeights] = open(isWeights);
    const [defined, otherDefined] = waitingFor(isWeights);
    if (weights && defined && !otherWeights && !otherDefined) this.#give(defined, weights.file.name, weights);

    const definitions = open(isDefinition);
    const takers = waitingFor(isPrototxt);
    const { selected } = this;
    const isMendable = selected?.isBlocked && isWeights(selected.source.model.name) && !this.changed.has(selected);
    const [taker, rival] = takers.length === 0 && isMendable ? [selected] : takers;
    if (!taker || definitions.length === 0) return;
    if (rival) for (const definition of definitions) this.undecided.add(definition);
    else this.#change(taker, withDefinitions(taker.source, definitions), definitions);
  }

  /** The others lie as they do around the one that was asked for, and may be asked for next. */
  neighbours(): void {
    const others = this.#matching(isPart).filter((given) => !this.undecided.has(given));
    for (const [model, [from, to]] of this.#moves) {
      const moved = others.filter(({ path }) => path.startsWith(from));
      const added = Object.fromEntries(moved.map(({ path, file }) => [to + path.slice(from.length), file]));
      const source = this.#sourceOf(model);
      this.#change(model, { ...source, companions: { ...added, ...source.companions } }, moved);
    }
  }
}

/** With `isMeant`, the files were chosen for these models, and so no other model among them has a claim. */
export function deal<Model extends Holder>(
  given: GivenFile[],
  models: Model[],
  selected: Model | undefined,
  isMeant = false,
): Deal<Model> {
  const files = given.length > 1 ? given.filter(({ path }) => !isHidden(path)) : given;
  const offered = new Set(isMeant ? files : looseFiles(files));
  const dealer = new Dealer(new Set(offered), models, selected);
  dealer.byFolder();
  dealer.byName();
  dealer.inPlaceOfWrongOnes();
  dealer.caffeFilesOfOtherNames();
  dealer.neighbours();
  const left = files.filter((file) => dealer.loose.has(file) || !offered.has(file));
  return {
    changed: dealer.changed,
    undecided: left.filter((file) => dealer.undecided.has(file)),
    rest: left.filter((file) => !dealer.undecided.has(file)),
  };
}
