// The files that a user hands over, by dropping or by choosing.

export interface GivenFile {
  /** With the folders that it came in, and `/` between them. */
  path: string;
  file: File;
}

/** More than any model has. A larger folder was given by mistake, and would slow every call. */
export const MOST_FILES = 10_000;

export const isHidden = (path: string) => /(^|\/)(\.[^./][^/]*|__MACOSX)(\/|$)/.test(path);

export function givenFiles(files: Iterable<File>): GivenFile[] {
  return Array.from(files, (file) => ({ path: file.webkitRelativePath || file.name, file }));
}

async function* filesUnder(entry: FileSystemEntry): AsyncGenerator<GivenFile> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    yield { path: entry.fullPath.slice(1), file };
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  // A reader gives a folder's entries in batches.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return;
    for (const child of batch) if (!isHidden(child.name)) yield* filesUnder(child);
  }
}

/** Call it during the drop event, after which the browser empties `transfer`. Stops just past `MOST_FILES`. */
export async function droppedFiles(transfer: DataTransfer): Promise<GivenFile[]> {
  const items = Array.from(transfer.items, (item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const found: GivenFile[] = [];
  for (const { entry, file } of items) {
    for await (const given of entry?.isDirectory ? filesUnder(entry) : givenFiles(file ? [file] : [])) {
      if (found.push(given) > MOST_FILES) return found;
    }
  }
  return found;
}

// Kept here, since Safari forgets the choice made in an input that nothing refers to.
let picker: HTMLInputElement;

export function pick(what: 'file' | 'files' | 'folder', onPicked: (files: GivenFile[]) => void): void {
  picker = document.createElement('input');
  picker.type = 'file';
  picker.multiple = what === 'files';
  picker.webkitdirectory = what === 'folder';
  picker.onchange = () => onPicked(givenFiles(picker.files ?? []));
  picker.click();
}
