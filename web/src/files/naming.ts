// Models of one name must be told apart, on the page and among the downloads.
import { withoutExtension } from '../../../wasm/src/paths.js';
import { outputName, type Source } from './pairing.js';

export interface Naming {
  label: string;
  output: string;
}

function firstFree(wanted: string, taken: string[], numbered: (number: number) => string): string {
  // Most disks do not tell capitals from small letters.
  const used = new Set(taken.map((name) => name.toLowerCase()));
  let name = wanted;
  for (let number = 2; used.has(name.toLowerCase()); number++) name = numbered(number);
  return name;
}

/** A model with a namesake among `others` gets its folder's name, and if that is not enough to be new, a number. */
export function namingOf(source: Source, others: Source[], taken: Naming[]): Naming {
  const { name, folder, isLanguageModel } = source;
  const showsFolder = folder && others.some((other) => other.name === name && other.folder !== folder);
  const label = showsFolder ? `${folder}/${name}` : name;
  const output = showsFolder ? `${folder.replace(/\.zip$/i, '')}-${outputName(source)}` : outputName(source);
  const numbered = (number: number) =>
    isLanguageModel ? `${output}-${number}` : `${withoutExtension(output)}-${number}.mnn`;
  const [labels, outputs] = [taken.map((other) => other.label), taken.map((other) => other.output)];
  return {
    label: firstFree(label, labels, (number) => `${label} (${number})`),
    output: firstFree(output, outputs, numbered),
  };
}
