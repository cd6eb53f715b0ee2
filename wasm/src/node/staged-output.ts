// Output that appears under its name only once it is whole, so that a failure leaves earlier files as they were.
import fs from 'node:fs';
import path from 'node:path';
import { ConversionError, failure } from '../errors.js';
import type { HostSink, OpenSink, Part } from '../host.js';
import type { DiskFiles } from './disk-files.js';
import { cannotWrite } from './system-error.js';

interface StagedFile {
  /** As the user spelt it. */
  name: string;
  /** With links followed. */
  target: string;
  temporary: string;
}

/** Plain data, so that a worker can write what the main thread then commits or discards. */
export type StagedOutput = Record<Part, StagedFile>;

function writing<T>(name: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof ConversionError ? error : cannotWrite(name, error);
  }
}

function stageFile(name: string): StagedFile {
  return writing(name, () => {
    const stats = fs.statSync(name, { throwIfNoEntry: false });
    if (stats && !stats.isFile()) throw new Error(stats.isDirectory() ? 'it is a folder' : 'it is not a regular file');
    const target = stats ? fs.realpathSync.native(name) : path.resolve(name);
    const unique = `${process.pid}-${Math.random().toString(36).slice(2)}`;
    return { name, target, temporary: path.join(path.dirname(target), `.tomnn-${unique}.tmp`) };
  });
}

/** Chooses the temporary names, and creates nothing yet. */
export function stageOutput(modelPath: string): StagedOutput {
  return { model: stageFile(modelPath), weights: stageFile(`${modelPath}.weight`) };
}

function fileSink({ name, temporary }: StagedFile): HostSink<string> {
  const descriptor = writing(name, () => fs.openSync(temporary, 'wx'));
  return {
    append: (bytes) =>
      writing(name, () => {
        for (let done = 0; done < bytes.length; ) done += fs.writeSync(descriptor, bytes, done);
      }),
    finish() {
      writing(name, () => fs.closeSync(descriptor));
      return name;
    },
  };
}

export function stagedSinks(output: StagedOutput, sources?: DiskFiles): OpenSink<string> {
  return (part) => {
    const file = output[part];
    if (sources?.includes(file.target)) {
      throw failure(
        'invalid-option',
        `The output ${file.name} is one of the model's own files`,
        'Choose another name.',
      );
    }
    return fileSink(file);
  };
}

function moveIntoPlace({ name, temporary, target }: StagedFile): void {
  writing(name, () => fs.renameSync(temporary, target));
}

export function commitOutput({ model, weights }: StagedOutput): void {
  if (!fs.existsSync(weights.temporary)) {
    moveIntoPlace(model);
    return;
  }
  // Two files cannot be renamed in one step, so the earlier weights are kept until the model is in place.
  const earlier = fs.existsSync(weights.target) ? `${weights.temporary}.earlier` : undefined;
  if (earlier) writing(weights.name, () => fs.renameSync(weights.target, earlier));
  try {
    moveIntoPlace(weights);
    moveIntoPlace(model);
  } catch (error) {
    if (earlier) fs.renameSync(earlier, weights.target);
    else removeIfPresent(weights.target);
    throw error;
  }
  if (earlier) fs.unlinkSync(earlier);
}

function removeIfPresent(file: string): void {
  if (fs.existsSync(file)) fs.unlinkSync(file);
}

/** Does nothing after a commit. */
export function discardOutput(output: StagedOutput): void {
  for (const { temporary } of Object.values(output)) removeIfPresent(temporary);
}
