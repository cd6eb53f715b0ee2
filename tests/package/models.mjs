// Models for the tests of the package and the page.
import fs from 'node:fs';
import path from 'node:path';
import { onnxModel, seededValues } from '../../scripts/lib/onnx-writer.mjs';

export { sampleModel } from '../../scripts/lib/sample.mjs';

const ports = (shape) => ({ inputs: [{ name: 'x', shape }], outputs: [{ name: 'y', shape }] });

/** Adds `count` floats that are stored in the file `location`. */
export function externalModel(location, count = 1024) {
  const nodes = [{ op: 'Add', inputs: ['x', 'w'], outputs: ['y'] }];
  return onnxModel({ ...ports([count]), nodes, weights: [{ name: 'w', shape: [count], location }] });
}

export function externalData(count = 1024) {
  return Buffer.from(seededValues(count, 1).buffer);
}

/** Two nodes of ops that do not exist. */
export function unsupportedModel(firstName = 'first') {
  const nodes = [
    { op: 'Frobnicate', name: firstName, inputs: ['x'], outputs: ['t'] },
    { op: 'Transmogrify', name: 'second', inputs: ['t'], outputs: ['y'] },
  ];
  return onnxModel({ ...ports([4]), nodes });
}

export function chainModel(length, input = 'x') {
  const value = (index) => (index === 0 ? input : index === length ? 'y' : `t${index}`);
  const nodes = Array.from({ length }, (_, index) => ({
    op: index % 2 ? 'Tanh' : 'Sin',
    inputs: [value(index)],
    outputs: [value(index + 1)],
  }));
  return onnxModel({ ...ports([4]), inputs: [{ name: input, shape: [4] }], nodes });
}

/** Matrix products with 4 MiB of weights each, which take several steps to write. */
export function layeredModel(layers) {
  const value = (index) => (index === 0 ? 'x' : index === layers ? 'y' : `t${index}`);
  const indices = Array.from({ length: layers }, (_, index) => index);
  return onnxModel({
    ...ports([1, 1024]),
    nodes: indices.map((index) => ({ op: 'MatMul', inputs: [value(index), `w${index}`], outputs: [value(index + 1)] })),
    weights: indices.map((index) => ({ name: `w${index}`, shape: [1024, 1024], values: seededValues(1 << 20, index) })),
  });
}

/** A model that is slow enough to interrupt. Its gigabyte of data is a sparse file, which takes no room. */
export function writeSlowModel(folder, name = 'slow.onnx') {
  const count = 1 << 28;
  const files = [path.join(folder, name), path.join(folder, `${name}.data`)];
  fs.writeFileSync(files[0], externalModel(`${name}.data`, count));
  fs.writeFileSync(files[1], externalData());
  fs.truncateSync(files[1], count * 4);
  return files;
}
