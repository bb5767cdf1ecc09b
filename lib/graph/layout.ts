import { Graph, layout } from '@dagrejs/dagre';
import type { Card, Frame, Item } from './diagram';
import { textWidth } from './text';

export interface Point {
  readonly x: number;
  readonly y: number;
}

interface Sized {
  readonly item: Item;
  readonly width: number;
  readonly height: number;
  /** Of a frame: its lanes, placed from its top left corner. */
  readonly lanes: readonly (Lane & Point)[];
}

/** An item, placed by its top left corner within its lane. */
export type Box = Sized & Point;

export interface Arrow {
  readonly points: readonly Point[];
  readonly isFallback: boolean;
  readonly hasHead: boolean;
}

export interface Lane {
  readonly width: number;
  readonly height: number;
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
}

export const Size = { title: 13.5, note: 11.5, line: 16, padding: 12, head: 30, footer: 26, gap: 26 } as const;

const MIN_CARD = 190;
const MAX_CARD = 330;
const LANES_IN_A_ROW = 3;
const LANE_GAP = 16;

export function notesShown({ notes, progress }: Card | Frame): string[] {
  return progress?.counts ? [...notes, progress.counts] : [...notes];
}

export function badgeWidth({ progress }: Card | Frame): number {
  return progress ? textWidth(progress.status, 10.5) + 14 : 0;
}

export function headHeight(item: Card | Frame): number {
  return Size.head + notesShown(item).length * Size.line + 6;
}

function wantedWidth(item: Card | Frame): number {
  const undo = item.kind === 'card' && item.undo ? textWidth(item.undo.text, Size.note) + 18 : 0;
  const title = textWidth(item.title, Size.title * 1.06) + badgeWidth(item) + 8;
  const widest = Math.max(title, undo, ...notesShown(item).map((note) => textWidth(note, Size.note)));
  return Math.min(MAX_CARD, Math.max(MIN_CARD, widest + 2 * Size.padding));
}

function cardWidthOf(items: readonly Item[]): number {
  return Math.max(MIN_CARD, ...items.map((item) => (item.kind === 'card' ? wantedWidth(item) : 0)));
}

/** Lanes stand in a grid, and the cards of a column are equally wide. */
function sizeFrame(item: Frame): Sized {
  const count = item.lanes.length === 4 ? 2 : Math.min(item.lanes.length, LANES_IN_A_ROW);
  const columns = Array.from({ length: count }, (_, column) => {
    const sequences = item.lanes.filter((_lane, index) => index % count === column);
    const lanes = sequences.map((items) => layOut(items, cardWidthOf(sequences.flat())));
    return { lanes, width: Math.max(...lanes.map((lane) => lane.width)) };
  });
  const inner = columns.reduce((sum, column) => sum + column.width + LANE_GAP, -LANE_GAP);
  const width = Math.max(wantedWidth(item), inner + 2 * Size.padding);
  const lanes: (Lane & Point)[] = [];
  let y = headHeight(item) + 2;
  for (let row = 0; row * count < item.lanes.length; row++) {
    let x = (width - inner) / 2;
    for (const column of columns) {
      const lane = column.lanes[row];
      if (lane) lanes.push({ ...lane, x: x + (column.width - lane.width) / 2, y });
      x += column.width + LANE_GAP;
    }
    y += Math.max(...columns.map((column) => column.lanes[row]?.height ?? 0)) + Size.gap;
  }
  return { item, width, height: y - Size.gap + Size.padding, lanes };
}

function sizeOf(item: Item, cardWidth: number): Sized {
  if (item.kind === 'frame') return sizeFrame(item);
  if (item.kind === 'card')
    return { item, width: cardWidth, height: headHeight(item) + (item.undo ? Size.footer : 0), lanes: [] };
  const width = Math.min(MAX_CARD, textWidth(item.title, Size.note * 1.06) + (item.kind === 'gate' ? 64 : 36));
  return { item, width, height: item.kind === 'boundary' || item.kind === 'pivot' ? 22 : 28, lanes: [] };
}

/** Lays out one sequence. A block is laid out first and is then one node, which keeps frames from overlapping. */
export function layOut(items: readonly Item[], cardWidth: number = cardWidthOf(items)): Lane {
  const graph = new Graph();
  graph.setGraph({ ranksep: Size.gap, nodesep: 28, edgesep: 20, align: 'UR' });
  const nodes = new Map<string, Sized>();
  const add = (item: Item): string => {
    const name = `n${nodes.size}`;
    const sized = sizeOf(item, cardWidth);
    nodes.set(name, sized);
    graph.setNode(name, { width: sized.width, height: sized.height });
    return name;
  };
  const main = items.map(add);
  for (const [index, name] of main.entries()) {
    const item = items[index] as Item;
    const next = main[index + 1];
    if (next) graph.setEdge(name, next, { weight: 10 });
    for (const fallback of 'fallbacks' in item ? item.fallbacks.map(add) : []) {
      graph.setEdge(name, fallback, {});
      if (next) graph.setEdge(fallback, next, {});
    }
  }
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();

  // Dagre puts a detour on the left. Mirrored, the main line comes first.
  const boxes = new Map(
    [...nodes].map(([name, sized]): [string, Box] => {
      const { x, y } = graph.node(name);
      return [name, { ...sized, x: width - x - sized.width / 2, y: y - sized.height / 2 }];
    }),
  );
  const arrows = graph.edges().map(({ v, w }: { v: string; w: string }): Arrow => {
    const from = boxes.get(v) as Box;
    const to = boxes.get(w) as Box;
    const isFallback = !main.includes(v) || !main.includes(w);
    const bends: Point[] = graph.edge(v, w).points;
    const passes = bends.length > 3 ? [bends[2] as Point] : [];
    return {
      points: [
        { x: from.x + from.width / 2, y: from.y + from.height },
        ...passes.flatMap(({ x }) => [
          { x: width - x, y: from.y + from.height + Size.gap },
          { x: width - x, y: to.y - Size.gap },
        ]),
        { x: to.x + to.width / 2, y: to.y },
      ],
      isFallback,
      hasHead: to.item.kind !== 'boundary' && to.item.kind !== 'pivot',
    };
  });
  return { width, height, boxes: [...boxes.values()], arrows };
}
