// Paths with `/` between their parts, on any host.

export const baseName = (path: string) => path.slice(path.lastIndexOf('/') + 1);
/** Ends with a slash, unless it is empty. */
export const folderOf = (path: string) => path.slice(0, path.lastIndexOf('/') + 1);
export const withoutExtension = (path: string) => path.replace(/([^/])\.[^./]*$/, '$1');

/** The graph's file in a language model's folder. */
export const LANGUAGE_MODEL = 'llm.mnn';
/** The name of that folder, from that of its source. */
export const languageFolderName = (source: string) => `${source.replace(/(-\d{5}-of-\d{5})?\.gguf$/i, '')}-mnn`;
