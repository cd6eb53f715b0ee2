import type { Converted } from 'tomnn';

// Deleting a file cancels its download, and a page cannot tell when one has ended.
const GRACE_MS = 10 * 60_000;

/** A file that the page links to. */
export class Download {
  readonly url: string;
  readonly size: number;
  wasStarted = false;

  constructor(
    readonly name: string,
    content: Blob,
  ) {
    this.size = content.size;
    // With a type, no browser adds an extension of its own.
    this.url = URL.createObjectURL(content.slice(0, content.size, 'application/octet-stream'));
  }

  start(): void {
    this.wasStarted = true;
    Object.assign(document.createElement('a'), { href: this.url, download: this.name }).click();
  }
}

/** The model, its weights, and what else the options asked for. */
export function downloadsOf({ model, weights, code = [] }: Converted, name: string): Download[] {
  return [
    new Download(name, model),
    ...(weights ? [new Download(`${name}.weight`, weights)] : []),
    ...code.map((file) => new Download(file.name, file.content)),
  ];
}

/** Ends the links and then calls `dispose`: at once, or later if one of them may still be downloading. */
export function release(downloads: Download[], dispose?: () => unknown): void {
  const free = () => {
    for (const { url } of downloads) URL.revokeObjectURL(url);
    dispose?.();
  };
  setTimeout(free, downloads.some(({ wasStarted }) => wasStarted) ? GRACE_MS : 0);
}
