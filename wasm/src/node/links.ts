// Where a path that is to be written leads.
import fs from 'node:fs';
import path from 'node:path';

const MOST_LINKS = 40;

export interface Destination {
  /** The links on the way, from the path itself on. */
  links: string[];
  /** It need not exist. */
  target: string;
}

function inRealFolder(file: string): string {
  return path.join(fs.realpathSync.native(path.dirname(file)), path.basename(file));
}

/** No path in the result has a link among its folders. */
export function followLinks(file: string): Destination {
  const links: string[] = [];
  let target = inRealFolder(file);
  while (fs.lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink()) {
    if (links.push(target) > MOST_LINKS) throw new Error('its links lead in a circle');
    const text = fs.readlinkSync(target);
    // Not path.resolve, which drops `link/..` without looking where the link leads.
    target = inRealFolder(path.isAbsolute(text) ? text : path.dirname(target) + path.sep + text);
  }
  return { links, target };
}

/** The same for two paths that lead to one file, whether it exists or not. */
export function placeOf(file: string): string {
  try {
    return followLinks(file).target;
  } catch {
    return path.resolve(file);
  }
}
