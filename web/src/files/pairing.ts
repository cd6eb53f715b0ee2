// Tells models from their companions by name. What a model's file holds is for the converter to say.
import { baseName, folderOf, languageFolderName, withoutExtension } from '../../../wasm/src/paths.js';
import { definitionFor, definitionsOf, isDefinition, isWeights } from './caffe.js';
import { type GivenFile, isHidden } from './given.js';

export interface Source {
  /** What the user knows the model as: its file, or its folder or zip. */
  name: string;
  /** The name of the folder that holds that; empty when the browser did not tell. */
  folder: string;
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
// These are as often a model's companion as a model.
const PERHAPS_MODEL = /\.(pbtxt|prototxt|h5|hdf5|keras|safetensors|ort)$/i;
// No model reads these, so they are models of their own, and the converter explains them.
const FOREIGN_MODEL = /\.(h5|hdf5|keras|safetensors|ort)$/i;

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

export const looksLikeModel = (path: string) => MODEL.test(path) || PERHAPS_MODEL.test(path) || GGUF.test(path);

function modelsAmong(files: GivenFile[]): GivenFile[] {
  const named = files.filter(({ path }) => (MODEL.test(path) || SAVED_MODEL.test(path)) && !NO_MODEL.test(path));
  const languageModels = languageModelsAmong(files);
  if (named.length + languageModels.length === 0) {
    return files.length === 1 ? files : files.filter(({ path }) => PERHAPS_MODEL.test(path));
  }
  const liesWith = (models: GivenFile[], path: string) => models.some((model) => path.startsWith(folderOf(model.path)));
  const configs = languageModels.filter(({ path }) => CONFIG.test(path));
  const weights = named.filter(({ path }) => isWeights(path));
  const strays = files.filter(({ path }) =>
    FOREIGN_MODEL.test(path) ? !liesWith(configs, path) : isDefinition(path) && !liesWith(weights, path),
  );
  return [...named, ...languageModels, ...strays];
}

/** The path of the file, folder or zip that the user knows the model as. */
function knownAs(path: string, siblings: GivenFile[]): string {
  if (!(SAVED_MODEL.test(path) || CONFIG.test(path)) || !path.includes('/')) return path;
  const zip = /^(.*?\.zip)\//i.exec(path)?.[1];
  const isAlone = zip && siblings.filter((other) => other.path.startsWith(`${zip}/`)).length === 1;
  return isAlone ? zip : folderOf(path).slice(0, -1);
}

export function findModels(given: GivenFile[]): Source[] {
  const files = given.length > 1 ? given.filter(({ path }) => !isHidden(path)) : given;
  const models = modelsAmong(files).sort((a, b) => a.path.localeCompare(b.path));
  const isModel = new Set(models);
  const others = files.filter((file) => !isModel.has(file));
  const weightsOf = new Set(models.filter(({ path }) => isWeights(path)).map(({ path }) => withoutExtension(path)));
  return models.map(({ path, file }) => {
    const folder = folderOf(path);
    // A definition that is named after other weights is theirs.
    const isAnothers = (other: string) =>
      isDefinition(other) &&
      withoutExtension(other) !== withoutExtension(path) &&
      weightsOf.has(withoutExtension(other));
    const beside = others.filter((other) => other.path.startsWith(folder) && !isAnothers(other.path));
    const companions = Object.fromEntries(beside.map((other) => [other.path.slice(folder.length), other.file]));
    const known = knownAs(path, models);
    const source = { name: baseName(known), folder: baseName(folderOf(known).slice(0, -1)), model: file, companions };
    const prototxt = definitionFor(file.name, definitionsOf(source));
    const kind = CONFIG.test(path) || GGUF.test(path) ? { isLanguageModel: true } : {};
    return { ...source, ...(prototxt && { prototxt }), ...kind };
  });
}

/** The name that the command gives the result. */
export function outputName({ name, isLanguageModel }: Source): string {
  if (isLanguageModel) return languageFolderName(CONFIG.test(name) ? 'model' : name.replace(/\.zip$/i, ''));
  return `${withoutExtension(name.replace(/\.mnn\.json$/, '.mnn'))}.mnn`;
}
