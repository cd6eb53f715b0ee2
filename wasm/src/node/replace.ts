// Replaces a model together with the files that belong to it, which no single rename can do.
//
// The earlier model leaves first and the new one comes last, so that there is never a model beside another's weights.
// In between, the earlier files wait under a suffix, from which they come back after a failure or a kill.
import fs from 'node:fs';
import { writing } from './system-error.js';

export interface Move {
  /** As the user spelt it. */
  name: string;
  /** With links followed. */
  target: string;
  temporary: string;
}

const earlier = (file: string) => `${file}.tomnn-earlier`;

function renameIfPresent(from: string, to: string): void {
  if (fs.existsSync(from)) fs.renameSync(from, to);
}

function setAside({ name, target }: Move): void {
  writing(name, () => {
    if (fs.statSync(target, { throwIfNoEntry: false })?.isDirectory()) throw new Error('it is a folder');
    renameIfPresent(target, earlier(target));
  });
}

function moveIntoPlace({ name, temporary, target }: Move): void {
  writing(name, () => fs.renameSync(temporary, target));
}

export function replaceTogether(model: Move, companions: Move[]): void {
  if (companions.length === 0) {
    moveIntoPlace(model);
    return;
  }
  const all = [...companions, model];
  const dropEarlier = () => {
    for (const { name, target } of all) writing(name, () => fs.rmSync(earlier(target), { force: true }));
  };
  dropEarlier();
  const placed: Move[] = [];
  try {
    for (const move of [model, ...companions]) setAside(move);
    for (const move of all) {
      moveIntoPlace(move);
      placed.push(move);
    }
  } catch (error) {
    for (const { target } of placed) fs.unlinkSync(target);
    for (const { target } of all) renameIfPresent(earlier(target), target);
    throw error;
  }
  dropEarlier();
}

/** Brings back the earlier model and its weights, if a process was killed while it was replacing them. */
export function undoInterruptedReplacement(modelPath: string): void {
  if (!fs.existsSync(earlier(modelPath)) || fs.existsSync(modelPath)) return;
  for (const file of [`${modelPath}.weight`, modelPath]) writing(file, () => renameIfPresent(earlier(file), file));
}
