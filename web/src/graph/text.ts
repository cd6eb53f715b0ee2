// How tensors and nodes are written, the same in every language.
import type { GraphNode, GraphTensor, GraphWeight } from 'tomnn';

export const shapeText = ({ shape }: GraphTensor) => shape?.join('×') ?? '';

export function typeText(tensor: GraphWeight): string {
  const shape = tensor.shape ? `[${tensor.shape.join(', ')}]` : '';
  return [`${tensor.type ?? ''}${shape}`, tensor.layout, tensor.bits && `${tensor.bits}-bit`].filter(Boolean).join(' ');
}

/** Without its version: `Conv (opset 13)` is `Conv`. */
export const shortOp = (op: string) => op.replace(/ \([^(]*\)$/, '');

/** MNN has one op type for all arithmetic, so what it does is in an attribute. */
export function titleOf({ op, attributes }: GraphNode): string {
  const kind = attributes?.opType ?? attributes?.operation ?? (op === 'Pooling' ? attributes?.type : undefined);
  return kind && /^[A-Z]/.test(kind) ? `${op} ${kind}` : shortOp(op);
}

export function fusedActivation({ attributes = {} }: GraphNode): string | undefined {
  if (attributes['common.relu6'] === '1') return 'ReLU6';
  return attributes['common.relu'] === '1' || attributes.activationType === '1' ? 'ReLU' : undefined;
}

/** A weight's own name is the last part of a long path. One that an exporter numbered says nothing. */
export function weightLine(weight: GraphWeight): [name: string, summary: string] {
  const name = /[A-Za-z]\w*$/.exec(weight.name?.slice(-64) ?? '')?.[0] ?? '';
  const isShort = weight.values !== undefined && weight.values.length <= 16;
  const summary = isShort ? (weight.shape?.length ? `[${weight.values}]` : weight.values) : `⟨${shapeText(weight)}⟩`;
  return [name.length <= 12 && !/^Constant|_\d+$/.test(name) ? name : '', summary ?? ''];
}

// The first that matches gives a node's colour: the number of a `--series-N` property.
const FAMILIES: [RegExp, number][] = [
  [/^(prim::)?(Stateless)?(If|Loop|While|Scan|Case|Merge|Exit)$/i, 5],
  [/norm|^Scale$|^LRN$/i, 1],
  [/pool|reduc|mean|^sum$|argm|topk/i, 4],
  [/conv(?!ert)|matmul|gemm|linear|innerproduct|fully_?connected|lstm|gru|rnn|attention|einsum|::(add|b)?mm$/i, 2],
  [/elu|sigmoid|logistic|tanh|softmax|swish|silu|clip|mish|softplus/i, 3],
];

/** 0 for an op of no family. */
export const familyOf = (title: string) => FAMILIES.find(([pattern]) => pattern.test(title))?.[1] ?? 0;
