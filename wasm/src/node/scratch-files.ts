// Temporary files and locks. Each is named after its process, so that others can tell when it has been abandoned.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { errorCode } from './system-error.js';

type Kind = 'tmp' | 'lock';

const SCRATCH_NAME = /^\.tomnn-(?<pid>\d+)-[a-z\d-]+@(?<machine>[\w.-]*)\.(?<kind>tmp|lock)$/;
const DAY_MS = 24 * 3600 * 1000;
/** A lock is held for a few renames. */
export const LOCK_LIFETIME_MS = 30_000;

/** Where process ids mean the same: containers that share a folder, and even a host name, each have their own. */
function thisMachine(): string {
  const namespace = fs.existsSync('/proc/self/ns/pid') ? fs.statSync('/proc/self/ns/pid').ino : 0;
  return `${os
    .hostname()
    .replace(/[^\w.-]/g, '')
    .slice(0, 64)}-${namespace}`;
}

export function scratchName(kind: Kind): string {
  return `.tomnn-${process.pid}-${Math.floor(Math.random() * 2 ** 52).toString(36)}@${thisMachine()}.${kind}`;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== 'ESRCH';
  }
}

function isAbandoned(file: string, { pid, machine, kind }: Record<string, string>): boolean {
  const isLocal = machine === thisMachine();
  if (isLocal && !isRunning(Number(pid))) return true;
  // Age is all that there is to go by for another machine, and for an id that a new process has taken.
  const age = Date.now() - (fs.lstatSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  return age > (kind === 'lock' && !isLocal ? LOCK_LIFETIME_MS : DAY_MS);
}

/** For tidying up, where a file that cannot be removed is no reason to fail. */
export function removeIfPossible(file: string): void {
  try {
    // A language model's is a folder.
    fs.rmSync(file, { recursive: SCRATCH_NAME.test(path.basename(file)) });
  } catch {}
}

/** Removes the scratch files in `folder` that were abandoned, and gives the others. */
export function sweep(folder: string): string[] {
  return fs.readdirSync(folder).flatMap((name) => {
    const owner = SCRATCH_NAME.exec(name)?.groups;
    const file = path.join(folder, name);
    if (!owner) return [];
    if (!isAbandoned(file, owner)) return [file];
    removeIfPossible(file);
    return [];
  });
}
