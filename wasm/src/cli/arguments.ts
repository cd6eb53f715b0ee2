// The command line.
import path from 'node:path';
import { Command, CommanderError, Option } from 'commander';
import { version } from '../../../package.json';
import { failure } from '../errors.js';
import type { OptionSpec } from '../option-spec.js';
import { type CoreOptions, coreValue, OPTIONS } from '../options.js';

export interface Task {
  source: string;
  output: string;
  /** The call names a .mnn as both source and output, as scripts for MNNConvert do. */
  inPlace: boolean;
}

export interface ConvertCall {
  action: 'convert';
  tasks: Task[];
  options: CoreOptions;
  outDir: string | undefined;
  json: boolean;
}

export interface InfoCall {
  action: 'info';
  sources: string[];
  options: CoreOptions;
  json: boolean;
}

export type Call = ConvertCall | InfoCall | { action: 'listPasses' } | { action: 'print'; text: string };

interface CommandFlags {
  framework?: string;
  modelFile?: string;
  MNNModel?: string;
  JsonFile?: string;
  info?: boolean;
  outDir?: string;
  json?: boolean;
  listPasses?: boolean;
}

const BOOLEANS = new Map(Object.entries({ 1: true, true: true, 0: false, false: false }));

const EXAMPLES = `
Examples:
  tomnn model.onnx                      writes model.mnn
  tomnn model.onnx --weightQuantBits 8  writes it in a quarter of the size
  tomnn a.onnx b.onnx --outDir out      converts several models side by side
  tomnn -f ONNX --modelFile m.onnx --MNNModel m.mnn

Exit codes: 0 converted, 1 model refused, 2 wrong call, 70 a bug in tomnn.`;

const wrongCall = (message: string) => failure('invalid-option', message, 'Run tomnn --help for the usage.');

function parseValue(spec: OptionSpec, text: string, earlier: unknown): CoreOptions[string] {
  switch (spec.type) {
    case 'string':
    case 'path':
      return coreValue(spec, text);
    case 'integer':
      return coreValue(spec, /^-?\d+$/.test(text) ? Number(text) : text);
    case 'number':
      return coreValue(spec, text.trim() === '' ? text : Number(text));
    case 'list':
    case 'paths':
    case 'shapes':
      return [...((earlier ?? []) as string[]), ...text.split(',').filter((item) => item !== '')];
    case 'boolean': {
      const value = BOOLEANS.get(text.toLowerCase());
      if (value === undefined) throw wrongCall(`--${spec.name} takes 0, 1, true or false, not "${text}"`);
      return value;
    }
  }
}

function flagFor(spec: OptionSpec): Option {
  const value = spec.type === 'boolean' ? '[0|1]' : `<${spec.placeholder}>`;
  const showsDefault = spec.default !== '' && spec.default !== false && !Array.isArray(spec.default);
  const help = showsDefault ? `${spec.help} (default: ${spec.default})` : spec.help;
  return new Option(`${spec.short ? `-${spec.short}, ` : ''}--${spec.name} ${value}`, help)
    .helpGroup(`${spec.group}:`)
    .argParser((text, earlier) => parseValue(spec, text, earlier));
}

/** Gives each bare switch its value, so that in `--fp16 model.onnx` the model is not taken for one. */
function spellOutSwitches(args: string[]): string[] {
  const switches = new Set(OPTIONS.filter(({ type }) => type === 'boolean').map(({ name }) => `--${name}`));
  return args.map((arg, index) =>
    switches.has(arg) && !BOOLEANS.has(args[index + 1]?.toLowerCase() ?? '') ? `${arg}=1` : arg,
  );
}

function describeCommand(writeOut: (text: string) => void): Command {
  const command = new Command('tomnn')
    .description("Converts ONNX, TensorFlow, TFLite, Caffe, TorchScript and MNN models to MNN's .mnn format.")
    .argument('[models...]', 'The models to convert.')
    .option('--modelFile <path>', "The model, in MNNConvert's spelling.")
    .option('-o, --MNNModel <path>', "The file to write. Without it, the model's path with the extension .mnn.")
    .option('--JsonFile <path>', "Writes a .mnn model in MNN's JSON form, to this file.")
    .option('--info', 'Describes each model and lists what would block its conversion. Writes nothing.')
    .option('--outDir <folder>', 'The folder to write into. It is created if need be.')
    .option('--json', "Prints each model's report or diagnostics as one line of JSON.")
    .option('--listPasses', "Lists the optimizer's passes.")
    .version(version, '-v, --version', 'Prints the version.')
    .helpOption('-h, --help', 'Prints this help.')
    .addHelpText('after', EXAMPLES)
    .configureOutput({ writeOut, outputError: () => {} })
    .exitOverride();
  for (const spec of OPTIONS) command.addOption(flagFor(spec));
  return command;
}

/** A Caffe model's two files are one model. Of a lone pair, the definition goes to `options`. */
function pairCaffeFiles(files: string[], options: CoreOptions): string[] {
  const weights = files.filter((file) => file.endsWith('.caffemodel'));
  const definition = files.find((file) => file.endsWith('.prototxt'));
  if (files.length === 2 && weights.length === 1 && definition && !options.prototxt) {
    options.prototxt = definition;
    return weights;
  }
  const foundByName = new Set(weights.map((file) => file.replace(/caffemodel$/, 'prototxt')));
  return files.filter((file) => !foundByName.has(file));
}

function planTasks(sources: string[], { MNNModel, JsonFile, outDir, framework }: CommandFlags): Task[] {
  if (JsonFile && (MNNModel || outDir || sources.length > 1)) {
    throw wrongCall('--JsonFile takes one model, and neither --MNNModel nor --outDir');
  }
  if (MNNModel && outDir) throw wrongCall('--MNNModel and --outDir cannot be used together');
  if (MNNModel && sources.length > 1) throw wrongCall('--MNNModel names one file; use --outDir for several models');
  const writers = new Map<string, string>();
  return sources.map((source) => {
    const { dir, name } = path.parse(source.replace(/(?<=\.mnn)\.json$/, ''));
    const output =
      JsonFile ?? MNNModel ?? path.format({ dir: outDir?.replace(/(?<=.)\/$/, '') ?? dir, name, ext: '.mnn' });
    const rival = writers.get(path.resolve(output));
    if (rival !== undefined) throw wrongCall(`${rival} and ${source} would both be written to ${output}`);
    writers.set(path.resolve(output), source);
    const isOwnOutput = MNNModel !== undefined && path.resolve(MNNModel) === path.resolve(source);
    return { source, output, inPlace: isOwnOutput && framework?.toUpperCase() === 'MNN' };
  });
}

export function parseCall(args: string[]): Call {
  let text = '';
  const command = describeCommand((more) => {
    text += more;
  });
  try {
    command.parse(spellOutSwitches(args), { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return { action: 'print', text };
    throw wrongCall(error.message.replace(/^error: /, '').replaceAll('\n', ' '));
  }
  const flags = command.opts<CommandFlags & CoreOptions>();
  if (flags.listPasses) return { action: 'listPasses' };
  const files = flags.modelFile === undefined ? command.args : [flags.modelFile, ...command.args];
  const options = Object.fromEntries(Object.entries(flags).filter(([key]) => OPTIONS.some(({ name }) => name === key)));
  const sources = pairCaffeFiles(files, options);
  const paths = [flags.MNNModel, flags.JsonFile, flags.outDir];
  const json = !!flags.json;
  if (sources.length === 0) throw wrongCall('No model was given');
  if ([...sources, ...paths].includes('')) throw wrongCall('A path is empty');
  if (flags.info) {
    if (paths.some(Boolean)) throw wrongCall('--info writes nothing, so it takes no output');
    return { action: 'info', sources, options, json };
  }
  if (flags.JsonFile) options.writesJson = true;
  return { action: 'convert', tasks: planTasks(sources, flags), options, outDir: flags.outDir, json };
}
