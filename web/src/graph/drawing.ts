// A scene that has been laid out, and the questions that need both.
import { at, type Layout } from './layout/types.js';
import type { Box, Scene } from './scene.js';

export interface Point {
  x: number;
  y: number;
}

export type Direction = 'up' | 'down' | 'left' | 'right' | 'first' | 'last';

export class Drawing {
  constructor(
    readonly scene: Scene,
    readonly layout: Layout,
  ) {}

  centreOf({ index }: Box): Point {
    return { x: at(this.layout.x, index), y: at(this.layout.y, index) };
  }

  boxAt({ x, y }: Point): Box | undefined {
    return this.scene.boxes.find(
      ({ index, width, height }) =>
        Math.abs(at(this.layout.y, index) - y) <= height / 2 && Math.abs(at(this.layout.x, index) - x) <= width / 2,
    );
  }

  /** Up and down follow an edge where there is one. Every box can be reached, since left and right go along a rank. */
  step(from: Box | undefined, direction: Direction): Box | undefined {
    const { boxes, producers, readers } = this.scene;
    const { x, rank } = this.layout;
    const least = (among: Box[], cost: (index: number) => number) =>
      among.reduce<Box | undefined>(
        (best, box) => (!best || cost(box.index) < cost(best.index) ? box : best),
        undefined,
      );
    if (direction === 'last') return least(boxes, (index) => -at(rank, index));
    if (!from || direction === 'first') return least(boxes, (index) => at(rank, index));

    const across = (index: number) => at(x, index) - at(x, from.index);
    const down = (index: number) => at(rank, index) - at(rank, from.index);
    const sign = direction === 'up' || direction === 'left' ? -1 : 1;
    let candidates: Box[];
    if (direction === 'left' || direction === 'right') {
      candidates = boxes.filter(({ index }) => down(index) === 0 && sign * across(index) > 0);
    } else {
      candidates =
        sign < 0
          ? from.inputs.flatMap((tensor) => producers.get(tensor) ?? [])
          : from.outputs.flatMap((tensor) => readers.get(tensor) ?? []);
      if (candidates.length === 0) candidates = boxes.filter(({ index }) => sign * down(index) > 0);
    }
    return least(candidates, (index) => Math.abs(down(index)) * this.layout.width + Math.abs(across(index)));
  }
}
