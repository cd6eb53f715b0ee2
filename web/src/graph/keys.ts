// What a key does while the drawing has the focus.
import type { Camera } from './camera.js';
import type { Direction } from './drawing.js';

export const ZOOM_STEP = 1.4;
const PAN_STEP = 80;

const DIRECTIONS: Record<string, Direction> = {
  ArrowUp: 'up',
  ArrowDown: 'down',
  ArrowLeft: 'left',
  ArrowRight: 'right',
  Home: 'first',
  End: 'last',
};

const CAMERA_MOVES: Record<string, (camera: Camera) => void> = {
  '+': (camera) => camera.zoomBy(ZOOM_STEP),
  '=': (camera) => camera.zoomBy(ZOOM_STEP),
  '-': (camera) => camera.zoomBy(1 / ZOOM_STEP),
  '0': (camera) => camera.fit(),
  PageUp: (camera) => camera.pan(0, PAN_STEP - camera.view.height),
  PageDown: (camera) => camera.pan(0, camera.view.height - PAN_STEP),
  'Shift ArrowUp': (camera) => camera.pan(0, -PAN_STEP),
  'Shift ArrowDown': (camera) => camera.pan(0, PAN_STEP),
  'Shift ArrowLeft': (camera) => camera.pan(-PAN_STEP, 0),
  'Shift ArrowRight': (camera) => camera.pan(PAN_STEP, 0),
};

export function meaningOf({ key, shiftKey }: KeyboardEvent) {
  const move = (shiftKey ? CAMERA_MOVES[`Shift ${key}`] : undefined) ?? CAMERA_MOVES[key];
  return { move, direction: DIRECTIONS[key] };
}
