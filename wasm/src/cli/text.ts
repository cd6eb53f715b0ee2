// Reports, diagnostics and the list of passes, as lines of text.
import path from 'node:path';
import type { Written } from '../host.js';
import type { CheckReport, Diagnostic, Inspection, PassInfo, Report, TensorInfo } from '../reports.generated.js';
import { formatBytes, formatPlace, formatShape, formatType, runsOnStockRuntime, totalOps } from '../wording.js';

const LABEL_WIDTH = 13;
const COMMONEST_OPS = 6;

function section(label: string, lines: string[]): string[] {
  return lines.map((line, index) => `  ${(index === 0 ? label : '').padEnd(LABEL_WIDTH)}${line}`);
}

function columns(rows: string[][]): string[] {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

function tensorLines(tensors: TensorInfo[]): string[] {
  return columns(tensors.map((tensor) => [tensor.name, formatType(tensor), formatShape(tensor), tensor.layout]));
}

function opsLine(counts: Record<string, number>): string {
  const sorted = Object.entries(counts).sort(([, a], [, b]) => b - a);
  const shown = sorted.slice(0, COMMONEST_OPS).map(([op, count]) => `${count} ${op}`);
  if (sorted.length > COMMONEST_OPS) shown.push('...');
  return shown.length === 0 ? '0' : `${totalOps(counts)} (${shown.join(', ')})`;
}

function passLines({ passes }: Report): string[] {
  return columns(
    passes.map(({ name, rewrites, nodesBefore, nodesAfter }) => [
      name,
      `${rewrites} ${rewrites === 1 ? 'change' : 'changes'}`,
      `${nodesBefore} -> ${nodesAfter} nodes`,
    ]),
  );
}

function compressionLines({ compression }: Report): string[] {
  if (!compression || (compression.savedBytes === 0 && compression.largestErrors.length === 0)) return [];
  const errors = compression.largestErrors.map(
    ({ name, relativeError }) => `${(relativeError * 100).toPrecision(2)}% error in ${name}`,
  );
  return [`saved ${formatBytes(compression.savedBytes)}`, ...errors];
}

function calibrationLines({ calibration, compression }: Report): string[] {
  if (!calibration) return [];
  const { samples, setAside, error, cosine, sameTopClass, int8Share } = calibration;
  const percent = (share: number) => `${Math.round(share * 100)}%`;
  const judges = setAside > 0 ? `${setAside} set aside from ${samples + setAside}` : 'those that it learnt from';
  const layers = (compression?.layers ?? []).map(({ name, bits, block, int8 }) => [
    `  ${name}`,
    int8 ? 'int8' : bits === 16 ? 'fp16' : `${bits} bits${block > 0 ? ` in blocks of ${block}` : ''}`,
  ]);
  return [
    `error ${error.toFixed(3)} (relative rms) and cosine ${cosine.toFixed(4)}, on ${judges}`,
    ...(sameTopClass === null ? [] : [`the top class stays for ${percent(sameTopClass)}`]),
    ...(int8Share > 0 ? [`${percent(int8Share)} of the multiply-adds are in int8`] : []),
    ...columns(layers),
  ];
}

function runtimeLines({ oldestRuntime, cpuFallbacks: { opencl, vulkan, metal } }: Report): string[] {
  const fallbacks = (backend: string, ops: string[]) =>
    ops.length > 0 ? [`${backend} leaves ${ops.join(', ')} to the CPU`] : [];
  return [
    `MNN ${oldestRuntime} or later`,
    ...fallbacks('OpenCL', opencl),
    ...fallbacks('Vulkan', vulkan),
    ...fallbacks('Metal', metal),
  ];
}

const errorText = (error: number | null) => (error === null ? 'differs in kind' : `error ${error.toExponential(1)}`);

const MOST_KEPT_LISTED = 10;

function repairLines({ repair }: Report): string[] {
  if (!repair) return [];
  const { samples, errorBefore, errorAfter, rescaled, float32, float32Share } = repair;
  const percent = (share: number) => `${(share * 100).toFixed(1)}%`;
  const inputs = samples === 0 ? 'made-up inputs' : `${samples} ${samples === 1 ? 'sample' : 'samples'}`;
  const change = errorBefore === errorAfter ? '' : ` before the repair, ${errorText(errorAfter)} after`;
  const kept = float32.toSorted((a, b) => b.share - a.share).slice(0, MOST_KEPT_LISTED);
  return [
    `${errorText(errorBefore)}${change}, on ${inputs}`,
    ...rescaled.map(({ node, op, factor }) => `${op} ${node} is scaled by 2^${Math.round(Math.log2(factor))}`),
    ...(kept.length > 0 ? [`In float32 on ARM, with ${percent(float32Share)} of the multiply-adds:`] : []),
    ...columns(kept.map(({ node, op, share }) => [`  ${node}`, op, percent(share)])),
    ...(float32.length > kept.length ? [`  and ${float32.length - kept.length} more, which --json lists`] : []),
  ];
}

const CHECK_SCOPES = {
  source: "Both sides ran on tomnn's evaluator, so a misread source would not show. --testdir checks that too.",
  answers: "The file ran on tomnn's evaluator, by MNN's rules, against your answers.",
};

const MOST_INPUTS_LISTED = 6;

function inputLines(inputs: CheckReport['inputs']): string[] {
  return Object.entries({ given: 'On your inputs', 'made-up': 'On made-up inputs' }).flatMap(([origin, label]) => {
    const all = inputs
      .filter((input) => input.origin === origin)
      .map(({ name, shape }) => `${name} [${shape.join(', ')}]`);
    const rest = all.length > MOST_INPUTS_LISTED ? ` and ${all.length - MOST_INPUTS_LISTED} more` : '';
    return all.length > 0 ? [`${label}: ${all.slice(0, MOST_INPUTS_LISTED).join(', ')}${rest}`] : [];
  });
}

function lossLines(cause: string, loss: CheckReport['compression']): string[] {
  if (!loss) return [];
  return [
    `${cause} changed these layers most:`,
    ...columns(loss.layers.map(({ name, error }) => [`  ${name}`, errorText(error)])),
  ];
}

function languageCheckLines({ tokens, divergence, unchanged }: NonNullable<CheckReport['language']>): string[] {
  const figure = divergence === null ? 'is not finite' : `is ${divergence.toPrecision(2)}`;
  return [
    unchanged === null
      ? `On ${tokens} tokens, 1 minus the cosine to the source's embedding ${figure}`
      : `On ${tokens} tokens, the divergence ${figure}, and ${Math.floor(unchanged * 100)}% of next tokens are unchanged`,
    "The source's graph ran on tomnn's evaluator, with its own weights and with the file's.",
  ];
}

export function checkLines(check: CheckReport): string[] {
  const { verdict, against, threshold, inputs, outputs, language } = check;
  if (language) return section('Check', [`${verdict} (threshold ${threshold})`, ...languageCheckLines(language)]);
  const remark = ({ error, passed }: CheckReport['outputs'][number]) => {
    if (!passed) return 'too large';
    return error === null || error > threshold ? 'explained below' : '';
  };
  const lines = [
    `${verdict.replace('-', ' ')} (threshold ${threshold})`,
    ...columns(outputs.map((output) => [output.name, errorText(output.error), remark(output)])),
    ...inputLines(inputs),
    ...lossLines('Compression', check.compression),
    ...lossLines('The GELU approximation', check.approximation),
  ];
  return section('Check', verdict === 'not-checked' ? lines : [...lines, CHECK_SCOPES[against]]);
}

function sizeLine({ sourceBytes, modelBytes, weightBytes }: Report): string {
  const weights = weightBytes > 0 ? ` + ${formatBytes(weightBytes)} of weights` : '';
  return `${formatBytes(sourceBytes)} -> ${formatBytes(modelBytes)}${weights}`;
}

export function diagnosticLines(diagnostics: Diagnostic[], source?: string): string[] {
  return diagnostics.flatMap((diagnostic) => {
    const { severity, code, message, hint } = diagnostic;
    const [first, ...rest] = message.split('\n');
    const head = [source, severity, formatPlace(diagnostic), first].filter(Boolean).join(': ');
    return [`${head} [${code}]`, ...[...rest, ...(hint?.split('\n') ?? [])].map((line) => `  ${line}`)];
  });
}

export function summaryLine(source: string, { report, model, weights, check }: Written<string>): string {
  const checked = check ? (check.verdict === 'passed' ? ', checked' : ', not checked') : '';
  if (report.language) {
    const sizes = `${formatBytes(report.sourceBytes)} -> ${formatBytes(report.language.folderBytes)}`;
    return `Converted ${source} to ${path.dirname(model)} (${sizes}${checked})`;
  }
  return `Converted ${source} to ${model}${weights ? ` and ${weights}` : ''} (${sizeLine(report)}${checked})`;
}

function languageLines({ language }: Inspection): string[] {
  if (!language) return [];
  const { family, purpose, layers, parameters, contextLength, folderBytes, bytesAt4Bits, sampleTokens } = language;
  const count = (number: number) => number.toLocaleString('en');
  return section('Model', [
    `${family} for ${purpose}: ${layers} layers, ${count(parameters)} parameters, up to ${count(contextLength)} tokens`,
    ...(bytesAt4Bits < 0.9 * folderBytes ? [`--weightQuantBits 4 would give ${formatBytes(bytesAt4Bits)}`] : []),
    ...(sampleTokens > 0 ? [`Fitted to ${count(sampleTokens)} tokens of the samples`] : []),
  ]);
}

export const remarksOf = ({ report, check }: Written<string>) => [...report.diagnostics, ...(check?.diagnostics ?? [])];

function detailLines({ report, code = [], files }: Written<string>, showsPasses: boolean): string[] {
  if (files) {
    return [
      ...languageLines(report),
      ...section('Files', [files.map(({ name }) => name).join(', ')]),
      ...section('Compression', compressionLines(report)),
      ...section('Runs on', runtimeLines(report)),
    ];
  }
  return [
    ...section('Runs on', runsOnStockRuntime(report) ? runtimeLines(report) : []),
    ...section('Inputs', tensorLines(report.inputs)),
    ...section('Outputs', tensorLines(report.outputs)),
    ...section('Ops before', [opsLine(report.sourceOps)]),
    ...section('Ops after', [opsLine(report.ops)]),
    ...section('Passes', showsPasses ? passLines(report) : []),
    ...section('In fp16', repairLines(report)),
    ...section('Compression', compressionLines(report)),
    ...section('On samples', calibrationLines(report)),
    ...section(
      'Code',
      code.map(({ content }) => content),
    ),
  ];
}

/** The verdict and the warnings come first, and the notes last. */
export function reportLines(source: string, written: Written<string>, showsPasses: boolean): string[] {
  const remarks = remarksOf(written);
  const isNote = ({ severity }: Diagnostic) => severity === 'note';
  return [
    summaryLine(source, written),
    ...(written.check ? checkLines(written.check) : []),
    ...diagnosticLines(remarks.filter((remark) => !isNote(remark))),
    ...detailLines(written, showsPasses),
    ...diagnosticLines(remarks.filter(isNote)),
  ];
}

export function inspectionLines(source: string, inspection: Inspection): string[] {
  const { format, sourceBytes, inputs, outputs, sourceOps, diagnostics } = inspection;
  const ops = Object.entries(sourceOps).sort(([, a], [, b]) => b - a);
  return [
    `${source}: ${format}, ${formatBytes(sourceBytes)}, ${totalOps(sourceOps)} ops`,
    ...languageLines(inspection),
    ...section('Inputs', tensorLines(inputs)),
    ...section('Outputs', tensorLines(outputs)),
    ...section('Ops', columns(ops.map(([op, count]) => [op, String(count)]))),
    ...diagnosticLines(diagnostics),
  ];
}

function passRemark({ doneBy, skippable }: PassInfo): string {
  if (doneBy) return ` Done by ${doneBy.replace(/\.$/, '')}; cannot be skipped.`;
  return skippable ? '' : ' Cannot be skipped.';
}

export function passListLines(passes: PassInfo[]): string[] {
  const rows = passes.map((pass) => [pass.name, pass.stage, String(pass.level), pass.summary + passRemark(pass)]);
  return columns([['Pass', 'Stage', 'Level', 'What it does'], ...rows]);
}
