import type { Card, Frame, Mark } from './diagram';
import { type Arrow, type Box, badgeWidth, headHeight, notesShown, type Point, Size } from './layout';
import type { Colour, Palette } from './palette';
import { element, type SvgElement } from './svg-element';
import { fitText } from './text';

const RADIUS = 8;

/** Outlines in a 12 by 12 square. They are paths because a font may lack the glyph. */
const ICONS = {
  undo: 'M4 2 1.5 4.5 4 7M1.5 4.5H7.5a3 3 0 0 1 0 6H5',
  bad: 'M6 1a5 5 0 1 0 0 10A5 5 0 0 0 6 1M2.5 2.5l7 7',
  muted: 'M2 6h8',
  person: 'M6 1a2.3 2.3 0 1 0 0 4.6A2.3 2.3 0 0 0 6 1M1.5 11.5a4.5 4 0 0 1 9 0',
} as const;

/** Draws the parts of a diagram, with attributes alone: a style sheet would not pass a strict content policy. */
export class Shapes {
  constructor(
    private readonly paint: Palette,
    private readonly showsRun: boolean,
  ) {}

  text(content: string, at: Point, size: number, colour: Colour, more: SvgElement['attributes'] = {}): SvgElement {
    return element('text', { x: at.x, y: at.y, 'font-size': size, fill: this.paint(colour), ...more }, content);
  }

  stroke(d: string, colour: Colour, more: SvgElement['attributes'] = {}): SvgElement {
    const pen = { 'stroke-width': 1.4, 'stroke-linecap': 'round', 'stroke-linejoin': 'round' };
    return element('path', { d, fill: 'none', stroke: this.paint(colour), ...pen, ...more });
  }

  arrow({ points, isFallback, hasHead }: Arrow): SvgElement {
    const end = points.at(-1) as Point;
    const curves = points.map((to, index) => {
      const from = points[index - 1];
      if (!from) return `M${to.x} ${to.y}`;
      const middle = (from.y + to.y) / 2 - 2;
      const side = Math.sign(to.x - from.x) * Math.min(6, Math.abs(to.x - from.x) / 2);
      if (side === 0) return `V${to.y}`;
      return `V${middle - 6}q0 6 ${side} 6H${to.x - side}q${side} 0 ${side} 6V${to.y}`;
    });
    return element(
      'g',
      {},
      this.stroke(curves.join(''), 'edge', { 'stroke-dasharray': isFallback ? '4 4' : undefined }),
      hasHead && element('path', { d: `M${end.x} ${end.y}l-4 -7h8z`, fill: this.paint('edge') }),
    );
  }

  card(item: Card, { width, height }: Box): SvgElement {
    const { progress, undo } = item;
    const top = headHeight(item);
    const corner = (dx: number, dy: number): string => `a${RADIUS} ${RADIUS} 0 0 1 ${dx * RADIUS} ${dy * RADIUS}`;
    const footer = `M0 ${top}H${width}V${height - RADIUS}${corner(-1, 1)}H${RADIUS}${corner(-1, -1)}z`;
    const isLoud = ['leftover', 'unknown', 'waiting'].includes(progress?.status ?? '');
    const undoTone = this.showsRun && undo?.tone === 'undo' && progress?.tone !== 'undo' ? 'muted' : undo?.tone;
    return element(
      'g',
      { 'data-step': item.id, 'data-status': progress?.status, opacity: this.showsRun && !progress ? 0.7 : undefined },
      element('title', {}, [item.title, item.description, ...notesShown(item), undo?.text].filter(Boolean).join(' · ')),
      element('rect', { width, height, rx: RADIUS, fill: this.paint('surface') }),
      undoTone && element('path', { d: footer, fill: this.paint(`${undoTone}-soft`) }),
      ...this.heading(item, width),
      undoTone && this.icon(undoTone === 'bad' ? 'bad' : undo?.runs ? 'undo' : 'muted', top + 7, undoTone),
      undo &&
        this.text(
          fitText(undo.text, Size.note, width - 2 * Size.padding - 18),
          { x: Size.padding + 18, y: top + 17 },
          Size.note,
          undoTone ?? 'muted',
        ),
      element('rect', {
        width,
        height,
        rx: RADIUS,
        fill: 'none',
        stroke: this.paint(progress?.tone ?? 'line'),
        'stroke-width': isLoud ? 2 : 1.2,
        'stroke-dasharray': progress?.status === 'unknown' ? '6 3' : undefined,
      }),
    );
  }

  frame(item: Frame, { width, height }: Box): SvgElement {
    const outline = { fill: this.paint('page'), stroke: this.paint('line'), 'stroke-width': 1.2 };
    return element(
      'g',
      {},
      element('title', {}, [item.title, item.description, ...item.notes].filter(Boolean).join(' · ')),
      element('rect', { width, height, rx: RADIUS + 4, ...outline }),
      ...this.heading(item, width),
    );
  }

  mark({ kind, title, id, isOpen }: Mark, { width, height }: Box): SvgElement {
    const gateTone = this.showsRun && !isOpen ? 'muted' : 'warn';
    const tone = kind === 'gate' ? gateTone : kind === 'boundary' || kind === 'pivot' ? 'bad' : 'muted';
    const fill = this.paint(tone === 'bad' ? 'surface' : `${tone}-soft`);
    const border = { fill, stroke: this.paint(tone === 'muted' ? 'line' : tone), 'stroke-width': isOpen ? 2 : 1 };
    const shift = kind === 'gate' ? 16 : 0;
    const hexagon = `M0 ${height / 2}L10 0H${width - 10}L${width} ${height / 2}L${width - 10} ${height}H10z`;
    return element(
      'g',
      { 'data-mark': kind, 'data-step': id },
      kind === 'gate'
        ? element('path', { d: hexagon, ...border })
        : element('rect', { width, height, rx: height / 2, ...border }),
      kind === 'gate' && this.icon('person', 8, tone, 16),
      this.text(
        fitText(title, Size.note, width - 28 - shift),
        { x: (width + shift) / 2, y: height / 2 + 4 },
        Size.note,
        tone === 'muted' ? 'text' : tone,
        { 'text-anchor': 'middle', 'font-weight': 600 },
      ),
    );
  }

  private icon(name: keyof typeof ICONS, y: number, colour: Colour, x: number = Size.padding): SvgElement {
    return this.stroke(ICONS[name], colour, { transform: `translate(${x} ${y})` });
  }

  private heading(item: Card | Frame, width: number): SvgElement[] {
    const room = width - 2 * Size.padding;
    const badge = badgeWidth(item);
    const title = fitText(item.title, Size.title * 1.06, room - badge - 6);
    const parts = [
      this.text(title, { x: Size.padding, y: 22 }, Size.title, 'text', { 'font-weight': 600 }),
      ...notesShown(item).map((note, index) =>
        this.text(fitText(note, Size.note, room), { x: Size.padding, y: 39 + index * Size.line }, Size.note, 'muted'),
      ),
    ];
    if (!item.progress) return parts;
    const { status, tone } = item.progress;
    const x = width - badge - 8;
    return [
      ...parts,
      element('rect', { x, y: 8, width: badge, height: 19, rx: 9.5, fill: this.paint(`${tone}-soft`) }),
      this.text(status, { x: x + badge / 2, y: 21 }, 10.5, tone, { 'text-anchor': 'middle', 'font-weight': 600 }),
    ];
  }
}
