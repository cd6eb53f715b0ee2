// One call to the converter, as a state that the page can show.
import type { Diagnostic, Progress } from 'tomnn';
import { diagnosticsOf } from './failures.js';

export type TaskState<T> =
  | { is: 'idle' | 'waiting' | 'cancelled' }
  | { is: 'running'; progress?: Progress; isStalled?: true }
  | { is: 'failed'; diagnostics: Diagnostic[] }
  | { is: 'done'; value: T };

export interface Controls {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
}

export const STALLED_AFTER_SECONDS = 20;

/** Runs its work one piece at a time, so that many models need no more memory than one. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();

  add<T>(work: () => Promise<T>): Promise<T> {
    const turn = this.#last.then(work);
    this.#last = turn.catch(() => {});
    return turn;
  }
}

export class Task<T> {
  state: TaskState<T> = { is: 'idle' };
  #running: AbortController | undefined;
  #stall: ReturnType<typeof setTimeout> | undefined;

  /** `free` is given each value that the task no longer holds. */
  constructor(
    private readonly onChange: () => void,
    private readonly queue = new Queue(),
    private readonly free?: (value: T) => void,
  ) {}

  get value(): T | undefined {
    return this.state.is === 'done' ? this.state.value : undefined;
  }

  get diagnostics(): Diagnostic[] {
    return this.state.is === 'failed' ? this.state.diagnostics : [];
  }

  get isIdle(): boolean {
    return this.state.is === 'idle';
  }

  get isBusy(): boolean {
    return this.state.is === 'waiting' || this.state.is === 'running';
  }

  /** Replaces any earlier run. Resolves to undefined if this one fails or is stopped. */
  async run(work: (controls: Controls) => Promise<T>): Promise<T | undefined> {
    this.reset();
    this.#running = new AbortController();
    const { signal } = this.#running;
    this.#enter({ is: 'waiting' });
    try {
      const value = await this.queue.add(() => {
        signal.throwIfAborted();
        this.#enter({ is: 'running' });
        return work({ signal, onProgress: (progress) => signal.aborted || this.#enter({ is: 'running', progress }) });
      });
      if (signal.aborted) this.free?.(value);
      else this.#enter({ is: 'done', value });
    } catch (error) {
      if (!signal.aborted) this.#enter({ is: 'failed', diagnostics: diagnosticsOf(error) });
    }
    return signal.aborted ? undefined : this.value;
  }

  cancel(): void {
    if (!this.isBusy) return;
    this.#running?.abort();
    this.#enter({ is: 'cancelled' });
  }

  reset(): void {
    this.#running?.abort();
    if (this.state.is === 'done') this.free?.(this.state.value);
    this.#enter({ is: 'idle' });
  }

  #enter(state: TaskState<T>): void {
    this.state = state;
    clearTimeout(this.#stall);
    if (state.is === 'running' && !state.isStalled) {
      this.#stall = setTimeout(() => this.#enter({ ...state, isStalled: true }), 1000 * STALLED_AFTER_SECONDS);
    }
    this.onChange();
  }
}
