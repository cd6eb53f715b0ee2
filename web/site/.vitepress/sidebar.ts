// Every page is listed. One that no group names goes under "More", so none is ever missing.
import fs from 'node:fs';
import path from 'node:path';

/** The guides go by what a reader comes to do, whatever their pages are called. */
export const GUIDES: Record<string, string> = {
  phones: 'Ship to a phone',
  compression: 'Make it smaller',
  'language-models': 'Convert a language model',
  'torch-export': 'Export from PyTorch',
  check: 'Find out why an answer is wrong',
};

const GROUPS = {
  Start: ['index'],
  Guides: Object.keys(GUIDES),
  'Ways to use it': ['web', 'command', 'api', 'playground', 'code', 'mnnconvert', 'pipelines'],
  Formats: ['onnx', 'tensorflow', 'tflite', 'caffe', 'torchscript', 'mnn-and-json', 'quantized-models', 'custom-ops'],
  Reference: ['options', 'ops', 'passes', 'kernels', 'limits', 'safety', 'performance'],
  Project: ['architecture', 'development'],
};

export function sidebar(folder: string) {
  const pages = fs.readdirSync(folder).flatMap((name) => (name.endsWith('.md') ? path.basename(name, '.md') : []));
  const item = (page: string) => {
    const heading = /^# (.+)/m.exec(fs.readFileSync(path.join(folder, `${page}.md`), 'utf8'))?.[1] ?? page;
    return page === 'index'
      ? { text: 'Overview', link: '/' }
      : { text: GUIDES[page] ?? heading.replaceAll('`', ''), link: `/${page}` };
  };
  const grouped = Object.values(GROUPS).flat();
  return Object.entries({ ...GROUPS, More: pages.filter((page) => !grouped.includes(page)) })
    .map(([text, names]) => ({ text, items: names.filter((page) => pages.includes(page)).map(item) }))
    .filter(({ items }) => items.length > 0);
}
