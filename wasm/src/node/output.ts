// A result on the disk is a file with its companions, or a language model's folder.
import type { GivenFiles } from '../given-files.js';
import type { Store, Written } from '../host.js';
import type { DiskFiles } from './disk-files.js';
import { isLanguageModel } from './language-model.js';
import { commitFolder, discardFolder, FolderStore, type StagedFolder, stageFolder } from './staged-folder.js';
import { commitOutput, discardOutput, type StagedOutput, stageOutput } from './staged-output.js';
import { StagedStore } from './staged-store.js';

export type Output = StagedOutput | StagedFolder;

const isFolder = (output: Output) => 'temporary' in output;

export function stage(source: string | GivenFiles<Uint8Array>, name: string, signal?: AbortSignal): Promise<Output> {
  return isLanguageModel(source) ? stageFolder(name, signal) : stageOutput(name, signal);
}

/** No part may replace one of `sources`. */
export function storeOf(output: Output, sources?: DiskFiles): Store<string> & { closeUnfinished(): Promise<void> } {
  return isFolder(output) ? new FolderStore(output) : new StagedStore(output, sources);
}

export function commit(output: Output, written: Written<string>, signal?: AbortSignal): Promise<void> {
  return isFolder(output) ? commitFolder(output, signal) : commitOutput(output, written, signal);
}

export function discard(output: Output): void {
  if (isFolder(output)) discardFolder(output);
  else discardOutput(output);
}
