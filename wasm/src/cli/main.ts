// The command's entry point.
import { createRequire } from 'node:module';

const { runCommand }: typeof import('./command.js') = createRequire(import.meta.url)('./command.cjs');

void runCommand(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
