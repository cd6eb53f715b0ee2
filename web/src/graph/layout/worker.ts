import { layOut } from './layout.js';
import type { LayoutRequest } from './types.js';

self.onmessage = ({ data }: MessageEvent<LayoutRequest>) => {
  const layout = layOut(data);
  self.postMessage(layout, { transfer: [layout.x.buffer, layout.y.buffer, layout.rank.buffer, layout.strokes.buffer] });
};
