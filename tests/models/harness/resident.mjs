// Runs the command for each line of JSON on the socket that is its standard input, and replies with the exit code.
import net from 'node:net';
import readline from 'node:readline';
import { runCommand } from '../../../dist/command.cjs';

const COLLECT_ABOVE_BYTES = 400e6;

const channel = new net.Socket({ fd: 0 });
for await (const line of readline.createInterface({ input: channel })) {
  const { folder, args } = JSON.parse(line);
  process.chdir(folder);
  channel.write(`${await runCommand(args)}\n`);
  // An idle process would hold on to the heap of a large conversion.
  if (process.memoryUsage.rss() > COLLECT_ABOVE_BYTES) globalThis.gc();
}
