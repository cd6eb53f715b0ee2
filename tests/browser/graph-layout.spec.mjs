// The layout alone. It needs no page.
import { expect, test } from '@playwright/test';
import { build } from 'esbuild';
import { seededValues } from '../../scripts/lib/onnx-writer.mjs';
import { root } from '../../scripts/lib/process.mjs';

const entryPoints = ['web/src/graph/layout/layout.ts'];
const { outputFiles } = await build({ absWorkingDir: root, entryPoints, bundle: true, format: 'esm', write: false });
const { layOut } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

function request(count, pairs) {
  const from = pairs.map(([box]) => box);
  const sizes = (low, high) => Array.from(seededValues(count, high, low, high), (size) => 2 * Math.round(size));
  return { widths: sizes(20, 90), heights: sizes(13, 40), edges: { from, to: pairs.map(([, box]) => box), net: from } };
}

function strokesOf({ strokes }) {
  return Array.from({ length: strokes.length / 6 }, (_, index) => [...strokes.subarray(6 * index, 6 * index + 6)]);
}

test('boxes lie apart, and each edge runs down to its box without crossing another box', () => {
  for (let seed = 0; seed < 40; seed++) {
    const reach = seededValues(120, seed, 1, 2 + seed / 2);
    const pairs = Array.from(reach, (back, index) => [(index >> 1) - Math.floor(back), index >> 1]).filter(
      ([from, to], index, all) => from >= 0 && String(all[index - 1]) !== String([from, to]),
    );
    const given = request(60, pairs);
    const layout = layOut(given);
    const boxes = given.widths.map((width, box) => {
      const [x, y, height] = [layout.x[box], layout.y[box], given.heights[box]];
      return [x - width / 2, y - height / 2, x + width / 2, y + height / 2];
    });
    const meet = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
    const strokes = strokesOf(layout);
    const extents = strokes.map(([x1, y1, x2, y2]) => [Math.min(x1, x2), y1, Math.max(x1, x2), y2]);
    expect(boxes.filter((box) => [...boxes, ...extents].some((other) => other !== box && meet(box, other)))).toEqual(
      [],
    );

    const arrives = ([from, to]) =>
      layout.y[from] < layout.y[to] &&
      strokes.some(([, , x, y, net]) => net === from && y === boxes[to][1] && x > boxes[to][0] && x < boxes[to][2]);
    expect(pairs.filter((pair) => !arrives(pair))).toEqual([]);
  }
});

test('a chain is straight', () => {
  const { x } = layOut(
    request(
      5,
      [0, 1, 2, 3].map((box) => [box, box + 1]),
    ),
  );
  expect(new Set(x).size).toBe(1);
});

test('an empty graph and a cycle are laid out', () => {
  expect(layOut(request(0, []))).toMatchObject({ width: 0, height: 0 });
  const cycle = layOut(
    request(
      3,
      [0, 1, 2].map((box) => [box, (box + 1) % 3]),
    ),
  );
  expect([...cycle.rank]).toEqual([0, 1, 2]);
});

test('edges that would need millions of bends are drawn directly', () => {
  const count = 2000;
  const pairs = Array.from({ length: count - 2 }, (_, box) => [
    [box, box + 1],
    [box, count - 1],
  ]).flat();
  const strokes = strokesOf(layOut(request(count, pairs)));
  expect(strokes.filter((stroke) => stroke[5] !== 0)).toHaveLength(pairs.length);
  expect(strokes.length).toBeLessThan(250_000);
});
