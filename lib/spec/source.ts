import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Pair,
  parseDocument,
  visit,
} from 'yaml';
import { messageOf } from '../contract/errors';
import type { Diagnostic, Severity } from './diagnostic';

export type Path = readonly (string | number)[];

const MAX_ALIASES = 2000;
export const MAX_DEPTH = 100;

/** One YAML text, which can say where any part of its value stands. */
export class Source {
  readonly diagnostics: Diagnostic[] = [];
  /** Absent if the text is not YAML. */
  readonly value: unknown;
  private lines = new LineCounter();
  private document: Document;

  constructor(
    readonly file: string,
    private readonly text: string,
  ) {
    this.document = this.parse(text);
    this.quoteExpressions();
    for (const { pos, message, code } of [...this.document.errors, ...this.document.warnings].slice(0, 5)) {
      const fix =
        code === 'TAB_AS_INDENT'
          ? 'Indent with spaces.'
          : 'Check the indentation, and quote text that holds ":" or "#".';
      const cause = code === 'MULTIPLE_DOCS' ? 'A file holds one saga. Remove the second "---".' : `${message}. ${fix}`;
      this.diagnostics.push(this.at(pos[0], pos[1], 'yaml-syntax', 'error', cause));
    }
    if (this.document.errors.length > 0) return;
    try {
      this.value = plain(this.document.toJS({ maxAliasCount: MAX_ALIASES }) ?? null, 0);
    } catch (error) {
      this.diagnostics.push(
        this.at(0, 1, 'yaml-syntax', 'error', `${messageOf(error)}. Simplify the file's anchors, aliases and nesting.`),
      );
    }
  }

  diagnose(path: Path, rule: string, severity: Severity, message: string, part: 'key' | 'value' = 'value'): Diagnostic {
    const { key, value } = this.find(path);
    const isBlock = (isMap(value) || isSeq(value)) && !value.flow;
    const isEmpty = value?.range?.[0] === value?.range?.[1];
    const [start = 0, end = 1] = ((part === 'key' || isBlock || isEmpty) && key ? key : value)?.range ?? [];
    return this.at(start, end, rule, severity, message);
  }

  /** A scalar as it was typed, before YAML took `007` for a number. */
  spelling(path: Path): string | undefined {
    const { value, isExact } = this.find(path);
    return isExact && isScalar(value) ? value.source : undefined;
  }

  private parse(text: string): Document {
    this.lines = new LineCounter();
    return parseDocument(text, {
      lineCounter: this.lines,
      merge: true,
      prettyErrors: false,
      stringKeys: false,
      logLevel: 'silent',
    });
  }

  /** Unquoted, `{% x %}` is a broken YAML map. Each is reported and blanked, so that the rest can still be checked. */
  private quoteExpressions(): void {
    let mended = this.text;
    for (let start = this.firstUnquoted(mended); start !== undefined; start = this.firstUnquoted(mended)) {
      const close = mended.indexOf('%}', start + 2);
      if (close < 0 || this.diagnostics.length >= 50) return;
      const end = close + 2;
      const written = mended.slice(start, end).replace(/\s+/g, ' ');
      const quoted = written.includes('"') ? `'${written.replaceAll("'", "''")}'` : `"${written}"`;
      this.diagnostics.push(
        this.at(
          start,
          end,
          'unquoted-expression',
          'error',
          `YAML reads "{" as the start of a map. Quote the expression: ${quoted}`,
        ),
      );
      const blank = end - start >= 7 ? `"{%${'0'.padEnd(end - start - 6)}%}"` : '0'.padEnd(end - start);
      mended = mended.slice(0, start) + blank + mended.slice(end);
      this.document = this.parse(mended);
    }
  }

  private firstUnquoted(text: string): number | undefined {
    let found: number | undefined;
    if (!text.includes('{%')) return found;
    visit(this.document, {
      Map: (_key, node) => {
        if (!node.flow || !text.startsWith('{%', node.range?.[0])) return undefined;
        found = node.range?.[0];
        return visit.BREAK;
      },
    });
    return found;
  }

  private find(path: Path): { key?: Node; value?: Node; isExact: boolean } {
    let key: Node | undefined;
    let value = this.resolved(this.document.contents);
    for (const part of path) {
      const pair = this.pairIn(value, String(part));
      const next = this.resolved(isSeq(value) ? value.items[Number(part)] : pair?.value);
      if (!next && !pair) return { key, value, isExact: false };
      [key, value] = [this.resolved(pair?.key), next];
    }
    return { key, value, isExact: true };
  }

  private pairIn(node: Node | undefined, name: string): Pair | undefined {
    if (!isMap(node)) return undefined;
    const named = (wanted: string): Pair | undefined =>
      node.items.find(({ key }) => isScalar(key) && key.source === wanted);
    const merged = this.resolved(named('<<')?.value);
    const parents = isSeq(merged) ? merged.items : [merged];
    return named(name) ?? parents.map((parent) => this.pairIn(this.resolved(parent), name)).find(Boolean);
  }

  private resolved(node: unknown): Node | undefined {
    return isAlias(node) ? node.resolve(this.document) : isNode(node) ? node : undefined;
  }

  private at(start: number, end: number, rule: string, severity: Severity, message: string): Diagnostic {
    const { line, col: column } = this.lines.linePos(start);
    const sourceLine = /.*/.exec(this.text.slice(start - column + 1, start + 2000))?.[0] ?? '';
    return {
      rule,
      severity,
      message,
      file: this.file,
      line: Math.max(1, line),
      column,
      length: end - start,
      sourceLine,
    };
  }
}

/** A copy in which no two places share an object, as aliases make them do. */
function plain(value: unknown, depth: number): unknown {
  if (depth > MAX_DEPTH) throw new Error(`The file nests more than ${MAX_DEPTH} levels deep, or contains itself`);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => plain(item, depth + 1));
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, plain(part, depth + 1)]));
}
