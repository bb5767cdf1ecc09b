import { existsSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Output } from '../../lib/cli/output';
import { drawGraph } from '../../lib/cli/project/draw-graph';
import { compileSaga } from '../../lib/compile/compile';
import { toDrawing, toMermaid, toSvg } from '../../lib/graph';
import { diagramOf, itemsWithin } from '../../lib/graph/diagram';
import { layOut } from '../../lib/graph/layout';
import { compiled } from '../support/trial';

const { manifest } = compiled(`
approvers: { ops: [a@example.com, b@example.com] }
steps:
  - id: hotel
    do: make
    undo: unmake
    onError: [{ errors: [NoRooms], then: { fallback: { id: hostel, do: make, undo: unmake } } }]
  - id: both
    parallel:
      - { id: car, do: make, undo: unmake }
      - { id: slow, steps: [{ id: end, do: look, readOnly: true }, { id: pause, wait: 5m }] }
  - { id: lines, forEach: "{% $input.lines %}", steps: [{ id: reserve, do: make, undo: refund }] }
  - { id: mail, do: send, irreversible: It is read, mitigate: apologise, approval: { by: ops, quorum: 2 } }
  - { id: wire, do: send, pivot: true, irreversible: It has left, approval: { waived: Small } }
`);

const EXAMPLES = readdirSync('sagas')
  .map((name) => join('sagas', name, 'saga.yaml'))
  .filter((file) => existsSync(file));

const elementsOf = (node) => (typeof node === 'string' ? [] : [node, ...node.children.flatMap(elementsOf)]);

function expectNoOverlap(lane) {
  for (const [index, box] of lane.boxes.entries()) {
    for (const other of lane.boxes.slice(index + 1)) {
      const apartInX = box.x + box.width <= other.x || other.x + other.width <= box.x;
      const apartInY = box.y + box.height <= other.y || other.y + other.height <= box.y;
      expect(apartInX || apartInY, `${box.item.title} and ${other.item.title}`).toBe(true);
    }
    for (const inner of box.lanes) {
      expect(inner.x + inner.width).toBeLessThanOrEqual(box.width);
      expect(inner.y + inner.height).toBeLessThanOrEqual(box.height);
      expectNoOverlap(inner);
    }
  }
}

describe('a diagram', () => {
  it('puts the gate, then the boundary, ahead of the first irreversible step, and a line at the pivot', () => {
    expect(diagramOf(manifest).items.map((item) => `${item.kind} ${item.title}`)).toEqual([
      'start trial',
      'card hotel',
      'frame both',
      'frame lines',
      'gate 2 approvals by ops',
      'boundary compensation boundary',
      'card mail',
      'pivot pivot: only forward from here',
      'card wire',
      'end commit',
    ]);
  });

  it('puts the boundary ahead of a whole block whose branch is irreversible', () => {
    const saga = compiled(`
steps:
  - { id: both, parallel: [{ id: a, do: make, undo: unmake }, { id: b, do: send, irreversible: Sent }] }`);
    expect(diagramOf(saga.manifest).items.map((item) => item.kind)).toEqual(['start', 'boundary', 'frame', 'end']);
  });

  it('does not let undone items hide one whose outcome is unknown', () => {
    const steps = ['undone', 'unknown', 'undone'].map((status, index) => ({ path: `lines[${index}].reserve`, status }));
    const drawing = toDrawing(manifest, { steps });
    const card = elementsOf(drawing).find((node) => node.attributes['data-step'] === 'reserve');
    expect(card.attributes['data-status']).toBe('unknown');
    expect(toMermaid(manifest, { steps })).toContain('(1 unknown, 2 undone)');
  });

  it('does not colour a step as well done when a rollback has left it live', () => {
    const steps = [{ path: 'car', status: 'done' }];
    const leftovers = [{ path: 'car', reason: 'Its undo failed', declared: false }];
    expect(toSvg(manifest, { steps, leftovers })).toContain('data-step="car" data-status="leftover"');
  });

  it('keeps blocks and fallbacks from overlapping', () => {
    expectNoOverlap(layOut(diagramOf(manifest).items));
  });

  it.each(EXAMPLES)('holds every action step of %s, with no overlap', (file) => {
    const example = compileSaga(file).manifest;
    const { items } = diagramOf(example);
    const drawn = items.flatMap(itemsWithin).flatMap((item) => (item.kind === 'card' ? [item.id] : []));
    expect(drawn).toEqual(expect.arrayContaining(example.steps.filter((s) => s.kind === 'action').map((s) => s.id)));
    expectNoOverlap(layOut(items));
  });
});

describe("users' text", () => {
  const text = '"]</text><script>alert(1)</script>\n%%{init: {}}%% `x` \u0000';
  const steps = manifest.steps.map((step) => ({ ...step, name: text, description: text }));
  const hostile = { ...manifest, saga: text, steps };

  it('adds no element to the SVG', () => {
    const tags = (svg) => svg.match(/<\/?[a-z]+/g);
    expect(tags(toSvg(hostile))).toEqual(tags(toSvg(manifest)));
    expect(toSvg(hostile)).not.toContain('\u0000');
  });

  it('adds no line, quote or directive to the Mermaid', () => {
    const outline = (chart) => chart.replace(/"[^"\n]*"/g, '""');
    expect(outline(toMermaid(hostile))).toBe(outline(toMermaid(manifest)));
    expect(toMermaid(hostile)).not.toMatch(/%%|`|<script/);
  });
});

describe('saga graph', () => {
  const quiet = () => new Output(false, { write: () => true }, { write: () => true });

  it("takes the format from the file's name", async () => {
    const folder = mkdtempSync(join(tmpdir(), 'graph-'));
    for (const name of ['a.svg', 'a.md']) await drawGraph(EXAMPLES[0], { out: join(folder, name) }, quiet());
    expect(readFileSync(join(folder, 'a.svg'), 'utf8')).toMatch(/^<svg xmlns/);
    expect(readFileSync(join(folder, 'a.md'), 'utf8')).toMatch(/^```mermaid\nflowchart TB/);
  });

  it('refuses to write text into a .png', async () => {
    await expect(drawGraph(EXAMPLES[0], { out: 'a.png' }, quiet())).rejects.toThrow('SVG or Mermaid');
  });
});
