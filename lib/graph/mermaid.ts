import { groupedBy } from '../contract/data/grouped';
import type { Card, Diagram, Frame, Item, Mark } from './diagram';
import { fixedColours, type Tone } from './palette';
import { oneLine } from './text';

/** Mermaid reads markup, Markdown and directives in a label, so all but plain characters become entity codes. */
function label(...lines: string[]): string {
  const plain = (line: string): string =>
    oneLine(line).replace(
      /[^\p{L}\p{N} .,()/_-]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu,
      (char) => `#${char.codePointAt(0)};`,
    );
  // A colon before a space can begin neither an icon nor a link, and reads better as it is.
  return `"${lines.map((line) => plain(line).replaceAll('#58; ', ': ')).join('<br/>')}"`;
}

function progressLines({ progress }: Card | Frame): string[] {
  return progress ? [`(${progress.counts ?? progress.status})`] : [];
}

type Look = Tone | 'plain' | 'block';

const MARKS: Record<Mark['kind'], readonly [open: string, close: string, look: Look]> = {
  gate: ['{{', '}}', 'warn'],
  start: ['([', '])', 'muted'],
  end: ['([', '])', 'muted'],
  boundary: ['[[', ']]', 'bad'],
  pivot: ['[[', ']]', 'bad'],
};

function styleOf(look: Look): string {
  const isToned = look !== 'plain' && look !== 'block';
  const fill = fixedColours(isToned ? `${look}-soft` : look === 'plain' ? 'surface' : 'page');
  return `fill:${fill},stroke:${fixedColours(isToned ? look : 'edge')},color:${fixedColours(isToned ? look : 'text')}`;
}

class Flowchart {
  readonly nodes: string[] = [];
  readonly edges: string[] = [];
  readonly looks: { readonly name: string; readonly look: Look }[] = [];
  /** Names are numbered, since a step may be called `end` or `style`. */
  private count = 0;

  sequence(items: readonly Item[], indent: string): void {
    let before: string[] = [];
    for (const item of items) {
      const name = this.item(item, indent);
      for (const from of before) this.edges.push(`  ${from} --> ${name}`);
      before = [name, ...this.fallbacks(item, name, indent)];
    }
  }

  private fallbacks(item: Item, from: string, indent: string): string[] {
    return ('fallbacks' in item ? item.fallbacks : []).map((fallback) => {
      const name = this.item(fallback, indent);
      this.edges.push(`  ${from} -. fails .-> ${name}`);
      return name;
    });
  }

  private item(item: Item, indent: string): string {
    const name = `n${this.count++}`;
    if (item.kind === 'card') this.card(item, name, indent);
    else if (item.kind === 'frame') {
      const title = [item.title, item.notes.join('; ')].filter(Boolean).join(': ');
      this.nodes.push(`${indent}subgraph ${name} [${label([title, ...progressLines(item)].join(' '))}]`);
      this.nodes.push(`${indent}  direction TB`);
      for (const lane of item.lanes) this.sequence(lane, `${indent}  `);
      this.nodes.push(`${indent}end`);
      this.looks.push({ name, look: 'block' });
    } else this.mark(item, name, indent);
    return name;
  }

  private card(card: Card, name: string, indent: string): void {
    const { title, notes, undo, progress } = card;
    const staying = undo && !undo.runs ? [undo.text] : [];
    this.nodes.push(`${indent}${name}[${label(title, ...notes, ...staying, ...progressLines(card))}]`);
    this.looks.push({ name, look: progress?.tone ?? 'plain' });
    if (!undo?.runs) return;
    this.nodes.push(`${indent}${name}u(${label(undo.text)})`);
    this.edges.push(`  ${name} -.- ${name}u`);
    this.looks.push({ name: `${name}u`, look: undo.tone });
  }

  private mark({ kind, title }: Mark, name: string, indent: string): void {
    const [open, close, look] = MARKS[kind];
    this.nodes.push(`${indent}${name}${open}${label(title)}${close}`);
    this.looks.push({ name, look });
  }
}

export function flowchartOf(diagram: Diagram): string {
  const chart = new Flowchart();
  chart.sequence(diagram.items, '  ');
  const classes = [...groupedBy(chart.looks, ({ look }) => look)].flatMap(([look, nodes]) => [
    `  classDef ${look} ${styleOf(look)}`,
    `  class ${nodes.map(({ name }) => name).join(',')} ${look}`,
  ]);
  return ['flowchart TB', ...chart.nodes, ...chart.edges, ...classes].join('\n');
}
