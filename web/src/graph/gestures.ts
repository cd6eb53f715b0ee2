// Dragging, pinching, the wheel and taps.
import type { Camera } from './camera.js';
import type { Point } from './drawing.js';

const TAP_SLACK = 5;
const LINE_PIXELS = 16;

export interface GestureListener {
  moved(): void;
  tapped(point: Point): void;
  doubleTapped(point: Point): void;
  hovered(point: Point): void;
}

export function followGestures(surface: HTMLElement, camera: Camera, listener: GestureListener) {
  const pointers = new Map<number, Point>();
  let travelled = 0;
  const pointOf = ({ clientX, clientY }: MouseEvent): Point => {
    const { left, top } = surface.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };
  const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

  surface.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    travelled = pointers.size === 0 ? 0 : Infinity;
    pointers.set(event.pointerId, pointOf(event));
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener('pointermove', (event) => {
    const [before, now] = [pointers.get(event.pointerId), pointOf(event)];
    if (!before) return listener.hovered(now);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, now);
    travelled += distance(before, now);
    camera.pan((before.x - now.x) / pointers.size, (before.y - now.y) / pointers.size);
    if (other && distance(before, other) > 0) {
      camera.zoomBy(distance(now, other) / distance(before, other), {
        x: (now.x + other.x) / 2,
        y: (now.y + other.y) / 2,
      });
    }
    listener.moved();
  });
  surface.addEventListener('pointercancel', ({ pointerId }) => pointers.delete(pointerId));
  surface.addEventListener('pointerup', ({ pointerId }) => pointers.delete(pointerId));
  surface.addEventListener('click', (event) => {
    // The first click of two may have opened the details, and so moved the drawing.
    if (travelled <= TAP_SLACK && event.detail < 2) listener.tapped(pointOf(event));
  });
  surface.addEventListener('dblclick', (event) => listener.doubleTapped(pointOf(event)));

  const turnWheel = (event: WheelEvent) => {
    // A pinch on a touchpad comes as the wheel with Ctrl. The plain wheel scrolls the page until the view is entered.
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && !surface.matches(':focus')) return;
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PIXELS;
    const [right, down] = [event.deltaX * unit, event.deltaY * unit];
    if (zooms) camera.zoomBy(Math.exp(-Math.max(-30, Math.min(30, down)) / 100), pointOf(event));
    else if (event.shiftKey && right === 0) camera.pan(down, 0);
    else camera.pan(right, down);
    listener.moved();
  };
  surface.addEventListener('wheel', turnWheel, { passive: false });
}
