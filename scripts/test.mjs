// Runs every suite, or those named: test.mjs [native] [models] [package] [browser]
import fs from 'node:fs';
import path from 'node:path';
import { findChromium, NO_CHROMIUM } from './lib/browser.mjs';
import { writeSeeds } from './lib/fuzz.mjs';
import { buildNative } from './lib/native.mjs';
import { buildPackage } from './lib/package.mjs';
import { announce, main, npmBin, root, ScriptError, succeeds } from './lib/process.mjs';
import { printTally } from './lib/tally.mjs';
import { compilers, python, testEnvironment } from './lib/toolchain.mjs';
import { buildWeb } from './lib/web.mjs';

/** @type {Promise<void> | undefined} */
let packageBuild;
const buildPackageOnce = () => (packageBuild ??= buildPackage());

/** @type {Record<string, (junitFile: string) => Promise<boolean | string>>} Whether it passed, or why it cannot run. */
const SUITES = {
  async native(junitFile) {
    const folder = await buildNative('asan');
    await writeSeeds(folder);
    const env = { ...process.env, ASAN_SYMBOLIZER_PATH: (await compilers()).bin('llvm-symbolizer') };
    return succeeds(path.join(folder, 'tomnn-tests'), ['--gtest_brief=1', `--gtest_output=xml:${junitFile}`], { env });
  },
  async models(junitFile) {
    await buildPackageOnce();
    const pytest = ['-m', 'pytest', 'tests/models', '-q', '-rfEs', '-n', 'auto', `--junitxml=${junitFile}`];
    return succeeds(await python(), pytest, { env: await testEnvironment() });
  },
  async package(junitFile) {
    await buildPackageOnce();
    const files = fs.readdirSync(path.join(root, 'tests/package')).filter((name) => name.endsWith('.test.mjs'));
    const toTerminal = ['--test-reporter=spec', '--test-reporter-destination=stdout'];
    const toFile = ['--test-reporter=junit', `--test-reporter-destination=${junitFile}`];
    return succeeds(process.execPath, [
      '--test',
      ...toTerminal,
      ...toFile,
      ...files.map((name) => `tests/package/${name}`),
    ]);
  },
  async browser(junitFile) {
    if (!findChromium()) return NO_CHROMIUM;
    await buildPackageOnce();
    await buildWeb();
    const env = { ...process.env, PLAYWRIGHT_JUNIT_OUTPUT_FILE: junitFile };
    return succeeds(npmBin('playwright'), ['test', '-c', 'tests/browser', '--reporter=list,junit'], { env });
  },
};

/** @param {string} junitFile */
function countCases(junitFile) {
  const xml = fs.existsSync(junitFile) ? fs.readFileSync(junitFile, 'utf8') : '';
  const cases = xml.split('<testcase ').slice(1);
  const failed = cases.filter((text) => /<(failure|error)[ >/]/.test(text)).length;
  const skipped = cases.filter((text) => /<skipped[ >/]|status="notrun"/.test(text)).length;
  return { passed: cases.length - failed - skipped, failed, skipped };
}

/** @param {string} name */
async function runSuite(name) {
  const junitFile = path.join(root, 'build/results', `${name}.xml`);
  fs.mkdirSync(path.dirname(junitFile), { recursive: true });
  fs.rmSync(junitFile, { force: true });
  announce(`Suite: ${name}`);
  const outcome = await SUITES[name]?.(junitFile).catch((error) => {
    console.error(error instanceof ScriptError ? error.message : error);
    return false;
  });
  if (typeof outcome === 'string') return outcome;
  const counts = countCases(junitFile);
  // A suite that did not build, crashed or found no tests has no failed case to show for it.
  if (!outcome || counts.passed === 0) counts.failed ||= 1;
  return counts;
}

await main(async () => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SUITES);
  if (!names.every((name) => name in SUITES)) throw new ScriptError(`The suites are ${Object.keys(SUITES).join(', ')}`);
  if (!fs.existsSync(path.join(root, '../shared')))
    console.log('There is no ../shared; tests that read it are skipped.');
  const results = new Map();
  for (const name of names) results.set(name, await runSuite(name));
  printTally(results);
});
