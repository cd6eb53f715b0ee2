// Loads the bundled command, with the bytecode that the build stored for it.
import { createRequire } from 'node:module';

type Command = typeof import('./command.js');

/** `url` is that of a file in the package's folder. */
export function loadCommand(url: string | URL): Command & { storeBytecode(): void } {
  // Importing these would also load what their lazy members need, such as streams.
  const require = createRequire(url);
  const fs: typeof import('node:fs') = require('node:fs');
  const { Script }: typeof import('node:vm') = require('node:vm');

  const filename = require.resolve('./command.cjs');
  // Bytecode is only valid on the engine that made it.
  const bytecode = new URL(`./command-${process.version}-${process.platform}-${process.arch}.bytecode`, url);
  const script = new Script(`(function (module, require, __filename) {${fs.readFileSync(filename, 'utf8')}\n})`, {
    // The bytecode keeps this name, so it is not the path of the machine that built it.
    filename: 'command.cjs',
    ...(fs.existsSync(bytecode) && { cachedData: fs.readFileSync(bytecode) }),
  });
  const module = { exports: {} as Command };
  script.runInThisContext()(module, require, filename);
  return { ...module.exports, storeBytecode: () => fs.writeFileSync(bytecode, script.createCachedData()) };
}
