// Each conversion writes into a folder of its own in the origin-private filesystem (OPFS). Its tab holds a Web Lock of
// the folder's name for as long as the result is wanted, so a folder without a lock was left by a closed tab.

const PARENT = 'tomnn';
const REMOVAL_ATTEMPTS = 50;
const REMOVAL_PAUSE_MS = 100;

export interface Workspace {
  name: string;
  release(): Promise<void>;
}

const lockName = (folder: string) => `${PARENT}/${folder}`;

/** Undefined where there is no such storage: on plain HTTP, and in some private windows. */
async function openParent(): Promise<FileSystemDirectoryHandle | undefined> {
  if (!navigator.locks || !navigator.storage?.getDirectory) return undefined;
  try {
    return await (await navigator.storage.getDirectory()).getDirectoryHandle(PARENT, { create: true });
  } catch {
    return undefined;
  }
}

/** Returns whether the folder is gone. */
async function remove(parent: FileSystemDirectoryHandle, name: string): Promise<boolean> {
  try {
    await parent.removeEntry(name, { recursive: true });
    return true;
  } catch (error) {
    return error instanceof DOMException && error.name === 'NotFoundError';
  }
}

async function removeLeftovers(parent: FileSystemDirectoryHandle): Promise<void> {
  const names: string[] = [];
  for await (const name of parent.keys()) names.push(name);
  for (const name of names) {
    await navigator.locks.request(lockName(name), { ifAvailable: true }, (lock) => lock && remove(parent, name));
  }
}

/** Removes what closed tabs left behind. `convert` does this too, so call it only to free the space sooner. */
export async function removeAbandonedResults(): Promise<void> {
  const parent = await openParent();
  if (parent) await removeLeftovers(parent);
}

export async function claimWorkspace(): Promise<Workspace | undefined> {
  const parent = await openParent();
  if (!parent) return undefined;
  await removeLeftovers(parent);
  const name = crypto.randomUUID();
  const unlock = await new Promise<() => void>((granted, refused) => {
    navigator.locks.request(lockName(name), () => new Promise<void>((release) => granted(release))).catch(refused);
  });
  return {
    name,
    async release() {
      // The files of a worker that was ended stay locked for a moment.
      for (let attempt = 0; attempt < REMOVAL_ATTEMPTS && !(await remove(parent, name)); attempt++) {
        await new Promise((resume) => setTimeout(resume, REMOVAL_PAUSE_MS));
      }
      unlock();
    },
  };
}

export async function openWorkspace(name: string): Promise<FileSystemDirectoryHandle> {
  const parent = await (await navigator.storage.getDirectory()).getDirectoryHandle(PARENT);
  return parent.getDirectoryHandle(name, { create: true });
}
