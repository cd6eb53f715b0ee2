// Output that appears under its name only once it is whole, so that a failure leaves earlier files as they were.
import fs from 'node:fs';
import path from 'node:path';
import type { Part, Written } from '../host.js';
import { withFolderLock } from './folder-lock.js';
import { type Destination, followLinks } from './links.js';
import { createFile } from './permissions.js';
import { type Move, moveIntoPlace, replaceTogether, settleReplacement, sideFolderOf } from './replace.js';
import { removeIfPossible, scratchName, sweep } from './scratch-files.js';
import { asWriteFailure, writing } from './system-error.js';

/** Plain data, so that a worker can write what the main thread then commits or discards. */
export interface StagedOutput extends Destination {
  /** The model's path, as the user spelt it. */
  name: string;
  /** What the names of this output's temporary files are made from. */
  scratch: string;
}

function destinationOf(name: string, file = name): Destination {
  return writing(name, () => {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (stats && !stats.isFile()) throw new Error(stats.isDirectory() ? 'it is a folder' : 'it is not a regular file');
    return followLinks(file);
  });
}

const namesOf = ({ links, target }: Destination) => [...links, target];

function temporaryBeside(file: string, { scratch }: StagedOutput, part: string): string {
  return path.join(path.dirname(file), scratch.replace('@', `-${part}@`));
}

/** Gives the scratch files that are left. A folder may take files without letting them be listed. */
function sweepAround(output: StagedOutput): string[] {
  return [...new Set(namesOf(output).map(path.dirname))].flatMap((folder) => {
    try {
      return sweep(folder);
    } catch {
      return [];
    }
  });
}

async function whileLocked(output: StagedOutput, action: () => void, signal?: AbortSignal): Promise<void> {
  await withFolderLock(path.dirname(output.target), action, signal).catch((cause) => {
    signal?.throwIfAborted();
    throw asWriteFailure(output.name, cause);
  });
}

/** Chooses the temporary names and clears up after processes that died. It creates nothing yet. */
export async function stageOutput(name: string, signal?: AbortSignal): Promise<StagedOutput> {
  const output = { name, ...destinationOf(name), scratch: scratchName('tmp') };
  const sideFolders = namesOf(output).map(sideFolderOf);
  if (sideFolders.some((folder) => fs.existsSync(folder))) {
    await whileLocked(output, () => settleReplacement(output.target, sideFolders), signal);
  }
  sweepAround(output);
  return output;
}

/**
 * The runtime looks for the weights beside the path that it is given, so they go beside the model's real file. A link
 * that is there is replaced and not followed, since it may lead to weights that another model reads.
 */
export function moveOf(output: StagedOutput, part: Part): Move {
  if (typeof part === 'string') {
    const suffix = part === 'weights' ? '.weight' : '';
    const temporary = temporaryBeside(output.target, output, part);
    const move = { name: output.name + suffix, target: output.target + suffix, temporary };
    // So that a name which is too long fails before the weights are written.
    writing(move.name, () => fs.lstatSync(move.target, { throwIfNoEntry: false }));
    return { ...move, sideFolder: sideFolderOf(output.target) };
  }
  const model = output.links[0] ?? output.target;
  const name = path.join(path.dirname(output.name), part.name);
  const { target } = destinationOf(name, path.join(path.dirname(model), part.name));
  const sideFolder = sideFolderOf(path.join(path.dirname(target), path.basename(model)));
  return { name, target, temporary: temporaryBeside(model, output, `code${part.index}`), sideFolder };
}

/** Each link to the model needs one to the weights. Each of these leads where the model's does, with the suffix. */
export function weightLinkMoves(output: StagedOutput): (Move & { modelLink: string })[] {
  return output.links.map((modelLink, index) => ({
    name: `${index === 0 ? output.name : modelLink}.weight`,
    target: `${modelLink}.weight`,
    temporary: temporaryBeside(modelLink, output, `link${index}`),
    sideFolder: sideFolderOf(modelLink),
    modelLink,
  }));
}

function stageWeightLinks(output: StagedOutput): Move[] {
  return weightLinkMoves(output).filter(({ name, target, temporary, modelLink }) =>
    writing(name, () => {
      const text = `${fs.readlinkSync(modelLink)}.weight`;
      const earlier = fs.lstatSync(target, { throwIfNoEntry: false });
      if (earlier?.isSymbolicLink() && fs.readlinkSync(target) === text) return false;
      try {
        fs.symlinkSync(text, temporary, 'file');
      } catch (cause) {
        const hint = `The runtime needs a link to the weights there. Or give ${output.target} as the output.`;
        throw asWriteFailure(name, cause, hint);
      }
      return true;
    }),
  );
}

/** A generated file's name may be a link to another disk, which no rename reaches. */
function besideTarget(move: Move, copies: string[]): Move {
  const copy = path.join(path.dirname(move.target), path.basename(move.temporary));
  if (copy === move.temporary) return move;
  copies.push(copy);
  writing(move.name, () => {
    fs.closeSync(createFile(copy, fs.statSync(move.temporary)));
    fs.copyFileSync(move.temporary, copy);
  });
  return { ...move, temporary: copy };
}

export async function commitOutput(output: StagedOutput, written: Written<string>, signal?: AbortSignal) {
  const { weights, code = [] } = written;
  const model = moveOf(output, 'model');
  if (!weights && code.length === 0) return moveIntoPlace(model);
  const replace = () => {
    const copies: string[] = [];
    try {
      const weightMoves = weights ? [moveOf(output, 'weights'), ...stageWeightLinks(output)] : [];
      const codeMoves = code.map(({ name }, index) => besideTarget(moveOf(output, { name, index }), copies));
      replaceTogether(model, [...weightMoves, ...codeMoves]);
    } finally {
      copies.forEach(removeIfPossible);
    }
  };
  await whileLocked(output, replace, signal);
}

/** Removes the temporary files that no commit has moved. */
export function discardOutput(output: StagedOutput): void {
  const [ownPrefix = ''] = output.scratch.split('@');
  // By name too, for a folder that cannot be listed.
  removeIfPossible(temporaryBeside(output.target, output, 'model'));
  for (const file of sweepAround(output)) if (path.basename(file).startsWith(`${ownPrefix}-`)) removeIfPossible(file);
}
