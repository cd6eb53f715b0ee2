// The build runs this in place of the command's entry point, to store the bytecode of all that a conversion runs.
import v8 from 'node:v8';
import { loadCommand } from './load-command.js';

const [entryUrl = '', ...args] = process.argv.slice(2);
const { runCommand, storeBytecode } = loadCommand(entryUrl);
// V8 takes bytecode only under the flags that it was stored with, and the command loads it before it tunes any.
v8.setFlagsFromString = () => {};
process.exitCode = await runCommand(args);
storeBytecode();
