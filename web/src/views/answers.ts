// The source's and the result's top classes for the user's samples, side by side.
import { html, nothing } from 'lit';
import { keyed } from 'lit/directives/keyed.js';
import { ref } from 'lit/directives/ref.js';
import type { CheckReport } from 'tomnn';
import type { Model } from '../state/model.js';
import { isPicture, samplePaths } from '../state/samples.js';
import { t } from '../text/index.js';
import { formatShare, section, table } from './parts.js';

type Sample = NonNullable<CheckReport['samples']>[number];

const MOST_SHOWN = 6;
const THUMBNAIL_PIXELS = 96;

const keepsClass = ({ expected, actual }: Sample) => expected[0]?.index === actual[0]?.index;

const painters = new WeakMap<File, (canvas: Element | undefined) => void>();

/** On a canvas, since the page's policy allows no image from a blob. */
function thumbnail(file: File) {
  const paint = async (canvas: Element | undefined) => {
    if (!(canvas instanceof HTMLCanvasElement)) return;
    const picture = await createImageBitmap(file).catch(() => undefined);
    if (picture) canvas.getContext('2d')?.drawImage(picture, 0, 0, THUMBNAIL_PIXELS, THUMBNAIL_PIXELS);
    picture?.close();
  };
  // Lit calls a function again whenever it is given a new one.
  if (!painters.has(file)) painters.set(file, paint);
  const canvas = html`<canvas width=${THUMBNAIL_PIXELS} height=${THUMBNAIL_PIXELS} aria-hidden="true" ${ref(painters.get(file))}></canvas>`;
  return keyed(file, canvas);
}

function classesView(scores: Sample['actual'], differs: boolean) {
  const item = ({ index, score }: Sample['actual'][number]) =>
    html`<li>${t.answers.class(index)} <span class="muted">${score?.toPrecision(3)}</span></li>`;
  return html`<ul class=${differs ? 'differs' : ''}>${scores.map(item)}</ul>`;
}

export function answersView(model: Model) {
  const samples = model.check.value?.samples?.filter(({ expected }) => expected.length > 0) ?? [];
  if (samples.length === 0) return nothing;
  const files = samplePaths(model.samples);
  const errorOf = ({ error }: Sample) => error ?? Number.MAX_VALUE;
  const worstFirst = samples.toSorted(
    (a, b) => Number(keepsClass(a)) - Number(keepsClass(b)) || errorOf(b) - errorOf(a),
  );
  const rows = worstFirst.slice(0, MOST_SHOWN).map((sample) => {
    const file = files.get(sample.path);
    return [
      html`${file && isPicture(file.name) ? thumbnail(file) : nothing}<small>${file?.name ?? sample.path}</small>`,
      classesView(sample.expected, false),
      classesView(sample.actual, !keepsClass(sample)),
      formatShare(sample.error ?? Infinity),
    ];
  });
  const { title, kept, sample, source, result } = t.answers;
  return section(
    title,
    html`<p>${kept(samples.filter(keepsClass).length, samples.length)}</p>
      ${table('answers', [sample, source, result, t.check.error], rows)}`,
  );
}
