// Writes the fields of protobuf messages.

/** @param {number} value */
export function varint(value) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]);
}

/**
 * @param {number} number
 * @param {number | string | Uint8Array | Uint8Array[]} value An array holds the fields of a nested message.
 * @returns {Buffer}
 */
export function field(number, value) {
  if (typeof value === 'number') return Buffer.concat([varint(number << 3), varint(value)]);
  const payload = Array.isArray(value) ? Buffer.concat(value) : typeof value === 'string' ? Buffer.from(value) : value;
  return Buffer.concat([varint((number << 3) | 2), varint(payload.length), payload]);
}

/**
 * @param {number} number
 * @param {Float32Array} values
 */
export function packedFloats(number, values) {
  return field(number, new Uint8Array(values.buffer));
}
