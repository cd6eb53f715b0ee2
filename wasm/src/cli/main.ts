// The command's entry point.
import { loadCommand } from './load-command.js';

const { runCommand } = loadCommand(import.meta.url);

void runCommand(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
