import { test } from 'node:test';
import { npmBin, root } from '../../scripts/lib/process.mjs';
import { sampleModel } from './models.mjs';
import { assertExit, folderWith } from './support.mjs';

const PROGRAM = `
import { convert, inspect, type Report } from 'tomnn';

const saved = await convert('m.onnx', { output: 'api.mnn', weightQuantBits: 8, inputShape: { image: [1, 3, 64, 64] } });
const report: Report = saved.report;
console.log(saved.model.toUpperCase(), report.format, (await inspect('m.onnx')).inputs[0].name);

// @ts-expect-error: there is no 9-bit quantisation.
await convert('m.onnx', { weightQuantBits: 9 }).catch(() => {});
`;

test('the packed package installs alone, with its command, its API and its types', (t) => {
  const folder = folderWith(t, { 'package.json': '{"type":"module"}', 'm.onnx': sampleModel(), 'use.ts': PROGRAM });
  const packed = folder.run('npm', 'pack', '--silent', root);
  assertExit(packed, 0);
  assertExit(folder.run('npm', 'install', '--offline', '--no-audit', '--no-fund', `./${packed.stdout.trim()}`), 0);
  assertExit(folder.run(folder.at('node_modules/.bin/tomnn'), 'm.onnx'), 0, /^Converted/);
  assertExit(folder.run(npmBin('tsc'), '--strict', '--module', 'nodenext', '--target', 'es2022', 'use.ts'), 0);
  assertExit(folder.run(process.execPath, 'use.js'), 0, /^API.MNN ONNX image\n$/);
});
