// The model that the page offers: a small image classifier with untrained weights.
import { onnxModel, seededValues } from './onnx-writer.mjs';

const CHANNELS = [16, 32, 64, 128];
const CLASSES = 10;

export function sampleModel() {
  /** @type {import('./onnx-writer.mjs').Node[]} */
  const nodes = [];
  /** @type {import('./onnx-writer.mjs').Weight[]} */
  const weights = [];

  /** @type {(name: string, shape: number[], low?: number, high?: number) => string} */
  const weight = (name, shape, low, high) => {
    const count = shape.reduce((product, size) => product * size);
    weights.push({ name, shape, values: seededValues(count, weights.length, low, high) });
    return name;
  };
  /** @type {(op: string, name: string, inputs: string[], ints?: Record<string, number[]>) => string} */
  const node = (op, name, inputs, ints = {}) => {
    nodes.push({ op, inputs, outputs: [name], ints });
    return name;
  };

  let features = 'image';
  let depth = 3;
  for (const [index, channels] of CHANNELS.entries()) {
    const filter = weight(`conv${index}.weight`, [channels, depth, 3, 3]);
    const window = { kernel_shape: [3, 3], pads: [1, 1, 1, 1], strides: [2, 2] };
    const convolved = node('Conv', `conv${index}`, [features, filter], window);
    const statistics = ['scale', 'bias', 'mean', 'variance'].map((part) =>
      weight(`norm${index}.${part}`, [channels], 0.5, 1.5),
    );
    features = node('Relu', `relu${index}`, [node('BatchNormalization', `norm${index}`, [convolved, ...statistics])]);
    depth = channels;
  }
  const pooled = node('Flatten', 'flatten', [node('GlobalAveragePool', 'pool', [features])]);
  const head = [weight('head.weight', [depth, CLASSES]), weight('head.bias', [CLASSES])];
  node('Softmax', 'scores', [node('Gemm', 'head', [pooled, ...head])]);

  const inputs = [{ name: 'image', shape: ['batch', 3, 64, 64] }];
  return onnxModel({ inputs, outputs: [{ name: 'scores', shape: ['batch', CLASSES] }], nodes, weights });
}
