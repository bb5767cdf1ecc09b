import { type Diagram, itemsWithin } from './diagram';
import { type Box, type Lane, layOut, type Point, Size } from './layout';
import type { Palette } from './palette';
import { Shapes } from './shapes';
import { element, type SvgElement } from './svg-element';

const MARGIN = 20;
const RAIL_GAP = 34;
const FONT = 'system-ui, -apple-system, Segoe UI, Helvetica, Arial, sans-serif';

function moved({ x, y }: Point, ...children: (SvgElement | false)[]): SvgElement {
  return element('g', { transform: `translate(${x} ${y})` }, ...children);
}

/** `span` is where a line across the lane begins and ends. */
function drawLane(shapes: Shapes, lane: Lane, span: readonly [number, number]): SvgElement[] {
  const boxes = lane.boxes.map((box) => {
    const { item } = box;
    if (item.kind === 'card') return moved(box, shapes.card(item, box));
    if (item.kind === 'frame') {
      const lanes = box.lanes.map((inner) => moved(inner, ...drawLane(shapes, inner, [-inner.x, box.width - inner.x])));
      return moved(box, shapes.frame(item, box), ...lanes);
    }
    const line = `M${span[0] - box.x} ${box.height / 2}H${span[1] - box.x}`;
    return moved(
      box,
      item.kind === 'boundary' && shapes.stroke(line, 'bad', { 'stroke-dasharray': '7 5' }),
      item.kind === 'pivot' && shapes.stroke(line, 'bad', { 'stroke-width': 2 }),
      shapes.mark(item, box),
    );
  });
  return [...lane.arrows.map((arrow) => shapes.arrow(arrow)), ...boxes];
}

/** The top-level boxes with something to undo, as far as a rollback can begin. */
function undoable(lane: Lane): Box[] {
  const pivot = lane.boxes.find((box) => itemsWithin(box.item).some((item) => item.kind === 'pivot'));
  return lane.boxes.filter(
    (box) =>
      (!pivot || box.y <= pivot.y) && itemsWithin(box.item).some((item) => item.kind === 'card' && item.undo?.runs),
  );
}

/** The way back: a rail that collects the undos, and runs up to where the saga began. */
function drawRail(shapes: Shapes, lane: Lane, boxes: readonly Box[], label: string): SvgElement {
  const x = lane.width + RAIL_GAP;
  const start = lane.boxes[0] as Box;
  const top = start.y + start.height / 2;
  const exits = boxes.map((box) => ({ x: box.x + box.width, y: box.y + box.height - Size.footer / 2 }));
  const bottom = Math.max(...exits.map((exit) => exit.y));
  const tip = start.x + start.width + 3;
  const dashed = { 'stroke-dasharray': '3 4' };
  return element(
    'g',
    { 'data-mark': 'rollback' },
    ...exits.map((exit) => shapes.stroke(`M${exit.x} ${exit.y}H${x - 8}q8 0 8 -8`, 'undo', dashed)),
    shapes.stroke(`M${x} ${bottom - 8}V${top + 8}q0 -8 -8 -8H${tip}`, 'undo', dashed),
    shapes.stroke(`M${tip + 6} ${top - 4}l-6 4 6 4`, 'undo'),
    shapes.text(label, { x, y: top - 8 }, 10.5, 'undo', { 'text-anchor': 'end' }),
  );
}

export function drawingOf(diagram: Diagram, paint: Palette): SvgElement {
  const shapes = new Shapes(paint, diagram.showsRun);
  const lane = layOut(diagram.items);
  const undone = undoable(lane);
  const width = Math.ceil(lane.width + 2 * MARGIN + (undone.length > 0 ? RAIL_GAP : 0));
  const height = Math.ceil(lane.height + 2 * MARGIN);
  const railLabel = diagram.order === 'parallel' ? 'undo all at once' : 'undo in reverse';
  return element(
    'svg',
    {
      xmlns: 'http://www.w3.org/2000/svg',
      viewBox: `0 0 ${width} ${height}`,
      width,
      height,
      role: 'img',
      'aria-label': `The steps of the saga ${diagram.saga}`,
      'font-family': FONT,
    },
    element('rect', { width, height, rx: 12, fill: paint('surface') }),
    moved(
      { x: MARGIN, y: MARGIN },
      undone.length > 0 && drawRail(shapes, lane, undone, railLabel),
      ...drawLane(shapes, lane, [8 - MARGIN, width - MARGIN - 8]),
    ),
  );
}
