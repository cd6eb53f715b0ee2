// Tells models from their companions by name. What a model's file holds is for the converter to say.
import { baseName, folderOf, languageFolderName, withoutExtension } from '../../../wasm/src/paths.js';
import { type GivenFile, isHidden } from './given.js';

export interface Source {
  /** What the user knows the model as: its file, or its folder or zip. */
  name: string;
  model: File;
  /** By their paths from the model's folder. */
  companions: Record<string, File>;
  /** A Caffe model's definition, when the converter would not find it by its name. */
  prototxt?: string;
  isLanguageModel?: boolean;
}

const SAVED_MODEL = /(^|\/)saved_model\.pb(txt)?$/;
const MODEL = /\.(onnx|pb|tflite|lite|caffemodel|pt|pt2|pth|ptl|jit|torchscript|mnn|mnn\.json|zip)$/i;
// A SavedModel's other records, and the test data that comes with ONNX models.
const NO_MODEL = /(^|\/)(fingerprint|keras_metadata|(input|output)_\d+)\.pb$/;
// These are as often a model's companion as a model, or are mistakes that the converter can explain.
const PERHAPS_MODEL = /\.(pbtxt|prototxt|h5|hdf5|keras|safetensors|ort)$/i;
const CAFFE_WEIGHTS = /\.caffemodel$/i;
const CAFFE_DEFINITION = /\.prototxt$/i;

const CONFIG = /(^|\/)config\.json$/;
const GGUF = /\.gguf$/i;
// A later part of a model, and a vision model's projector.
const GGUF_COMPANION = /-(?!00001)\d{5}-of-\d{5}\.gguf$|(^|\/)mmproj[^/]*$/i;

function languageModelsAmong(files: GivenFile[]): GivenFile[] {
  const weights = files.filter(({ path }) => /(^|\/)model(-[^/]*)?\.safetensors(\.index\.json)?$/.test(path));
  const folders = new Set(weights.map(({ path }) => folderOf(path)));
  return files.filter(({ path }) =>
    CONFIG.test(path) ? folders.has(folderOf(path)) : GGUF.test(path) && !GGUF_COMPANION.test(path),
  );
}

function modelsAmong(files: GivenFile[]): GivenFile[] {
  const named = files.filter(({ path }) => (MODEL.test(path) || SAVED_MODEL.test(path)) && !NO_MODEL.test(path));
  named.push(...languageModelsAmong(files));
  if (named.length > 0) return named;
  return files.length === 1 ? files : files.filter(({ path }) => PERHAPS_MODEL.test(path));
}

/** Undefined when the definition has the weights' name, or when there are several to choose from. */
function definitionFor(weights: string, companions: string[]): string | undefined {
  if (companions.includes(`${withoutExtension(weights)}.prototxt`)) return undefined;
  const all = companions.filter((path) => CAFFE_DEFINITION.test(path) && !/solver/i.test(baseName(path)));
  const candidates = all.length > 1 ? all.filter((path) => /deploy/i.test(baseName(path))) : all;
  return candidates.length === 1 ? candidates[0] : undefined;
}

function nameOf(path: string, siblings: GivenFile[]): string {
  if (!(SAVED_MODEL.test(path) || CONFIG.test(path)) || !path.includes('/')) return baseName(path);
  const zip = /^(.*?\.zip)\//i.exec(path)?.[1];
  const isAlone = zip && siblings.filter((other) => other.path.startsWith(`${zip}/`)).length === 1;
  return baseName(isAlone ? zip : folderOf(path).slice(0, -1));
}

export function findModels(given: GivenFile[]): Source[] {
  const files = given.length > 1 ? given.filter(({ path }) => !isHidden(path)) : given;
  const models = modelsAmong(files).sort((a, b) => a.path.localeCompare(b.path));
  const isModel = new Set(models);
  const others = files.filter((file) => !isModel.has(file));
  const weightsOf = new Set(models.map(({ path }) => withoutExtension(path)));
  return models.map(({ path, file }) => {
    const folder = folderOf(path);
    const beside = others.filter((other) => other.path.startsWith(folder));
    const companions = Object.fromEntries(beside.map((other) => [other.path.slice(folder.length), other.file]));
    // A definition that is named after other weights is theirs.
    const unclaimed = Object.keys(companions).filter(
      (name) =>
        withoutExtension(name) === withoutExtension(file.name) || !weightsOf.has(folder + withoutExtension(name)),
    );
    const prototxt = CAFFE_WEIGHTS.test(path) ? definitionFor(file.name, unclaimed) : undefined;
    const kind = CONFIG.test(path) || GGUF.test(path) ? { isLanguageModel: true } : {};
    return { name: nameOf(path, models), model: file, companions, ...(prototxt && { prototxt }), ...kind };
  });
}

/**
 * The source with the files that it lacked, or undefined if `given` has none of them.
 * Files that come with a model of their own are that model's, unless `isMeant` says that they were chosen for this one.
 */
export function completed(source: Source, missing: string[], given: GivenFile[], isMeant: boolean): Source | undefined {
  if (!isMeant && given.length > 1 && given.some(({ path }) => MODEL.test(path))) return undefined;
  const only = (kind: RegExp) => {
    const found = given.filter(({ path }) => kind.test(path));
    return found.length === 1 && missing.some((name) => kind.test(name)) ? found[0]?.file : undefined;
  };
  // Caffe's two files need not share a name.
  const [definition, weights] = [only(CAFFE_DEFINITION), only(CAFFE_WEIGHTS)];
  if (definition) {
    const companions = { ...source.companions, [definition.name]: definition };
    return { ...source, companions, prototxt: definition.name };
  }
  if (weights) {
    const companions = { ...source.companions, [source.model.name]: source.model };
    return { name: weights.name, model: weights, companions, prototxt: source.model.name };
  }
  for (const name of missing) {
    const match =
      given.find(({ path }) => `/${path}`.endsWith(`/${name}`)) ??
      given.find(({ path }) => baseName(path) === baseName(name));
    if (!match) continue;
    // The others lie as they do around the one that was asked for, and may be asked for next.
    const from = folderOf(match.path);
    const moved = given.filter(({ path }) => path.startsWith(from));
    const added = moved.map(({ path, file }) => [folderOf(name) + path.slice(from.length), file]);
    return { ...source, companions: { ...source.companions, ...Object.fromEntries(added) } };
  }
  return undefined;
}

/** The name that the command gives the result. */
export function outputName({ name, isLanguageModel }: Source): string {
  if (isLanguageModel) return languageFolderName(CONFIG.test(name) ? 'model' : name.replace(/\.zip$/i, ''));
  return `${withoutExtension(name.replace(/\.mnn\.json$/, '.mnn'))}.mnn`;
}
