// The command's entry point.
import { runCommand } from './command.js';

void runCommand(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
