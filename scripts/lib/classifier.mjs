// One small image classifier with untrained weights, in three formats that give the same answers.
import { onnxModel, seededValues } from './onnx-writer.mjs';
import { field, packedFloats } from './protobuf-writer.mjs';

/** @typedef {{ name: string, shape: number[], values: Float32Array }} Weight */

const CHANNELS = [16, 32, 64, 128];
const CLASSES = 10;
const SIDE = 64;

/** Each block is a 3×3 convolution of stride 2, a batch norm and a ReLU. The shapes are ONNX's. */
function network() {
  let seed = 0;
  /** @type {(name: string, shape: number[], low?: number, high?: number) => Weight} */
  const weight = (name, shape, low, high) => {
    const count = shape.reduce((product, size) => product * size);
    return { name, shape, values: seededValues(count, seed++, low, high) };
  };
  const blocks = CHANNELS.map((channels, index) => {
    const statistic = (/** @type {string} */ part) => weight(`norm${index}.${part}`, [channels], 0.5, 1.5);
    return {
      channels,
      filter: weight(`conv${index}.weight`, [channels, CHANNELS[index - 1] ?? 3, 3, 3]),
      norm: {
        scale: statistic('scale'),
        bias: statistic('bias'),
        mean: statistic('mean'),
        variance: statistic('variance'),
      },
    };
  });
  const depth = Math.max(...CHANNELS);
  return { blocks, matrix: weight('head.weight', [depth, CLASSES]), bias: weight('head.bias', [CLASSES]) };
}

/** @type {(weight: Weight, order: number[]) => Weight} */
function transposed({ name, shape, values }, order) {
  const axes = order.map((axis) => ({
    size: Number(shape[axis]),
    stride: shape.slice(axis + 1).reduce((product, size) => product * size, 1),
  }));
  let places = [0];
  for (const { size, stride } of axes) {
    places = places.flatMap((place) => Array.from({ length: size }, (_, step) => place + step * stride));
  }
  return { name, shape: axes.map(({ size }) => size), values: Float32Array.from(places, (at) => Number(values[at])) };
}

export function onnxClassifier() {
  /** @type {import('./onnx-writer.mjs').Node[]} */
  const nodes = [];
  /** @type {Weight[]} */
  const weights = [];
  /** @type {(op: string, name: string, own?: Weight[], ints?: Record<string, number[]>) => void} */
  const then = (op, name, own = [], ints = {}) => {
    const inputs = [nodes.at(-1)?.outputs[0] ?? 'image', ...own.map((weight) => weight.name)];
    nodes.push({ op, inputs, outputs: [name], ints });
    weights.push(...own);
  };

  const { blocks, matrix, bias } = network();
  for (const [index, { filter, norm }] of blocks.entries()) {
    then('Conv', `conv${index}`, [filter], { kernel_shape: [3, 3], pads: [1, 1, 1, 1], strides: [2, 2] });
    then('BatchNormalization', `norm${index}`, Object.values(norm));
    then('Relu', `relu${index}`);
  }
  then('GlobalAveragePool', 'pool');
  then('Flatten', 'flatten');
  then('Gemm', 'head', [matrix, bias]);
  then('Softmax', 'scores');

  const inputs = [{ name: 'image', shape: ['batch', 3, SIDE, SIDE] }];
  return onnxModel({ inputs, outputs: [{ name: 'scores', shape: ['batch', CLASSES] }], nodes, weights });
}

/** Field numbers are those of caffe.proto. */
export function caffeClassifier() {
  const lines = ['name: "classifier"', `input: "image" input_shape { dim: [1, 3, ${SIDE}, ${SIDE}] }`];
  const stored = [field(1, 'classifier')];
  let bottom = 'image';
  const blob = (/** @type {Weight} */ { shape, values }) =>
    field(7, [
      field(
        7,
        shape.map((size) => field(1, size)),
      ),
      packedFloats(5, values),
    ]);
  /** @type {(type: string, name: string, settings?: string, own?: Weight[]) => void} */
  const then = (type, name, settings = '', own = []) => {
    lines.push(`layer { name: "${name}" type: "${type}" bottom: "${bottom}" top: "${name}" ${settings} }`);
    stored.push(field(100, [field(1, name), field(2, type), ...own.map(blob)]));
    bottom = name;
  };

  const { blocks, matrix, bias } = network();
  const sampleCount = { name: 'count', shape: [1], values: Float32Array.of(1) };
  for (const [index, { channels, filter, norm }] of blocks.entries()) {
    const window = `num_output: ${channels} kernel_size: 3 pad: 1 stride: 2 bias_term: false`;
    then('Convolution', `conv${index}`, `convolution_param { ${window} }`, [filter]);
    then('BatchNorm', `norm${index}`, '', [norm.mean, norm.variance, sampleCount]);
    then('Scale', `scale${index}`, 'scale_param { bias_term: true }', [norm.scale, norm.bias]);
    then('ReLU', `relu${index}`);
  }
  then('Pooling', 'pool', 'pooling_param { pool: AVE global_pooling: true }');
  then('InnerProduct', 'head', `inner_product_param { num_output: ${CLASSES} }`, [transposed(matrix, [1, 0]), bias]);
  then('Softmax', 'scores');
  return { definition: Buffer.from(`${lines.join('\n')}\n`), weights: Buffer.concat(stored) };
}

/** A frozen graph with a channels-last input. Field numbers are those of TensorFlow's graph.proto. */
export function tensorFlowClassifier() {
  const [FLOAT, INT32] = [1, 3];
  /** @type {Buffer[]} */
  const nodes = [];
  /** @type {(op: string, name: string, inputs: string[], attributes: Record<string, Buffer>) => string} */
  const node = (op, name, inputs, attributes) => {
    const entries = Object.entries(attributes).map(([key, value]) => field(5, [field(1, key), field(2, value)]));
    nodes.push(field(1, [field(1, name), field(2, op), ...inputs.map((input) => field(3, input)), ...entries]));
    return name;
  };
  const dimensions = (/** @type {number[]} */ shape) => shape.map((size) => field(2, [field(1, size)]));
  /** @param {{ name: string, shape: number[], values: Float32Array | Int32Array }} weight */
  const constant = ({ name, shape, values }) => {
    const type = values instanceof Int32Array ? INT32 : FLOAT;
    const tensor = [field(1, type), field(2, dimensions(shape)), field(4, new Uint8Array(values.buffer))];
    return node('Const', name, [], { dtype: field(6, type), value: field(8, tensor) });
  };
  const ints = (/** @type {number[]} */ values) =>
    field(
      1,
      values.map((value) => field(3, value)),
    );
  const float = (/** @type {number} */ value) =>
    Buffer.from([(4 << 3) | 5, ...new Uint8Array(Float32Array.of(value).buffer)]);

  const shape = field(7, dimensions([-1, SIDE, SIDE, 3]));
  let last = node('Placeholder', 'image', [], { dtype: field(6, FLOAT), shape });
  /** @type {(op: string, name: string, own?: Parameters<typeof constant>[0][], attributes?: Record<string, Buffer>) => void} */
  const then = (op, name, own = [], attributes = {}) => {
    last = node(op, name, [last, ...own.map(constant)], { T: field(6, FLOAT), ...attributes });
  };

  const { blocks, matrix, bias } = network();
  for (const [index, { filter, norm }] of blocks.entries()) {
    then('Conv2D', `conv${index}`, [transposed(filter, [2, 3, 1, 0])], {
      strides: ints([1, 2, 2, 1]),
      padding: field(2, 'EXPLICIT'),
      explicit_paddings: ints([0, 0, 1, 1, 1, 1, 0, 0]),
    });
    then('FusedBatchNorm', `norm${index}`, Object.values(norm), { epsilon: float(1e-5), is_training: field(5, 0) });
    then('Relu', `relu${index}`);
  }
  then('Mean', 'pool', [{ name: 'pool.axes', shape: [2], values: Int32Array.of(1, 2) }]);
  then('MatMul', 'head', [matrix]);
  then('BiasAdd', 'logits', [bias]);
  then('Softmax', 'scores');
  return Buffer.concat(nodes);
}
