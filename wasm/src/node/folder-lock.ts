// Lets one process at a time replace files in a folder. Node has no flock, and the locks on npm go by age alone.
//
// Each contender makes a file of its own, and goes ahead if it then sees no other's. So nobody ever removes a lock that
// a living process could hold.
import fs from 'node:fs';
import path from 'node:path';
import { LOCK_LIFETIME_MS, removeIfPossible, scratchName, sweep } from './scratch-files.js';

const LONGEST_PAUSE_MS = 50;

/** `action` is synchronous, so that neither an exit nor a signal's handler can come between its steps. */
export async function withFolderLock(folder: string, action: () => void, signal?: AbortSignal): Promise<void> {
  const own = path.join(folder, scratchName('lock'));
  const deadline = Date.now() + 2 * LOCK_LIFETIME_MS;
  for (;;) {
    signal?.throwIfAborted();
    fs.writeFileSync(own, '', { flag: 'wx' });
    try {
      const rival = sweep(folder).find((file) => file.endsWith('.lock') && file !== own);
      if (!rival) return action();
      if (Date.now() > deadline)
        throw new Error(`another process is replacing files there. If none is, remove ${rival}`);
    } finally {
      removeIfPossible(own);
    }
    await new Promise((resume) => setTimeout(resume, Math.random() * LONGEST_PAUSE_MS));
  }
}
