// Paths with `/` between their parts, on any host.

export const baseName = (path: string) => path.slice(path.lastIndexOf('/') + 1);
/** Ends with a slash, unless it is empty. */
export const folderOf = (path: string) => path.slice(0, path.lastIndexOf('/') + 1);
export const withoutExtension = (path: string) => path.replace(/([^/])\.[^./]*$/, '$1');
