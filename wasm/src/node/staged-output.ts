// Output that appears under its name only once it is whole, so that a failure leaves earlier files as they were.
import fs from 'node:fs';
import path from 'node:path';
import { failure } from '../errors.js';
import type { HostSink, Part, Store, Written } from '../host.js';
import type { DiskFiles } from './disk-files.js';
import { DiskReader } from './disk-reader.js';
import { type Move, replaceTogether, undoInterruptedReplacement } from './replace.js';
import { writing } from './system-error.js';

/** Plain data, so that a worker can write what the main thread then commits or discards. */
export interface StagedOutput {
  model: Move;
  weights: Move;
  /** Generated files wait under this name and their index. */
  codePrefix: string;
}

function targetOf(name: string): string {
  return writing(name, () => {
    const stats = fs.statSync(name, { throwIfNoEntry: false });
    if (stats && !stats.isFile()) throw new Error(stats.isDirectory() ? 'it is a folder' : 'it is not a regular file');
    return stats ? fs.realpathSync.native(name) : path.resolve(name);
  });
}

function temporaryBeside(file: string): string {
  return path.join(path.dirname(file), `.tomnn-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`);
}

function stageFile(name: string): Move {
  const target = targetOf(name);
  return { name, target, temporary: temporaryBeside(target) };
}

/** Chooses the temporary names, and creates nothing yet. */
export function stageOutput(modelPath: string): StagedOutput {
  undoInterruptedReplacement(modelPath);
  const codePrefix = temporaryBeside(path.resolve(modelPath));
  return { model: stageFile(modelPath), weights: stageFile(`${modelPath}.weight`), codePrefix };
}

function moveOf(output: StagedOutput, part: Part): Move {
  if (typeof part === 'string') return output[part];
  const name = path.join(path.dirname(output.model.name), part.name);
  return { name, target: targetOf(name), temporary: output.codePrefix + part.index };
}

function fileSink({ name, temporary }: Move): HostSink<string> {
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

export function stagedStore(output: StagedOutput, sources?: DiskFiles): Store<string> {
  const refuseSource = ({ name, target }: Move) => {
    if (!sources?.includes(target)) return;
    throw failure('invalid-option', `The output ${name} is one of the model's own files`, 'Choose another name.');
  };
  return {
    create(part) {
      const move = moveOf(output, part);
      refuseSource(move);
      return fileSink(move);
    },
    readBack({ weights }) {
      const { temporary } = output.model;
      const name = path.basename(output.model.name);
      // A result without weights of its own may refer to those that are there, as one made from JSON does.
      const weightFile = weights ? output.weights.temporary : output.weights.target;
      const reader = new DiskReader();
      const open = (asked: string) => {
        if (asked === name) return reader.open(temporary);
        return asked === `${name}.weight` ? reader.open(weightFile) : undefined;
      };
      return { modelPath: name, open };
    },
  };
}

export function commitOutput(output: StagedOutput, { weights, code = [] }: Written<string>): void {
  const codeMoves = code.map(({ name }, index) => moveOf(output, { name, index }));
  replaceTogether(output.model, weights ? [output.weights, ...codeMoves] : codeMoves);
}

/** Does nothing after a commit. */
export function discardOutput({ model, weights, codePrefix }: StagedOutput): void {
  for (const { temporary } of [model, weights]) if (fs.existsSync(temporary)) fs.unlinkSync(temporary);
  for (let index = 0; fs.existsSync(codePrefix + index); index++) fs.unlinkSync(codePrefix + index);
}
