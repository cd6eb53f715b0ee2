// Paints what is in view on a canvas, so that a frame costs much the same for ten nodes and for ten thousand.
import type { GraphNode } from 'tomnn';
import type { Camera } from './camera.js';
import type { Drawing } from './drawing.js';
import { at, STROKE_SIZE, StrokeKind } from './layout/types.js';
import { type Box, LINE_HEIGHT, type Measure, PADDING, TITLE_HEIGHT } from './scene.js';
import { shapeText } from './text.js';

type Colour =
  | 'card'
  | 'sunken'
  | 'text'
  | 'muted'
  | 'line-strong'
  | 'accent'
  | 'tint'
  | 'error'
  | 'warning'
  | 'warning-tint'
  | `series-${number}`;

const LEAST_ZOOM_WITH_TEXT = 0.35;
const RADIUS = 6;

export interface Emphasis {
  selected: Box | undefined;
  found: ReadonlySet<GraphNode>;
  blocked: ReadonlySet<GraphNode>;
}

export class Painter {
  private readonly pen: CanvasRenderingContext2D;
  private readonly style: CSSStyleDeclaration;
  private readonly colours = new Map<Colour, string>();
  private fonts = { title: '', line: '', label: '' };

  constructor(private readonly canvas: HTMLCanvasElement) {
    this.pen = canvas.getContext('2d') as CanvasRenderingContext2D;
    this.style = getComputedStyle(canvas);
  }

  private readTheme() {
    const family = this.style.fontFamily;
    this.fonts = { title: `600 12px ${family}`, line: `11px ${family}`, label: `10px ${family}` };
    this.colours.clear();
  }

  private colour(name: Colour): string {
    const colour = this.colours.get(name) ?? (this.style.getPropertyValue(`--${name}`) || this.style.color);
    this.colours.set(name, colour);
    return colour;
  }

  measurer(): Measure {
    this.readTheme();
    const widths = new Map<string, number>();
    return (text, role) => {
      let width = widths.get(role + text);
      if (width === undefined) {
        this.pen.font = this.fonts[role];
        width = this.pen.measureText(text).width;
        widths.set(role + text, width);
      }
      return width;
    };
  }

  paint(drawing: Drawing | undefined, camera: Camera, emphasis: Emphasis) {
    const { canvas, pen } = this;
    const { view, zoom } = camera;
    const [width, height] = [Math.round(view.width * devicePixelRatio), Math.round(view.height * devicePixelRatio)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.resetTransform();
    pen.clearRect(0, 0, width, height);
    if (!drawing) return;
    this.readTheme();
    // The camera's place is taken off each coordinate, since the canvas's single precision fails in a tall drawing.
    pen.scale(zoom * devicePixelRatio, zoom * devicePixelRatio);
    pen.textBaseline = 'middle';
    pen.lineJoin = 'round';

    const { selected } = emphasis;
    const touching = new Set(selected ? [...selected.inputs, ...selected.outputs] : []);
    this.paintEdges(drawing, camera, 'line-strong', 1, (net) => !touching.has(net));
    if (selected) this.paintEdges(drawing, camera, 'accent', 1.75, (net) => touching.has(net));

    const { x, y } = drawing.layout;
    for (const box of drawing.scene.boxes) {
      const left = at(x, box.index) - camera.x - box.width / 2;
      const top = at(y, box.index) - camera.y - box.height / 2;
      // The label of its result lies outside the box.
      if (top * zoom > view.height || top + box.height < -30 || left * zoom > view.width || left + box.width < -200)
        continue;
      if (zoom < LEAST_ZOOM_WITH_TEXT) {
        this.paintSpeck(box, left, top, zoom, emphasis);
      } else {
        this.paintLabel(drawing, box, left + box.width / 2, top + box.height);
        this.paintBox(box, left, top, emphasis);
      }
    }
  }

  private paintEdges(
    { layout }: Drawing,
    camera: Camera,
    colour: Colour,
    weight: number,
    wants: (net: number) => boolean,
  ) {
    const { pen } = this;
    const { strokes } = layout;
    const { zoom } = camera;
    const [right, bottom] = [camera.view.width / zoom, camera.view.height / zoom];
    const [lines, loose, heads] = [new Path2D(), new Path2D(), new Path2D()];
    for (let i = 0; i < strokes.length; i += STROKE_SIZE) {
      const [x1, y1] = [at(strokes, i) - camera.x, at(strokes, i + 1) - camera.y];
      const [x2, y2] = [at(strokes, i + 2) - camera.x, at(strokes, i + 3) - camera.y];
      if (Math.max(y1, y2) < 0 || Math.min(y1, y2) > bottom || Math.max(x1, x2) < 0 || Math.min(x1, x2) > right)
        continue;
      if (Math.hypot(x2 - x1, y2 - y1) * zoom < 1 || !wants(at(strokes, i + 4))) continue;
      const kind = at(strokes, i + 5);
      const hasHead = kind !== StrokeKind.plain && zoom >= LEAST_ZOOM_WITH_TEXT;
      const end = hasHead ? y2 - 5 : y2;
      const path = kind === StrokeKind.loose ? loose : lines;
      path.moveTo(x1, y1);
      if (x1 === x2 || kind === StrokeKind.loose) path.lineTo(x2, end);
      else path.bezierCurveTo(x1, y1 + (end - y1) * 0.6, x2, y1 + (end - y1) * 0.4, x2, end);
      if (!hasHead) continue;
      heads.moveTo(x2, y2);
      heads.lineTo(x2 - 3.5, y2 - 6.5);
      heads.lineTo(x2 + 3.5, y2 - 6.5);
    }
    pen.strokeStyle = pen.fillStyle = this.colour(colour);
    pen.lineWidth = Math.max(weight, 1 / (zoom * devicePixelRatio));
    pen.stroke(lines);
    pen.fill(heads);
    pen.globalAlpha = weight > 1 ? 1 : 0.25;
    pen.stroke(loose);
    pen.globalAlpha = 1;
  }

  private ringOf(box: Box, { selected, found }: Emphasis): Colour | undefined {
    return box === selected ? 'accent' : box.node && found.has(box.node) ? 'warning' : undefined;
  }

  /** From afar a box is a patch of its colour, and one that matters stays large enough to see. */
  private paintSpeck(box: Box, left: number, top: number, zoom: number, emphasis: Emphasis) {
    const isBlocked = box.node && emphasis.blocked.has(box.node);
    const special = this.ringOf(box, emphasis) ?? (isBlocked ? 'error' : box.marks.length > 0 ? 'warning' : undefined);
    const least = (special ? 7 : 1.5) / zoom;
    const [width, height] = [Math.max(box.width, least), Math.max(box.height, least)];
    this.pen.fillStyle = this.colour(special ?? `series-${box.family || 6}`);
    this.pen.fillRect(left + (box.width - width) / 2, top + (box.height - height) / 2, width, height);
  }

  private paintLabel({ scene, layout }: Drawing, box: Box, x: number, y: number) {
    const tensor = box.outputs.length === 1 ? scene.tensors[at(box.outputs, 0)] : undefined;
    if (!tensor) return;
    const { pen } = this;
    const text = shapeText(tensor).slice(0, 40);
    pen.font = this.fonts.label;
    const offset = at(layout.labelOffset, box.index);
    pen.textAlign = offset < 0 ? 'right' : 'left';
    pen.lineWidth = 3;
    pen.strokeStyle = this.colour('sunken');
    pen.strokeText(text, x + offset, y + 11);
    pen.fillStyle = this.colour('muted');
    pen.fillText(text, x + offset, y + 11);
  }

  private paintBox(box: Box, left: number, top: number, emphasis: Emphasis) {
    const { pen } = this;
    const { width, height, node } = box;
    const isBlocked = node !== undefined && emphasis.blocked.has(node);
    const radius = node ? RADIUS : height / 2;
    const tone = this.colour(isBlocked ? 'error' : node ? `series-${box.family || 6}` : 'accent');
    const outline = (grown: number) => {
      pen.beginPath();
      pen.roundRect(left - grown, top - grown, width + 2 * grown, height + 2 * grown, radius + grown);
    };

    const ring = this.ringOf(box, emphasis);
    if (ring) {
      outline(3.5);
      pen.lineWidth = 2.5;
      pen.strokeStyle = this.colour(ring);
      pen.stroke();
    }
    outline(0);
    pen.fillStyle = this.colour(node || box.kind === 'outer' ? 'card' : 'tint');
    pen.fill();
    pen.lineWidth = isBlocked ? 2 : 1;
    pen.strokeStyle = pen.fillStyle = tone;
    pen.setLineDash(box.kind === 'outer' ? [4, 3] : []);
    pen.stroke();
    pen.setLineDash([]);
    if (node) {
      pen.beginPath();
      pen.roundRect(left, top, width, TITLE_HEIGHT, height > TITLE_HEIGHT ? [radius, radius, 0, 0] : radius);
      pen.globalAlpha = box.family || isBlocked ? 0.26 : 0.1;
      pen.fill();
      pen.globalAlpha = 1;
    }

    pen.font = this.fonts.title;
    pen.textAlign = 'center';
    if (isBlocked) {
      pen.beginPath();
      pen.arc(left + width, top, 8, 0, 2 * Math.PI);
      pen.fill();
      pen.fillStyle = this.colour('card');
      pen.fillText('!', left + width, top + 0.5);
    }
    pen.fillStyle = this.colour('text');
    pen.fillText(box.title, left + width / 2, top + TITLE_HEIGHT / 2 + 0.5);
    pen.font = this.fonts.line;
    for (const [index, [name, summary]] of box.lines.entries()) {
      const y = top + TITLE_HEIGHT + 4 + (index + 0.5) * LINE_HEIGHT;
      pen.textAlign = 'left';
      pen.fillStyle = this.colour('text');
      pen.fillText(name, left + PADDING, y);
      pen.textAlign = name ? 'right' : 'center';
      pen.fillStyle = this.colour('muted');
      pen.fillText(summary, name ? left + width - PADDING : left + width / 2, y);
    }
    this.paintMarks(box, left, top + TITLE_HEIGHT + 4 + box.lines.length * LINE_HEIGHT);
  }

  private paintMarks({ marks, width }: Box, left: number, top: number) {
    if (marks.length === 0) return;
    const { pen } = this;
    pen.beginPath();
    pen.roundRect(left + 4, top, width - 8, marks.length * LINE_HEIGHT, 3);
    pen.fillStyle = this.colour('warning-tint');
    pen.fill();
    pen.textAlign = 'center';
    pen.fillStyle = this.colour('warning');
    for (const [index, mark] of marks.entries())
      pen.fillText(mark, left + width / 2, top + (index + 0.5) * LINE_HEIGHT);
  }
}
