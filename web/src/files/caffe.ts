// A Caffe model is two files, its weights and its definition, which need not share a name.
import { baseName, withoutExtension } from '../../../wasm/src/paths.js';
import type { GivenFile } from './given.js';
import type { Source } from './pairing.js';

export const isWeights = (path: string) => /\.caffemodel$/i.test(path);
export const isPrototxt = (path: string) => /\.prototxt$/i.test(path);
/** Weights are often named after their solver, so a name that they ask for is a definition whatever it says. */
export const isDefinition = (path: string) => isPrototxt(path) && !/solver/i.test(baseName(path));

/** The definition that the converter finds by itself. */
export const namesakeOf = (weights: string) => `${withoutExtension(weights)}.prototxt`;

/** Those that a Caffe model's weights came with. */
export const definitionsOf = ({ model, companions, prototxt }: Source) =>
  isWeights(model.name)
    ? Object.keys(companions).filter((name) => isDefinition(name) || name === (prototxt ?? namesakeOf(model.name)))
    : [];

/** The one in use. */
export function definitionOf(source: Source): string | undefined {
  return source.prototxt ?? definitionsOf(source).find((name) => name === namesakeOf(source.model.name));
}

/** Undefined when one has the weights' name, or when it is for the user to choose. */
export function definitionFor(weights: string, definitions: string[]): string | undefined {
  if (definitions.includes(namesakeOf(weights))) return undefined;
  const candidates =
    definitions.length > 1 ? definitions.filter((path) => /deploy/i.test(baseName(path))) : definitions;
  return candidates.length === 1 ? candidates[0] : undefined;
}

export function choosingDefinition({ prototxt: _, ...source }: Source, name: string | undefined): Source {
  return name === undefined || name === namesakeOf(source.model.name) ? source : { ...source, prototxt: name };
}

/** The earlier ones stay, to be chosen again. */
export function withDefinitions(source: Source, given: GivenFile[]): Source {
  const added = Object.fromEntries(given.map(({ file }) => [file.name, file]));
  const chosen = definitionFor(source.model.name, Object.keys(added));
  return choosingDefinition({ ...source, companions: { ...source.companions, ...added } }, chosen);
}

/** For a model that was given by its definition. */
export function withWeights({ model, folder, companions }: Source, weights: File): Source {
  const source = { name: weights.name, folder, model: weights, companions: { ...companions, [model.name]: model } };
  return choosingDefinition(source, model.name);
}
