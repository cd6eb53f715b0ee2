// The canvas with its camera: lays a body out, paints it and follows the pointer.
import { Camera } from './camera.js';
import { Drawing } from './drawing.js';
import { followGestures } from './gestures.js';
import { layOutInWorker } from './layout/in-worker.js';
import { type Emphasis, Painter } from './painter.js';
import { type Box, layoutRequest, type Measure, type Scene } from './scene.js';

export interface ViewportListener {
  emphasis(): Emphasis;
  picked(box: Box | undefined): void;
  /** The last box that was picked was clicked again. */
  activated(): void;
}

/** Lets the page respond between two steps that are long for a large graph. */
async function nextTask(signal: AbortSignal) {
  await new Promise((resolve) => setTimeout(resolve));
  signal.throwIfAborted();
}

export class Viewport {
  readonly camera = new Camera();
  drawing: Drawing | undefined;
  private readonly painter: Painter;
  private frame = 0;
  private hasStarted = false;

  constructor(
    surface: HTMLElement,
    private readonly listener: ViewportListener,
  ) {
    const canvas = surface.querySelector('canvas') as HTMLCanvasElement;
    this.painter = new Painter(canvas);
    canvas.addEventListener('transitionend', () => this.repaint());
    followGestures(surface, this.camera, {
      moved: () => this.repaint(),
      tapped: (point) => listener.picked(this.drawing?.boxAt(this.camera.toDrawing(point))),
      doubleTapped: () => listener.activated(),
      hovered: (point) => surface.classList.toggle('pointing', !!this.drawing?.boxAt(this.camera.toDrawing(point))),
    });
    new ResizeObserver(() => {
      if (surface.clientWidth === 0) return;
      this.camera.resize({ width: surface.clientWidth, height: surface.clientHeight });
      this.settle();
      // At once, or the old picture would be stretched for a frame.
      this.paint();
    }).observe(surface);
  }

  async draw(build: (measure: Measure) => Scene, signal: AbortSignal): Promise<Drawing> {
    await nextTask(signal);
    const scene = build(this.painter.measurer());
    await nextTask(signal);
    return new Drawing(scene, await layOutInWorker(layoutRequest(scene), signal));
  }

  show(drawing: Drawing | undefined) {
    this.drawing = drawing;
    this.hasStarted = false;
    this.settle();
  }

  /** Brings the selected box into view. A drawing gets its first view only once the canvas has a size. */
  settle() {
    const { drawing, camera } = this;
    if (drawing && camera.view.width > 0) {
      if (!this.hasStarted) {
        const first = drawing.step(undefined, 'first');
        camera.content = drawing.layout;
        camera.start(first && drawing.centreOf(first));
        this.hasStarted = true;
      }
      const { selected } = this.listener.emphasis();
      if (selected) camera.reveal(drawing.centreOf(selected), selected);
    }
    this.repaint();
  }

  move(change: (camera: Camera) => void) {
    change(this.camera);
    this.repaint();
  }

  repaint() {
    this.frame ||= requestAnimationFrame(() => this.paint());
  }

  private paint() {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    this.painter.paint(this.drawing, this.camera, this.listener.emphasis());
  }
}
