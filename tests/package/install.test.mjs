import { test } from 'node:test';
import { convert } from 'tomnn';
import { npmBin } from '../../scripts/lib/process.mjs';
import { installedFromGit, installedFromTarball } from './consumer.mjs';
import { sampleModel } from './models.mjs';
import { assertExit, assertSameBytes } from './support.mjs';

// As .mts this compiles to `import`, and as .cts to `require`.
const program = (output) => `
import { ConversionError, check, convert, inspect, type Report } from 'tomnn';

async function main() {
  const saved = await convert('m.onnx', { output: '${output}', inputShape: { image: [1, 3, 64, 64] } });
  const report: Report = saved.report;
  const { verdict } = await check('m.onnx', saved);
  console.log(saved.model.length, report.format, (await inspect('m.onnx')).inputs[0].name, verdict);

  // @ts-expect-error: there is no 9-bit quantisation.
  await convert('m.onnx', { weightQuantBits: 9 }).catch((error) => console.log(error instanceof ConversionError));
}
void main();
`;

const bytesOf = async (options) => Buffer.from(await (await convert(sampleModel(), options)).model.arrayBuffer());

async function assertWorksInNode(project) {
  assertExit(project.run(project.at('node_modules/.bin/tomnn'), 'm.onnx'), 0, /^Converted/);
  assertSameBytes(project.read('m.mnn'), await bytesOf());

  project.add({ 'use.mts': program('mjs.mnn'), 'use.cts': program('cjs.mnn') });
  const typed = project.run(
    npmBin('tsc'),
    '--strict',
    '--module',
    'node16',
    '--target',
    'es2022',
    'use.mts',
    'use.cts',
  );
  assertExit(typed, 0);
  for (const kind of ['mjs', 'cjs']) {
    assertExit(project.run(process.execPath, `use.${kind}`), 0, /^7 ONNX image passed\ntrue\n$/);
    assertSameBytes(project.read(`${kind}.mnn`), await bytesOf({ inputShape: { image: [1, 3, 64, 64] } }));
  }
}

test('the tarball installs alone, and works as a command, by import and by require', async (t) => {
  const project = installedFromTarball(t);
  await assertWorksInNode(project);
  await t.test('publint finds nothing', () => {
    assertExit(project.run(npmBin('publint'), '--strict', project.tarball), 0);
  });
  await t.test('its types are right for each way of resolving them', () => {
    assertExit(project.run(npmBin('attw'), '--no-definitely-typed', project.tarball), 0, /No problems found/);
  });
});

test('it installs from git, where it builds itself', (t) => assertWorksInNode(installedFromGit(t)));
