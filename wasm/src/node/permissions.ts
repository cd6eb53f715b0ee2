// A file that replaces another is open to nobody whom the earlier one kept out.
import fs from 'node:fs';

function succeeds(action: () => void): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}

export interface Access {
  mode: number;
  uid: number;
  gid: number;
}

function grant(descriptor: number, { mode, uid, gid }: Access): void {
  // Only root may give a file away, and others may choose only among their own groups.
  const keepsGroup = [uid, -1].some((owner) => succeeds(() => fs.fchownSync(descriptor, owner, gid)));
  const othersAsGroup = (mode & 0o7) << 3;
  // Some filesystems have no modes.
  succeeds(() => fs.fchmodSync(descriptor, mode & (keepsGroup ? 0o777 : 0o707 | othersAsGroup)));
}

/** Gives the descriptor of a new file. Without `access`, it has the process's usual mode. */
export function createFile(file: string, access: Access | undefined): number {
  const descriptor = fs.openSync(file, 'wx', access ? 0o600 : 0o666);
  if (access) grant(descriptor, access);
  return descriptor;
}

/** That of the file which `target` replaces, or else that of `model`, whose weights the files beside it hold. */
export function accessFor(target: string, model: string): Access | undefined {
  const [earlier, earlierModel] = [target, model].map((file) => (fs.existsSync(file) ? fs.statSync(file) : undefined));
  if (earlier?.isFile()) return earlier;
  return earlierModel && { uid: earlierModel.uid, gid: earlierModel.gid, mode: earlierModel.mode & 0o666 };
}
