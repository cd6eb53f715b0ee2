// Writes the small ONNX models of the sample and the JavaScript tests. Field numbers are those of onnx.proto.
import { field } from './protobuf-writer.mjs';

/**
 * @typedef {{ name: string, shape: (number | string)[] }} Port A float32 input or output.
 * @typedef {{ name: string, shape: number[], values?: Float32Array, location?: string }} Weight
 *   With `location`, its values are the whole of that external file.
 * @typedef {{ op: string, name?: string, inputs: string[], outputs: string[], ints?: Record<string, number[]> }} Node
 */

const FLOAT = 1;
const INTS = 7;
const EXTERNAL = 1;
const IR_VERSION = 8;
const OPSET = 17;

/** @param {Port} port */
function portFields({ name, shape }) {
  const dimensions = shape.map((size) => field(1, [field(typeof size === 'number' ? 1 : 2, size)]));
  return [field(1, name), field(2, [field(1, [field(1, FLOAT), field(2, dimensions)])])];
}

/** @param {Weight} weight */
function weightFields({ name, shape, values, location }) {
  const data = location
    ? [field(13, [field(1, 'location'), field(2, location)]), field(14, EXTERNAL)]
    : [field(9, new Uint8Array(values?.buffer ?? new ArrayBuffer(0)))];
  return [...shape.map((size) => field(1, size)), field(2, FLOAT), field(8, name), ...data];
}

/** @param {Node} node */
function nodeFields({ op, name, inputs, outputs, ints = {} }) {
  const attributes = Object.entries(ints).map(([key, values]) =>
    field(5, [field(1, key), ...values.map((value) => field(8, value)), field(20, INTS)]),
  );
  const ports = [...inputs.map((input) => field(1, input)), ...outputs.map((output) => field(2, output))];
  return [...ports, field(3, name ?? String(outputs[0])), field(4, op), ...attributes];
}

/** @param {{ inputs: Port[], outputs: Port[], nodes: Node[], weights?: Weight[] }} graph */
export function onnxModel({ inputs, outputs, nodes, weights = [] }) {
  const graph = [
    ...nodes.map((node) => field(1, nodeFields(node))),
    field(2, 'graph'),
    ...weights.map((weight) => field(5, weightFields(weight))),
    ...inputs.map((port) => field(11, portFields(port))),
    ...outputs.map((port) => field(12, portFields(port))),
  ];
  return Buffer.concat([field(1, IR_VERSION), field(2, 'tomnn'), field(7, graph), field(8, [field(2, OPSET)])]);
}

/**
 * Repeatable values from `low` to `high`.
 * @param {number} count
 * @param {number} seed
 */
export function seededValues(count, seed, low = -0.1, high = 0.1) {
  const values = new Float32Array(count);
  let state = Math.imul(seed + 1, 0x9e3779b1);
  for (let index = 0; index < count; index++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    values[index] = low + (state / 2 ** 32) * (high - low);
  }
  return values;
}
