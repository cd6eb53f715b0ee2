// Builds one variant of the core, the npm package or the web app.
import { buildNative, VARIANTS } from './lib/native.mjs';
import { main, ScriptError } from './lib/process.mjs';

await main(async () => {
  const [what = '', ...ninjaArgs] = process.argv.slice(2);
  if (VARIANTS.includes(what)) return buildNative(what, ninjaArgs);
  throw new ScriptError(`Usage: build.mjs ${VARIANTS.join('|')} [ninja targets and flags]`);
});
