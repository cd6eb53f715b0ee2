// The models that the page offers. All are ours, and untrained.
import fs from 'node:fs';
import path from 'node:path';
import { caffeClassifier, onnxClassifier, tensorFlowClassifier } from './classifier.mjs';
import { root } from './process.mjs';

export { onnxClassifier as sampleModel };

/**
 * @param {string} archive A zip file in tests/fixtures.
 * @param {string} member
 */
async function fixture(archive, member) {
  // Imported late, since a first build loads this file before it has installed the packages.
  const { unzipSync } = await import('fflate');
  const zip = fs.readFileSync(path.join(root, 'tests/fixtures', archive));
  const content = unzipSync(zip, { filter: ({ name }) => name === member })[member];
  if (!content) throw new Error(`${archive} has no ${member}`);
  return Buffer.from(content);
}

/** @param {Buffer} npy An array of bytes in NumPy's format, version 1. */
const arrayContent = (npy) => npy.subarray(10 + npy.readUInt16LE(8));

/** @returns {Promise<Record<string, Buffer>>} By the names in web/src/samples.ts. */
export async function sampleFiles() {
  const caffe = caffeClassifier();
  return {
    'classifier.onnx': onnxClassifier(),
    'classifier.pb': tensorFlowClassifier(),
    'classifier.prototxt': caffe.definition,
    'classifier.caffemodel': caffe.weights,
    'int8-network.tflite': arrayContent(await fixture('tflite/cases.npz', 'int8_network/model.npy')),
    'convnet.pt': await fixture('torch/cases.zip', 'convnet.pt'),
  };
}
