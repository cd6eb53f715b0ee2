// Tells a language model from the others by the rules of native/import/llm/recognition.cpp. Its result is a folder,
// and that must be known before the core runs.
import fs from 'node:fs';
import path from 'node:path';
import type { GivenFiles } from '../given-files.js';

const CONFIG = 'config.json';
const SEARCHED_BYTES = 1 << 20;

type Head = (file: string, length: number) => string;

function isModelFile(file: string, head: Head): 'folder' | 'file' | undefined {
  const mayBeOfFolder = path.basename(file) === CONFIG || file.endsWith('.safetensors');
  if (mayBeOfFolder && head(path.join(file, '..', CONFIG), SEARCHED_BYTES).includes('"model_type"')) return 'folder';
  return head(file, 4) === 'GGUF' ? 'file' : undefined;
}

/** Empty for what is no file that can be read. The core then says why. */
function headOnDisk(file: string, length: number): string {
  try {
    if (!fs.statSync(file).isFile()) return '';
    const bytes = Buffer.alloc(length);
    const descriptor = fs.openSync(file, 'r');
    try {
      return bytes.toString('latin1', 0, fs.readSync(descriptor, bytes));
    } finally {
      fs.closeSync(descriptor);
    }
  } catch {
    return '';
  }
}

/** The model's folder or its GGUF file; undefined for any other model. */
export function languageModelAt(source: string): string | undefined {
  const has = (name: string) => fs.existsSync(path.join(source, name));
  if (has(CONFIG)) return has('saved_model.pb') || has('metadata.json') ? undefined : source;
  const kind = isModelFile(source, headOnDisk);
  return kind && (kind === 'folder' ? path.dirname(source) : source);
}

export function isLanguageModel(source: string | GivenFiles<Uint8Array>): boolean {
  if (typeof source === 'string') return languageModelAt(source) !== undefined;
  const head: Head = (file, length) => {
    const bytes = file === source.modelPath ? source.model : source.companions.get(file);
    return Buffer.from(bytes?.subarray(0, length) ?? []).toString('latin1');
  };
  return isModelFile(source.modelPath, head) !== undefined;
}
