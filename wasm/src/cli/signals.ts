import { clearProgress } from './terminal.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const handlers: NodeJS.SignalsListener[] = [];

/** Cleans up when the user ends the command, and then lets the signal end it, so that a calling shell sees why. */
export function onInterrupt(cleanUp: () => void | Promise<void>): void {
  const handle = async (signal: NodeJS.Signals) => {
    await cleanUp();
    clearProgress();
    process.off(signal, handle).kill(process.pid, signal);
  };
  handlers.push(handle);
  for (const signal of SIGNALS) process.on(signal, handle);
}

export function forgetInterrupts(): void {
  for (const handle of handlers.splice(0)) for (const signal of SIGNALS) process.off(signal, handle);
}
