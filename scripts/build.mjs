// Builds one variant of the core, the npm package or the web app.
import { buildNative, VARIANTS } from './lib/native.mjs';
import { buildPackage, buildScalarPackage } from './lib/package.mjs';
import { main, ScriptError } from './lib/process.mjs';
import { buildWeb } from './lib/web.mjs';

await main(async () => {
  const [what = '', ...ninjaArgs] = process.argv.slice(2);
  if (VARIANTS.includes(what)) return buildNative(what, ninjaArgs);
  if (what === 'package') return buildPackage();
  if (what === 'scalar') return buildScalarPackage();
  if (what === 'web') return buildPackage().then(buildWeb);
  throw new ScriptError(`Usage: build.mjs ${VARIANTS.join('|')} [ninja arguments], or build.mjs package|scalar|web`);
});
