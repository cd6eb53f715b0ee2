// Whether this browser can run the converter.

const HEADER = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const ONE_FUNCTION = [1, 4, 1, 0x60, 0, 0, 3, 2, 1, 0];
// i32.const 0, i8x16.splat, drop
const USES_SIMD = [0x41, 0, 0xfd, 0x0f, 0x1a];
// try, catch_all, end
const USES_EXCEPTIONS = [0x06, 0x40, 0x19, 0x0b];

export function canRunConverter(): boolean {
  const body = [0, ...USES_SIMD, ...USES_EXCEPTIONS, 0x0b];
  const module = new Uint8Array([...HEADER, ...ONE_FUNCTION, 10, body.length + 2, 1, body.length, ...body]);
  return typeof WebAssembly === 'object' && WebAssembly.validate(module);
}
