// What a command line asks for.
import path from 'node:path';
import { resultName } from '../given-files.js';
import { languageModelAt } from '../node/language-model.js';
import { placeOf } from '../node/links.js';
import type { CoreOptions } from '../options.js';
import { languageFolderName } from '../paths.js';
import { type CommandFlags, parseFlags, wrongCall } from './flags.js';

export interface Task {
  source: string;
  output: string;
  /** The call names a .mnn as both source and output, as scripts for MNNConvert do. */
  inPlace: boolean;
}

export interface ModelCall {
  options: CoreOptions;
  json: boolean;
  showsPasses: boolean;
  /** Scripts written for MNNConvert look for its words of success. */
  speaksMnnConvert: boolean;
}

export type ConvertCall = ModelCall & { action: 'convert'; tasks: Task[]; outDir: string | undefined };
export type InfoCall = ModelCall & { action: 'info'; sources: string[] };
export type CheckCall = ModelCall & { action: 'check'; source: string; converted: string };

export type Call =
  | ConvertCall
  | InfoCall
  | CheckCall
  | { action: 'listPasses' }
  | { action: 'listOps'; format: string }
  | { action: 'print'; text: string };

/** A Caffe model's two files are one model. Of a lone pair, the definition goes to `options`. */
function pairCaffeFiles(files: string[], options: CoreOptions): string[] {
  const weights = files.filter((file) => /\.caffemodel$/i.test(file));
  const definition = files.find((file) => /\.prototxt$/i.test(file));
  if (files.length === 2 && weights.length === 1 && definition && !options.prototxt) {
    options.prototxt = definition;
    return weights;
  }
  const stems = new Set(weights.map((file) => file.replace(/\.caffemodel$/i, '')));
  return files.filter((file) => !stems.has(file.replace(/\.prototxt$/i, '')));
}

function outputFor(source: string, outDir: string | undefined): string {
  const language = languageModelAt(source);
  // Beside a folder, and not inside it.
  const home = language === undefined ? path.parse(source).dir : path.join(language, '..');
  const dir = outDir?.replace(/(?<=.)\/$/, '') ?? home;
  if (language !== undefined) return path.join(dir, languageFolderName(path.basename(path.resolve(language))));
  return path.format({ dir, base: resultName(path.basename(path.resolve(source))) });
}

function planTasks(sources: string[], { MNNModel, JsonFile, outDir }: CommandFlags, options: CoreOptions): Task[] {
  if (JsonFile && (MNNModel || outDir || sources.length > 1)) {
    throw wrongCall('--JsonFile takes one model, and neither --MNNModel nor --outDir');
  }
  if (MNNModel && outDir) throw wrongCall('--MNNModel and --outDir cannot be used together');
  if (MNNModel && sources.length > 1) throw wrongCall('--MNNModel names one file; use --outDir for several models');
  const models = new Set(sources.map(placeOf));
  const writers = new Map<string, string>();
  return sources.map((source) => {
    const output = JsonFile ?? MNNModel ?? outputFor(source, outDir);
    const target = placeOf(output);
    const isOwnOutput = target === placeOf(source);
    const rival = writers.get(target);
    if (rival !== undefined) throw wrongCall(`${rival} and ${source} would both be written to ${output}`);
    if (models.has(target) && !isOwnOutput) throw wrongCall(`${source} would be written over the model ${output}`);
    writers.set(target, source);
    const namesItself = path.resolve(output) === path.resolve(source);
    return { source, output, inPlace: namesItself && !!MNNModel && String(options.framework).toUpperCase() === 'MNN' };
  });
}

function refuseOptions(flag: string, options: CoreOptions, names: string[]): void {
  const given = names.find((name) => options[name]);
  if (given) throw wrongCall(`--${flag} and --${given} cannot be used together`);
}

export function parseCall(args: string[]): Call {
  const parsed = parseFlags(args);
  if ('text' in parsed) return { action: 'print', text: parsed.text };
  const { files, flags, options } = parsed;
  if (flags.listPasses) return { action: 'listPasses' };
  if (flags.OP) {
    if (!options.framework) throw wrongCall('--OP needs a format, such as -f ONNX');
    return { action: 'listOps', format: String(options.framework).toUpperCase() };
  }
  const sources = pairCaffeFiles(flags.modelFile === undefined ? files : [flags.modelFile, ...files], options);
  const outputs = [flags.MNNModel, flags.JsonFile, flags.outDir];
  const common = {
    options,
    json: !!flags.json,
    showsPasses: !!flags.showPasses,
    speaksMnnConvert: flags.modelFile !== undefined,
  };
  const [source, ...others] = sources;
  if (source === undefined) throw wrongCall('No model was given');
  if ([...sources, ...outputs, flags.checkFile].includes('')) throw wrongCall('A path is empty');

  const [mode, rival] = (['info', 'checkFile', 'JsonFile'] as const).filter((name) => flags[name]);
  if (rival) throw wrongCall(`--${mode} and --${rival} cannot be used together`);
  if (mode) refuseOptions(mode, options, ['emit', 'driver']);
  if (mode && mode !== 'checkFile') refuseOptions(mode, options, ['check', 'checkInputs', 'testdir']);
  if (mode && mode !== 'JsonFile' && outputs.some(Boolean))
    throw wrongCall(`--${mode} writes nothing, so it takes no output`);
  if (flags.info) return { action: 'info', sources, ...common };
  if (flags.checkFile) {
    if (others.length > 0) throw wrongCall('--checkFile takes one model');
    return { action: 'check', source, converted: flags.checkFile, ...common };
  }
  if (flags.JsonFile) options.writesJson = true;
  return { action: 'convert', tasks: planTasks(sources, flags, options), outDir: flags.outDir, ...common };
}
