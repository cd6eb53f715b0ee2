// Everything that the command prints goes through here.
import fs from 'node:fs';
import type { Progress } from '../api.js';
import type { ConversionError } from '../errors.js';
import { asWriteFailure, errorCode } from '../node/system-error.js';
import { formatBytes } from '../wording.js';

const STDOUT = 1;
const STDERR = 2;
const BAR_WIDTH = 24;
const CLEAR_LINE = '\r\x1b[K';
const READER_HAS_LEFT = ['EPIPE', 'ECONNRESET', 'EOF'];
const STAGES = {
  import: 'Reading',
  optimize: 'Optimizing',
  calibrate: 'Learning from the samples',
  repair: 'Trying fp16',
  write: 'Writing',
  check: 'Checking',
};

let barIsShown = false;
let printFailure: ConversionError | undefined;

/** Escapes what could move the cursor or reorder text. The escapes are also valid in JSON. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Synchronous, so that it works while the core holds the thread, and without Node's streams, which are slow to load. */
function write(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let done = 0; done < bytes.length; ) {
    try {
      done += fs.writeSync(descriptor, bytes, done);
    } catch (error) {
      if (errorCode(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
}

/** A failure does not stop the conversion, and is kept for the command's end. */
function writeOrRemember(descriptor: number, text: string): void {
  try {
    write(descriptor, text);
  } catch (error) {
    // A reader that has left, such as `head`, has all that it wanted.
    if (READER_HAS_LEFT.includes(errorCode(error))) return;
    printFailure ??= asWriteFailure(descriptor === STDOUT ? 'to standard output' : 'to standard error', error);
  }
}

/** Why something that was printed since the last call did not arrive. */
export function takePrintFailure(): ConversionError | undefined {
  const taken = printFailure;
  printFailure = undefined;
  return taken;
}

export function clearProgress(): void {
  if (barIsShown) writeOrRemember(STDERR, CLEAR_LINE);
  barIsShown = false;
}

function printLines(descriptor: number, lines: string[]): void {
  clearProgress();
  writeOrRemember(descriptor, lines.map((line) => `${printable(line)}\n`).join(''));
}

export const print = (lines: string[]) => printLines(STDOUT, lines);
export const printError = (lines: string[]) => printLines(STDERR, lines);

let showsProgress: boolean | undefined;

export function showBar(label: string, fraction: number, detail = ''): void {
  showsProgress ??= fs.fstatSync(STDERR).isCharacterDevice() && process.stderr.isTTY && process.env.TERM !== 'dumb';
  if (!showsProgress) return;
  const bar = '#'.repeat(Math.round(Math.min(fraction, 1) * BAR_WIDTH)).padEnd(BAR_WIDTH, '-');
  const line = `${label.padEnd(10)} [${bar}] ${Math.floor(fraction * 100)}% ${detail}`;
  writeOrRemember(STDERR, CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
  barIsShown = true;
}

export function showProgress({ stage, done, total }: Progress): void {
  showBar(STAGES[stage], total > 0 ? done / total : 0, stage === 'write' ? `of ${formatBytes(total)}` : '');
}
