// The real inputs that the user gives, and how the converter is told of them.
import type { ModelOptions } from 'tomnn';
import type { Source } from '../files/pairing.js';
import { areSame, type OptionChanges, withChanges } from './options.js';

/** The converter is given them as this folder, and the command line names it too. */
const FOLDER = 'samples';

export const isPicture = (path: string) => /\.(png|jpe?g)$/i.test(path);

export const isSample = (path: string, { isLanguageModel }: Source) =>
  isLanguageModel ? /\.(txt|md)$/i.test(path) : isPicture(path) || /\.np[yz]$/.test(path);

/** By their paths for the converter. Files from several folders may share a name. */
export function samplePaths(samples: File[]): Map<string, File> {
  const paths = new Map<string, File>();
  for (const file of samples) {
    const path = `${FOLDER}/${file.name}`;
    paths.set(paths.has(path) ? `${FOLDER}/${paths.size}-${file.name}` : path, file);
  }
  return paths;
}

export function companionsWith({ companions }: Source, samples: File[]): Record<string, File> {
  if (samples.length === 0) return companions;
  const own = Object.entries(companions).filter(([path]) => !path.startsWith(`${FOLDER}/`));
  return Object.fromEntries([...own, ...samplePaths(samples)]);
}

const NO_PREPARATION = { mean: undefined, std: undefined };

/** The usual ways in which a picture's pixels become a model's input. */
export const PREPARATIONS = {
  unit: NO_PREPARATION,
  imageNet: { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] },
  signed: { mean: [0.5], std: [0.5] },
  bytes: { mean: undefined, std: [0.003921569] },
} satisfies Record<string, OptionChanges>;

export type Preparation = keyof typeof PREPARATIONS;

export function preparationOf(options: ModelOptions): Preparation | undefined {
  const names = Object.keys(PREPARATIONS) as Preparation[];
  return names.find((name) => areSame(options, withChanges(options, PREPARATIONS[name])));
}

/** Whether a conversion with these options runs the model on samples. */
export function learnsFromSamples(options: ModelOptions): boolean {
  const { fp16, weightQuantBits, int8, maxError, compressionParamsFile, precision } = options;
  return precision === 'low' || (!fp16 && Boolean(weightQuantBits || int8 || maxError || compressionParamsFile));
}

/** The converter warns of samples that it has no use for, but here they serve the check too. */
export function conversionOptions(options: ModelOptions, samples: File[]): ModelOptions {
  if (samples.length === 0) return options;
  if (learnsFromSamples(options)) return withChanges(options, { samples: [FOLDER] });
  return options.imageInput ? options : withChanges(options, { ...NO_PREPARATION, channelOrder: undefined });
}

/** A language model is checked on another text than it was fitted to. */
export function checkOptions(options: ModelOptions, samples: File[], { isLanguageModel }: Source): ModelOptions {
  const hasOwnInputs = isLanguageModel || options.checkInputs || options.testdir;
  return samples.length === 0 || hasOwnInputs ? options : withChanges(options, { checkInputs: [FOLDER] });
}
