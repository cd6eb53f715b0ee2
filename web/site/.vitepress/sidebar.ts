// Every page is listed under its own heading. One that no group names goes under "More", so none is ever missing.
import fs from 'node:fs';
import path from 'node:path';

const GROUPS = {
  'Using tomnn': ['index', 'command', 'web', 'api', 'playground', 'mnnconvert'],
  Formats: ['onnx', 'tensorflow', 'tflite', 'caffe', 'torch-export', 'torchscript', 'language-models', 'mnn-and-json'],
  Tasks: ['compression', 'quantized-models', 'check', 'code', 'custom-ops', 'pipelines'],
  Reference: ['options', 'ops', 'passes', 'kernels', 'limits', 'safety', 'performance'],
  Project: ['architecture', 'development'],
};

export function sidebar(folder: string) {
  const pages = fs.readdirSync(folder).flatMap((name) => (name.endsWith('.md') ? path.basename(name, '.md') : []));
  const item = (page: string) => {
    const heading = /^# (.+)/m.exec(fs.readFileSync(path.join(folder, `${page}.md`), 'utf8'))?.[1] ?? page;
    return page === 'index' ? { text: 'Overview', link: '/' } : { text: heading.replaceAll('`', ''), link: `/${page}` };
  };
  const grouped = Object.values(GROUPS).flat();
  return Object.entries({ ...GROUPS, More: pages.filter((page) => !grouped.includes(page)) })
    .map(([text, names]) => ({ text, items: names.filter((page) => pages.includes(page)).map(item) }))
    .filter(({ items }) => items.length > 0);
}
