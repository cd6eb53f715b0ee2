// A language model's folder is written under a scratch name beside its place, and renamed once it is whole.
import fs from 'node:fs';
import path from 'node:path';
import { failure } from '../errors.js';
import type { HostFiles, HostSink, Part, Store } from '../host.js';
import { LANGUAGE_MODEL } from '../paths.js';
import { DiskReader } from './disk-reader.js';
import { FileSinks } from './file-sink.js';
import { withFolderLock } from './folder-lock.js';
import { followLinks } from './links.js';
import { removeIfPossible, scratchName, sweep } from './scratch-files.js';
import { asWriteFailure, writing } from './system-error.js';

/** Plain data, so that a worker can write what the main thread then commits or discards. */
export interface StagedFolder {
  /** As the user spelt it. */
  name: string;
  target: string;
  temporary: string;
}

const OWN_FILES = /^(llm\.mnn(\.weight)?|(llm_)?config\.json|tokenizer\.mtok|(chat|embed)\.(py|cpp))$/;

/** Where the earlier result waits between the two renames. */
const asideOf = (target: string) =>
  path.join(path.dirname(target), `.tomnn-earlier-${path.basename(target)}`.slice(0, 200));

function isOurs(folder: string): boolean {
  try {
    return JSON.parse(fs.readFileSync(path.join(folder, 'llm_config.json'), 'utf8')).converter === 'tomnn';
  } catch {
    return false;
  }
}

function requireReplaceable({ name, target }: StagedFolder): void {
  const stats = fs.statSync(target, { throwIfNoEntry: false });
  if (!stats || (stats.isDirectory() && (fs.readdirSync(target).length === 0 || isOurs(target)))) return;
  const what = stats.isDirectory() ? 'a folder that tomnn did not write' : 'a file, and the result is a folder';
  throw failure('write-failed', `Cannot write ${name}: it is ${what}`, 'Choose another name, or remove it yourself.');
}

/**
 * Ends a replacement, however far it came. The earlier folder comes back if no new one is there. Otherwise only our
 * own files in it go, and what the user put there moves to the new one.
 */
function settle(target: string): void {
  const aside = asideOf(target);
  if (!fs.lstatSync(aside, { throwIfNoEntry: false })?.isDirectory()) return;
  if (!fs.existsSync(target)) {
    fs.renameSync(aside, target);
    return;
  }
  if (!isOurs(target)) return;
  for (const name of fs.readdirSync(aside)) {
    const [from, to] = [path.join(aside, name), path.join(target, name)];
    const isProgram = /\.(py|cpp)$/.test(name);
    if (OWN_FILES.test(name) && (!isProgram || fs.existsSync(to))) fs.unlinkSync(from);
    else fs.renameSync(from, to);
  }
  fs.rmdirSync(aside);
}

async function whileLocked(output: StagedFolder, action: () => void, signal?: AbortSignal): Promise<void> {
  await withFolderLock(path.dirname(output.target), action, signal).catch((cause) => {
    signal?.throwIfAborted();
    throw asWriteFailure(output.name, cause);
  });
}

/** Clears up after processes that died, and refuses a place that is taken. It creates nothing yet. */
export async function stageFolder(name: string, signal?: AbortSignal): Promise<StagedFolder> {
  const { target } = writing(name, () => followLinks(path.resolve(name)));
  const output = { name, target, temporary: path.join(path.dirname(target), scratchName('tmp')) };
  if (fs.existsSync(asideOf(target))) await whileLocked(output, () => settle(target), signal);
  writing(name, () => {
    sweep(path.dirname(target));
    requireReplaceable(output);
  });
  return output;
}

export function commitFolder(output: StagedFolder, signal?: AbortSignal): Promise<void> {
  const { target, temporary } = output;
  const replace = () => {
    settle(target);
    requireReplaceable(output);
    try {
      if (fs.existsSync(target)) fs.renameSync(target, asideOf(target));
      fs.renameSync(temporary, target);
    } finally {
      settle(target);
    }
  };
  return whileLocked(output, replace, signal);
}

export const discardFolder = ({ temporary }: StagedFolder) => removeIfPossible(temporary);

export class FolderStore implements Store<string> {
  readonly #output: StagedFolder;
  readonly #sinks = new FileSinks();

  constructor(output: StagedFolder) {
    this.#output = output;
  }

  create(part: Part, size: number): HostSink<string> {
    const { target, temporary } = this.#output;
    const file = typeof part === 'object' ? part.name : LANGUAGE_MODEL + (part === 'weights' ? '.weight' : '');
    const name = path.join(this.#output.name, file);
    const descriptor = writing(name, () => {
      // It is open to nobody whom the earlier one kept out.
      if (part === 'model')
        fs.mkdirSync(temporary, { mode: (fs.statSync(target, { throwIfNoEntry: false })?.mode ?? 0o777) | 0o700 });
      return fs.openSync(path.join(temporary, file), 'wx');
    });
    return this.#sinks.add(name, descriptor, size);
  }

  readBack(): HostFiles {
    const reader = new DiskReader();
    const open = (asked: string) => reader.open(path.join(this.#output.temporary, asked));
    return { modelPath: LANGUAGE_MODEL, open, list: () => undefined, release: () => reader.release() };
  }

  /** After a failure. A worker's descriptors close when it ends. */
  closeUnfinished(): Promise<void> {
    return this.#sinks.closeAll();
  }
}
