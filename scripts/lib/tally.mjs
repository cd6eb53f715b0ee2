// The last line of the test and lint commands.

/** @typedef {{ passed: number, failed: number, skipped?: number }} Counts */

/** @param {Map<string, Counts | string>} results By name, the counts or why there are none. */
export function printTally(results) {
  let [passed, failed] = [0, 0];
  console.log();
  for (const [name, result] of results) {
    if (typeof result === 'string') {
      console.log(`${name}: not run, ${result}`);
      continue;
    }
    const skipped = result.skipped ? `, skipped ${result.skipped}` : '';
    console.log(`${name}: passed ${result.passed}, failed ${result.failed}${skipped}`);
    passed += result.passed;
    failed += result.failed;
  }
  console.log(`${passed} passed, ${failed} failed`);
  if (failed > 0) process.exitCode = 1;
}
