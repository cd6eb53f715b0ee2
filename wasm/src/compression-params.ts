// The file that makes `compressionParamsFile` repeat a conversion's choices.
import type { GeneratedFile } from './api.js';
import { failure } from './errors.js';
import type { Store } from './host.js';
import type { CompressionReport, Report } from './reports.generated.js';

function compressionParamsOf({ layers }: CompressionReport): string {
  // With `int8`, a layer that is listed stays in floats.
  const layer = layers
    .filter(({ int8 }) => !int8)
    .map(({ name, bits, block, asymmetric }) => ({ opName: name, weight: [{ bits, blockSize: block, asymmetric }] }));
  const lines = layer.map((entry) => `  ${JSON.stringify(entry)}`).join(',\n');
  return `{"algo": [{"quantParams": {"layer": [\n${lines}\n]}}]}\n`;
}

/** `index` counts the other generated files. */
export async function writeCompressionParams<Result>(
  { compression }: Report,
  modelName: string,
  index: number,
  store: Store<Result>,
): Promise<GeneratedFile<Result>> {
  if (!compression) throw failure('invalid-option', 'saveCompressionParams needs an option that compresses');
  const name = `${modelName.replace(/\.mnn$/i, '')}.compression.json`;
  const bytes = new TextEncoder().encode(compressionParamsOf(compression));
  const sink = await store.create({ index, name }, bytes.length);
  sink.append(bytes);
  return { name, isText: true, content: await sink.finish() };
}
