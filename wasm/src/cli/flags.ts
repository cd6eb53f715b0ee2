// The command's flags, and how their text becomes values.
import { Command, CommanderError, Option } from 'commander';
import { version } from '../../../package.json';
import { failure } from '../errors.js';
import type { OptionSpec } from '../option-spec.js';
import { type CoreOptions, coreValue, numbersIn, OPTIONS } from '../options.js';

export interface CommandFlags {
  modelFile?: string;
  MNNModel?: string;
  JsonFile?: string;
  checkFile?: string;
  outDir?: string;
  info?: boolean;
  json?: boolean;
  showPasses?: boolean;
  listPasses?: boolean;
  OP?: boolean;
  debug?: boolean;
}

export type ParsedFlags = { text: string } | { files: string[]; flags: CommandFlags; options: CoreOptions };

function commandFlag(name: string, placeholder: string | undefined, help: string, short?: string): OptionSpec {
  const common = { name, help, group: 'Command', ...(short && { short }) };
  return placeholder
    ? { ...common, type: 'path', default: '', placeholder }
    : { ...common, type: 'boolean', default: false };
}

const COMMAND_FLAGS = [
  commandFlag('modelFile', 'path', "The model, in MNNConvert's spelling."),
  commandFlag(
    'MNNModel',
    'path',
    "The file to write, or a language model's folder. Without it, the model's path with .mnn, or with -mnn.",
    'o',
  ),
  commandFlag('outDir', 'folder', 'The folder to write into. It is created if need be.'),
  commandFlag('JsonFile', 'path', "Writes a .mnn model in MNN's JSON form, to this file."),
  commandFlag('checkFile', 'path', 'Checks this .mnn file against the model. Writes nothing.'),
  commandFlag('info', undefined, 'Describes each model and lists what would block its conversion. Writes nothing.'),
  commandFlag('json', undefined, "Prints each model's report or diagnostics as one line of JSON."),
  commandFlag('showPasses', undefined, 'Adds to the report what each pass changed.'),
  commandFlag('listPasses', undefined, "Lists the optimizer's passes."),
  commandFlag('OP', undefined, 'Lists the ops that are read of the format that -f names.'),
  commandFlag('debug', undefined, 'The same as --verifyEachPass.'),
];

/** MNNConvert's flags that cannot have their effect here. Each one's help is the reason. */
const REFUSED_FLAGS = [
  commandFlag(
    'customOpLibs',
    'files',
    'tomnn runs no native code. Use --allowCustomOp to keep unknown ops for a runtime of your own.',
  ),
  commandFlag(
    'testconfig',
    'file',
    "the check runs on tomnn's evaluator, which has no backend to configure. --driver writes a program that runs on one.",
  ),
  commandFlag('detectSparseSpeedUp', undefined, 'tomnn does not write sparse convolutions.'),
];

const ALL_FLAGS = [...COMMAND_FLAGS, ...OPTIONS, ...REFUSED_FLAGS];

const BOOLEANS = new Map(Object.entries({ 1: true, true: true, 0: false, false: false }));

const EXAMPLES = `
Examples:
  tomnn model.onnx                          writes model.mnn
  tomnn model.onnx --weightQuantBits 8      writes it in a quarter of the size
  tomnn model.onnx --int8 --samples inputs  quantises activations too, by the files in a folder
  tomnn model.onnx --check --driver python  checks it, and writes a program that runs it
  tomnn Qwen3-0.6B/ --weightQuantBits 4     writes the folder Qwen3-0.6B-mnn, for MNN Chat
  tomnn a.onnx b.onnx --outDir out          converts several models side by side
  tomnn -f ONNX --modelFile m.onnx --MNNModel m.mnn

Exit codes: 0 converted, 1 model refused or check failed, 2 wrong call, 3 converted but not checked, 70 a bug in tomnn.`;

export const wrongCall = (message: string) => failure('invalid-option', message, 'Run tomnn --help for the usage.');

function parseValue(spec: OptionSpec, text: string, earlier: unknown): CoreOptions[string] {
  switch (spec.type) {
    case 'string':
    case 'path':
      return coreValue(spec, text);
    case 'integer':
      return coreValue(spec, /^-?\d+$/.test(text) ? Number(text) : text);
    case 'number':
      return coreValue(spec, text.trim() === '' ? text : Number(text));
    case 'numbers':
      return coreValue(spec, numbersIn(text));
    case 'list':
    case 'paths':
      return [...((earlier ?? []) as string[]), ...text.split(',').filter((item) => item !== '')];
    case 'shapes':
      return [earlier ?? [], coreValue(spec, text)].flat() as string[];
    case 'boolean': {
      const value = BOOLEANS.get(text.toLowerCase());
      if (value === undefined) throw wrongCall(`--${spec.name} takes 0, 1, true or false, not "${text}"`);
      return value;
    }
  }
}

function helpFor({ help, choices, default: fallback }: OptionSpec): string {
  const facts = choices ? [choices.filter((choice) => choice !== '').join(', ')] : [];
  if (fallback !== '' && fallback !== false && !Array.isArray(fallback)) facts.push(`default: ${fallback}`);
  return facts.length > 0 ? `${help} (${facts.join('; ')})` : help;
}

function flagFor(spec: OptionSpec): Option {
  const value = spec.type === 'boolean' ? '[0|1]' : `<${spec.placeholder}>`;
  const other = spec.short ? `-${spec.short}, ` : spec.alias ? `--${spec.alias}, ` : '';
  return new Option(`${other}--${spec.name} ${value}`, helpFor(spec))
    .helpGroup(`${spec.group}:`)
    .hideHelp(REFUSED_FLAGS.includes(spec))
    .argParser((text, earlier) => parseValue(spec, text, earlier));
}

/** Gives each bare switch its value, so that in `--fp16 model.onnx` the model is not taken for one. */
function spellOutSwitches(args: string[]): string[] {
  const switches = new Set(ALL_FLAGS.filter(({ type }) => type === 'boolean').map(({ name }) => `--${name}`));
  return args.map((arg, index) =>
    switches.has(arg) && !BOOLEANS.has(args[index + 1]?.toLowerCase() ?? '') ? `${arg}=1` : arg,
  );
}

function describeCommand(writeOut: (text: string) => void): Command {
  const command = new Command('tomnn')
    .description("Converts ONNX, TensorFlow, TFLite, Caffe, PyTorch and MNN models to MNN's .mnn format.")
    .argument('[models...]', 'The models to convert.')
    .optionsGroup('Command:')
    .version(version, '-v, --version', 'Prints the version.')
    .helpOption('-h, --help', 'Prints this help.')
    .addHelpText('after', EXAMPLES)
    .configureOutput({ writeOut, outputError: () => {} })
    .exitOverride();
  for (const spec of ALL_FLAGS) command.addOption(flagFor(spec));
  return command;
}

/** Gives `text` when the call only asks for the help or the version. */
export function parseFlags(args: string[]): ParsedFlags {
  let text = '';
  const command = describeCommand((more) => {
    text += more;
  });
  try {
    command.parse(spellOutSwitches(args), { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return { text };
    throw wrongCall(error.message.replace(/^error: /, '').replaceAll('\n', ' '));
  }
  const given = command.opts<CommandFlags & CoreOptions>();
  const refused = REFUSED_FLAGS.find(({ name }) => given[name]);
  if (refused) throw failure('invalid-option', `--${refused.name} cannot have its effect here: ${refused.help}`);
  const options = Object.fromEntries(Object.entries(given).filter(([key]) => OPTIONS.some(({ name }) => name === key)));
  if (given.debug) options.verifyEachPass = true;
  return { files: command.args, flags: given, options };
}
