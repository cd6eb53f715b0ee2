// Replaces a model together with the files that belong to it, which no single rename can do.
//
// The earlier model leaves first and the new one comes last, so that there is never a model beside another's weights.
// In between, the earlier files wait in a side folder, from which they come back after a failure or a kill.
// The callers hold the lock of the model's folder.
import fs from 'node:fs';
import path from 'node:path';
import { writing } from './system-error.js';

export interface Move {
  /** As the user spelt it. */
  name: string;
  target: string;
  temporary: string;
  /** Where the file that is at `target` waits. */
  sideFolder: string;
}

const entryAt = (file: string) => fs.lstatSync(file, { throwIfNoEntry: false });

/** A folder, and not a suffix, for which a long name has no room. `model` has no link among its folders. */
export const sideFolderOf = (model: string) => path.join(path.dirname(model), '.tomnn-earlier', path.basename(model));

const asideOf = ({ sideFolder, target }: Move) => path.join(sideFolder, path.basename(target));

function namesIn(sideFolder: string): string[] {
  // One that came with a download could lead to any of the user's files.
  const link = [path.dirname(sideFolder), sideFolder].find((folder) => entryAt(folder)?.isSymbolicLink());
  if (link) throw new Error(`${link} is a link`);
  return entryAt(sideFolder) ? fs.readdirSync(sideFolder) : [];
}

function removeIfEmpty(sideFolder: string): void {
  try {
    fs.rmdirSync(sideFolder);
    fs.rmdirSync(path.dirname(sideFolder));
  } catch {}
}

/**
 * Ends a replacement, however far it came: the earlier files go if the model is in its place, and else come back.
 * The model is the first to go and the last to come back, so this too can be killed at any step.
 */
export function settleReplacement(model: string, otherSideFolders: string[]): void {
  const sideFolders = [...new Set([sideFolderOf(model), ...otherSideFolders])];
  const waiting = sideFolders.flatMap((folder) =>
    namesIn(folder).map((name) => ({ aside: path.join(folder, name), home: path.join(folder, '../..', name) })),
  );
  waiting.sort((a, b) => Number(b.home === model) - Number(a.home === model));
  if (entryAt(model)) for (const { aside } of waiting) fs.unlinkSync(aside);
  else for (const { aside, home } of waiting.reverse()) fs.renameSync(aside, home);
  sideFolders.forEach(removeIfEmpty);
}

function setAside(move: Move): void {
  writing(move.name, () => {
    const earlier = entryAt(move.target);
    if (!earlier) return;
    if (earlier.isDirectory()) throw new Error('it is a folder');
    fs.mkdirSync(move.sideFolder, { recursive: true });
    fs.renameSync(move.target, asideOf(move));
  });
}

export function moveIntoPlace({ name, temporary, target }: Move): void {
  writing(name, () => fs.renameSync(temporary, target));
}

export function replaceTogether(model: Move, companions: Move[]): void {
  const settle = () =>
    settleReplacement(
      model.target,
      companions.map(({ sideFolder }) => sideFolder),
    );
  settle();
  const placed: Move[] = [];
  try {
    for (const move of [model, ...companions]) setAside(move);
    for (const move of [...companions, model]) {
      moveIntoPlace(move);
      placed.push(move);
    }
  } catch (error) {
    for (const { target } of placed) fs.unlinkSync(target);
    throw error;
  } finally {
    settle();
  }
}
