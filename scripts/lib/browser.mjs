// Which Chromium the browser tests and the benchmark drive, and how.
import { findOnPath } from './process.mjs';

// The shell has no interface of its own to draw for each test.
const NAMES = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];

export const NO_CHROMIUM = 'no Chromium was found; put one on PATH or name it in TOMNN_CHROMIUM';

export function findChromium() {
  return process.env.TOMNN_CHROMIUM ?? NAMES.map(findOnPath).find((file) => file !== undefined);
}

/** @param {string[]} [flags] */
export function launchOptions(flags = []) {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(NO_CHROMIUM);
  return { executablePath, args: ['--disable-gpu', '--disable-quic', ...flags] };
}
