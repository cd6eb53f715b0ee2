// V8's "compilationHints" section of a WebAssembly module: one byte for each function, just before the code.
import { varint } from './protobuf-writer.mjs';

const HEADER_BYTES = 8;
const CUSTOM_SECTION = 0;
const CODE_SECTION = 10;
const NO_HINT = 0;
// Two bits each: "compile at the first call, or sooner on another thread", and the baseline compiler for both.
const AHEAD_OF_FIRST_CALL = 3 | (1 << 2) | (1 << 4);

/**
 * @param {Buffer} bytes
 * @param {number} start
 */
function numberAt(bytes, start) {
  const end = start + bytes.subarray(start).findIndex((byte) => byte < 128) + 1;
  return { value: bytes.subarray(start, end).reduceRight((value, byte) => value * 128 + (byte % 128), 0), end };
}

/** @type {(bytes: Buffer) => Buffer} */
const withLength = (bytes) => Buffer.concat([varint(bytes.length), bytes]);

/**
 * @param {Buffer<ArrayBuffer>} module
 * @param {Set<number>} called Indexes of functions, among which the imported ones come first.
 */
export function withCompilationHints(module, called) {
  const imported = WebAssembly.Module.imports(new WebAssembly.Module(module)).filter(({ kind }) => kind === 'function');
  let code = HEADER_BYTES;
  while (module[code] !== CODE_SECTION) {
    const size = numberAt(module, code + 1);
    code = size.end + size.value;
  }
  const length = numberAt(module, numberAt(module, code + 1).end).value;
  const hints = Array.from({ length }, (_, index) =>
    called.has(imported.length + index) ? AHEAD_OF_FIRST_CALL : NO_HINT,
  );
  const section = Buffer.concat([withLength(Buffer.from('compilationHints')), withLength(Buffer.from(hints))]);
  return Buffer.concat([
    module.subarray(0, code),
    Buffer.of(CUSTOM_SECTION),
    withLength(section),
    module.subarray(code),
  ]);
}
