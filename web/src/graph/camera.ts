// Which part of a drawing is in view.
import type { Point } from './drawing.js';

const MARGIN = 28;
const MOST_ZOOM = 3;
/** Below this, text is too small to read. */
export const READABLE_ZOOM = 0.7;

export interface Size {
  width: number;
  height: number;
}

const clamp = (value: number, low: number, high: number) => Math.max(low, Math.min(high, value));

export class Camera {
  /** The point of the drawing that is at the top left corner. */
  x = 0;
  y = 0;
  zoom = 1;
  view: Size = { width: 0, height: 0 };
  content: Size = { width: 0, height: 0 };

  private get fittingZoom() {
    const { view, content } = this;
    const fit = (room: number, size: number) => Math.max(1, room - 2 * MARGIN) / Math.max(1, size);
    return Math.min(1, fit(view.width, content.width), fit(view.height, content.height));
  }

  /** From the view's pixels to the drawing's units. */
  toDrawing({ x, y }: Point): Point {
    return { x: this.x + x / this.zoom, y: this.y + y / this.zoom };
  }

  /** What was in the middle of the top edge stays there. */
  resize(view: Size) {
    this.x += (this.view.width - view.width) / 2 / this.zoom;
    this.view = view;
  }

  /** By pixels. Some of the drawing always stays in view. */
  pan(right: number, down: number) {
    const { view, content, zoom } = this;
    this.x = clamp(this.x + right / zoom, (2 * MARGIN - view.width) / zoom, content.width - (2 * MARGIN) / zoom);
    this.y = clamp(this.y + down / zoom, (2 * MARGIN - view.height) / zoom, content.height - (2 * MARGIN) / zoom);
  }

  /** The pixel `around` keeps its place. */
  zoomBy(factor: number, around: Point = { x: this.view.width / 2, y: this.view.height / 2 }) {
    const fixed = this.toDrawing(around);
    this.zoom = clamp(this.zoom * factor, Math.min(0.25, this.fittingZoom), MOST_ZOOM);
    this.x = fixed.x - around.x / this.zoom;
    this.y = fixed.y - around.y / this.zoom;
    this.pan(0, 0);
  }

  centre({ x, y }: Point) {
    this.x = x - this.view.width / 2 / this.zoom;
    this.y = y - this.view.height / 2 / this.zoom;
  }

  fit() {
    this.zoom = this.fittingZoom;
    this.centre({ x: this.content.width / 2, y: this.content.height / 2 });
  }

  /** All of a small drawing, and the top of a large one. */
  start(first: Point | undefined) {
    this.fit();
    if (this.zoom >= READABLE_ZOOM || !first) return;
    this.zoom = clamp((this.view.width - 2 * MARGIN) / this.content.width, READABLE_ZOOM, 1);
    const half = (this.view.width / 2 - MARGIN) / this.zoom;
    const fits = 2 * half >= this.content.width - 1;
    this.centre({ x: fits ? this.content.width / 2 : clamp(first.x, half, this.content.width - half), y: 0 });
    this.y = -MARGIN / this.zoom;
  }

  /** Moves only if the box is not in plain sight. */
  reveal(centre: Point, size: Size) {
    const isInside = (offset: number, extent: number, room: number) =>
      (offset - extent / 2) * this.zoom >= MARGIN / 2 && (offset + extent / 2) * this.zoom <= room - MARGIN / 2;
    const { x, y } = this;
    const keepsX = isInside(centre.x - x, size.width, this.view.width);
    const keepsY = isInside(centre.y - y, size.height, this.view.height);
    const isReadable = this.zoom >= READABLE_ZOOM;
    if (!isReadable) this.zoom = 1;
    this.centre(centre);
    if (isReadable && keepsX) this.x = x;
    if (isReadable && keepsY) this.y = y;
  }
}
