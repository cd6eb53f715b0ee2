// What the playground's two modes share: their settings, running one job at a time, and showing diagnostics.
import { html, nothing, type TemplateResult } from 'lit';
import type { Diagnostic, ModelOptions } from 'tomnn';
import { formatPlace } from '../../wasm/src/wording.js';
import { diagnosticsOf, notFetched, wasNotFetched } from '../src/state/failures.js';
import { hintOf } from '../src/text/messages.js';
import type { TomnnPlayground } from './index.js';
import { reword } from './wording.js';

export type Engine = typeof import('./engine.js');

/** A failure that the playground finds itself, in the form of the converter's. */
export function refusal(code: string, message: string) {
  const diagnostics: Diagnostic[] = [{ code, severity: 'error', message }];
  return Object.assign(new Error(message), { diagnostics });
}

/** Fetches one of the files that lie beside this script. */
export async function fetchOwn(path: string): Promise<Response> {
  const response = await fetch(new URL(path, import.meta.url)).catch(() => undefined);
  if (!response?.ok) throw Object.assign(new Error(path), { diagnostics: [notFetched(path)] });
  return response;
}

export const chosenValue = ({ target }: Event) => (target as HTMLSelectElement).value;

export const plural = (count: number, noun: string) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export abstract class Pane {
  protected diagnostics: Diagnostic[] = [];
  private job: AbortController | undefined;

  constructor(protected readonly host: TomnnPlayground) {}

  abstract render(): TemplateResult;
  abstract run(): Promise<void>;

  /** Stops the work and forgets its outcome. */
  clear() {
    this.stop();
    this.diagnostics = [];
    this.host.requestUpdate();
  }

  protected get isBusy() {
    return this.job !== undefined;
  }

  protected get passNames(): string[] {
    return this.host.passes?.match(/[^\s,]+/g) ?? [];
  }

  /** The converter checks the options themselves. */
  protected get options(): ModelOptions {
    let { options } = this.host;
    try {
      if (typeof options === 'string') options = JSON.parse(options.trim() || '{}');
    } catch (error) {
      throw refusal('invalid-option', `The attribute "options" is not JSON: ${(error as Error).message}`);
    }
    if (typeof options === 'object' && !Array.isArray(options)) return options ?? {};
    throw refusal('invalid-option', 'The attribute "options" must be a JSON object.');
  }

  protected fire(type: string, detail: unknown) {
    this.host.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
  }

  protected stop() {
    this.job?.abort();
    this.job = undefined;
  }

  /** Ends the job before it. A failure is shown until the next one, and fired as `tomnn-error`. */
  protected async attempt(work: (engine: Engine, signal: AbortSignal) => Promise<void>) {
    this.stop();
    this.diagnostics = this.diagnostics.filter((diagnostic) => !wasNotFetched(diagnostic));
    const job = new AbortController();
    this.job = job;
    this.host.requestUpdate();
    try {
      await work(await import('./engine.js'), job.signal);
    } catch (error) {
      if (job.signal.aborted) return;
      const diagnostics = diagnosticsOf(error);
      this.diagnostics = diagnostics.some(wasNotFetched) ? [...diagnostics, ...this.diagnostics] : diagnostics;
      this.fire('tomnn-error', { diagnostics });
    } finally {
      if (this.job === job) this.job = undefined;
      this.host.requestUpdate();
    }
  }

  protected renderDiagnostics(action?: (diagnostic: Diagnostic) => unknown) {
    const item = (diagnostic: Diagnostic) => {
      const place = formatPlace(diagnostic);
      const { advice } = hintOf(diagnostic);
      return html`<p class="diagnostic ${diagnostic.severity}">
        <strong>${diagnostic.severity}:</strong> ${place && `${place}: `}${reword(diagnostic.message)} ${action?.(diagnostic)}
        ${advice ? html`<span>${reword(advice)}</span>` : nothing}
      </p>`;
    };
    return html`<div aria-live="polite">${this.diagnostics.map(item)}</div>`;
  }
}
