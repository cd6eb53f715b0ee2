// The page's one conversion: its state, and the storage behind its downloads.
import type { ReactiveControllerHost } from 'lit';
import { ConversionError, convert, type Diagnostic, type ModelOptions, type Progress, type Report } from 'tomnn';
import { outputName, pairingOptions, type Selection } from './selection.js';

export interface Download {
  name: string;
  url: string;
}

export type ConversionState =
  | { is: 'running'; progress?: Progress }
  | { is: 'cancelled' }
  | { is: 'failed'; diagnostics: Diagnostic[] }
  | { is: 'done'; report: Report; downloads: Download[] };

// Deleting a file cancels its download, and a page cannot tell when one has ended.
const DOWNLOAD_GRACE_MS = 10 * 60_000;

function downloadOf(name: string, content: Blob): Download {
  // With a type, no browser adds an extension of its own.
  return { name, url: URL.createObjectURL(content.slice(0, content.size, 'application/octet-stream')) };
}

export class Conversion {
  state: ConversionState | undefined;
  readonly #host: ReactiveControllerHost;
  #running: AbortController | undefined;
  #freeResult: (() => void) | undefined;
  #wasDownloaded = false;

  constructor(host: ReactiveControllerHost) {
    this.#host = host;
  }

  async start(selection: Selection, options: ModelOptions): Promise<void> {
    this.#dismiss();
    this.#running = new AbortController();
    const { signal } = this.#running;
    this.#enter({ is: 'running' });
    try {
      const { report, model, weights, dispose } = await convert(selection.model, {
        ...options,
        ...pairingOptions(selection),
        companions: selection.companions,
        signal,
        onProgress: (progress) => this.#enter({ is: 'running', progress }),
      });
      const name = outputName(selection);
      const downloads = [downloadOf(name, model), ...(weights ? [downloadOf(`${name}.weight`, weights)] : [])];
      this.#freeResult = () => {
        for (const { url } of downloads) URL.revokeObjectURL(url);
        void dispose();
      };
      this.#enter({ is: 'done', report, downloads });
    } catch (error) {
      if (signal.aborted) return;
      const unexpected: Diagnostic = { code: 'internal', severity: 'error', message: String(error) };
      this.#enter({ is: 'failed', diagnostics: error instanceof ConversionError ? error.diagnostics : [unexpected] });
    }
  }

  cancel(): void {
    this.#dismiss();
    this.#enter({ is: 'cancelled' });
  }

  noteDownload(): void {
    this.#wasDownloaded = true;
  }

  get lacksCompanion(): boolean {
    return this.state?.is === 'failed' && this.state.diagnostics.some(({ code }) => code === 'missing-external-data');
  }

  #dismiss(): void {
    this.#running?.abort();
    if (this.#freeResult) setTimeout(this.#freeResult, this.#wasDownloaded ? DOWNLOAD_GRACE_MS : 0);
    this.#freeResult = undefined;
    this.#wasDownloaded = false;
  }

  #enter(state: ConversionState): void {
    this.state = state;
    this.#host.requestUpdate();
  }
}
