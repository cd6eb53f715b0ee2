// The models that the first screen offers. scripts/lib/sample.mjs writes them.
import { type GivenFile, givenFiles } from './files/given.js';

export const SAMPLES = [
  { format: 'ONNX', files: ['classifier.onnx'] },
  { format: 'TF', files: ['classifier.pb'] },
  { format: 'TFLITE', files: ['int8-network.tflite'] },
  { format: 'CAFFE', files: ['classifier.caffemodel', 'classifier.prototxt'] },
  { format: 'TORCH', files: ['convnet.pt'] },
] as const;

export type Sample = (typeof SAMPLES)[number];

async function fetchFile(name: string): Promise<File> {
  const response = await fetch(`samples/${name}`);
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
  return new File([await response.blob()], name);
}

export async function fetchSample({ files }: Sample): Promise<GivenFile[]> {
  return givenFiles(await Promise.all(files.map(fetchFile)));
}
