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
  visit,
  type YAMLMap,
} from 'yaml';
import type { Diagnostic, Severity } from '../diagnostic';
import { MAX_DIAGNOSTICS } from '../limits';
import { parseYaml } from './parse-yaml';
import { explainYamlError, FALSE_INDENT, NOT_A_SPACE, PASTED } from './yaml-errors';
import { isMergeKey, YamlValue } from './yaml-value';

export type Path = readonly (string | number)[];

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((part, key) => (part as Record<string | number, unknown> | null | undefined)?.[key], root);
}

/** One slip in the syntax sets off many errors, and only the first few point at it. */
const MAX_SYNTAX_ERRORS = 5;
/** Each unquoted expression costs one more parse; this many characters are parsed again at most. */
const MAX_REPARSED_CHARS = 500_000;

const MESSAGE_END_CHARS = 400;

/** A message may quote a value of any length. Its cause is at the start, and its fix at the end. */
function shortened(message: string): string {
  if (message.length <= 2 * MESSAGE_END_CHARS) return message;
  return `${message.slice(0, MESSAGE_END_CHARS)}…${message.slice(-MESSAGE_END_CHARS)}`;
}

/** One YAML text, which can say where any part of its value stands. */
export class Source {
  readonly diagnostics: Diagnostic[] = [];
  /** Absent if the text is not YAML. */
  readonly value: unknown;
  private readonly text: string;
  private readonly lines = new LineCounter();
  private readonly pairs = new Map<YAMLMap, Map<unknown, Pair>>();
  private readonly aliases: YamlValue['aliases'] | undefined;
  private document: Document;

  constructor(
    readonly file: string,
    text: string,
  ) {
    this.text = text.replace(/\r\n?/g, '\n');
    this.document = parseYaml(this.text, this.lines);
    this.quoteExpressions();
    this.reportSyntax();
    if (this.document.errors.length > 0) return;
    const { value, problems, aliases } = new YamlValue(this.document.contents);
    this.value = value;
    this.aliases = aliases;
    for (const { node, rule, message } of [...problems.values()].slice(-MAX_DIAGNOSTICS))
      this.report(node.range?.[0] ?? 0, node.range?.[1] ?? 1, rule, message);
  }

  diagnose(path: Path, rule: string, severity: Severity, message: string, part: 'key' | 'value' = 'value'): Diagnostic {
    const { key, value } = this.find(path);
    const isBlock = (isMap(value) || isSeq(value)) && !value.flow;
    const isEmpty = value?.range?.[0] === value?.range?.[1];
    const [start = 0, end = 1] = ((part === 'key' || isBlock || isEmpty) && key ? key : value)?.range ?? [];
    return this.at(start, end, rule, severity, message);
  }

  /** An unquoted scalar as it was typed, before YAML took `007` for a number. */
  spelling(path: Path): string | undefined {
    const { value, isExact } = this.find(path);
    return isExact && isScalar(value) && value.type === 'PLAIN' ? value.source : undefined;
  }

  private reportSyntax(): void {
    const { errors, warnings } = this.document;
    for (const [pattern, message] of errors.length > 0 ? PASTED : []) {
      const place = pattern.exec(this.text)?.indices?.[1];
      if (place) this.report(...place, 'yaml-syntax', message);
    }
    const falseIndent = errors.length > 0 ? undefined : FALSE_INDENT.exec(this.text)?.indices?.[1];
    if (falseIndent && this.startsKey(falseIndent[0])) this.report(...falseIndent, 'yaml-syntax', NOT_A_SPACE);
    for (const error of [...errors, ...warnings].slice(0, MAX_SYNTAX_ERRORS))
      this.report(error.pos[0], error.pos[1], 'yaml-syntax', explainYamlError(error));
  }

  private startsKey(offset: number): boolean {
    return this.firstNode((node, role) => role === 'key' && node.range?.[0] === offset) !== undefined;
  }

  /** Unquoted, `{% x %}` is a broken YAML map. Each is reported and blanked, so that the rest can still be checked. */
  private quoteExpressions(): void {
    let mended = this.text;
    for (
      let reparsed = 0;
      this.document.errors.length > 0 && reparsed < MAX_REPARSED_CHARS;
      reparsed += mended.length
    ) {
      const isUnquoted = (node: Node): boolean => isMap(node) && mended.startsWith('{%', node.range?.[0]);
      const start = mended.includes('{%') ? this.firstNode(isUnquoted)?.range?.[0] : undefined;
      const close = start === undefined ? -1 : mended.indexOf('%}', start + 2);
      if (start === undefined || close < 0) return;
      const end = close + 2;
      const written = mended.slice(start, end).replace(/\s+/g, ' ');
      const quoted = written.includes('"') ? `'${written.replaceAll("'", "''")}'` : `"${written}"`;
      this.report(
        start,
        end,
        'unquoted-expression',
        `YAML reads "{" as the start of a map. Quote the expression: ${quoted}`,
      );
      const blank = end - start >= 7 ? `"{%${'0'.padEnd(end - start - 6)}%}"` : '0'.padEnd(end - start);
      mended = mended.slice(0, start) + blank + mended.slice(end);
      this.document = parseYaml(mended);
    }
  }

  private firstNode(matches: (node: Node, role: unknown) => boolean): Node | undefined {
    let found: Node | undefined;
    visit(this.document, {
      Node: (role, node) => {
        found = matches(node, role) ? node : undefined;
        return found && visit.BREAK;
      },
    });
    return found;
  }

  private find(path: Path): { key?: Node; value?: Node; isExact: boolean } {
    let key: Node | undefined;
    let value = this.resolved(this.document.contents);
    for (const part of path) {
      const pair = isMap(value) ? this.pairsOf(value).get(String(part)) : undefined;
      const next = this.resolved(isSeq(value) ? value.items[Number(part)] : pair?.value);
      if (!next && !pair) return { key, value, isExact: false };
      [key, value] = [this.resolved(pair?.key), next];
    }
    return { key, value, isExact: true };
  }

  /** A map's pairs by key, merged ones included. */
  private pairsOf(map: YAMLMap): Map<unknown, Pair> {
    const known = this.pairs.get(map);
    if (known) return known;
    const merged = map.items
      .filter(isMergeKey)
      .map(({ value }) => this.resolved(value))
      .flatMap((node) => (isSeq(node) ? node.items.map((item) => this.resolved(item)) : [node]))
      .flatMap((parent) => (isMap(parent) ? [...this.pairsOf(parent).values()] : []));
    const firstLast = [...map.items, ...merged].reverse();
    const pairs = new Map(firstLast.map((pair) => [isScalar(pair.key) ? pair.key.value : '', pair]));
    this.pairs.set(map, pairs);
    return pairs;
  }

  private resolved(node: unknown): Node | undefined {
    return isAlias(node) ? this.aliases?.get(node) : isNode(node) ? node : undefined;
  }

  private report(start: number, end: number, rule: string, message: string): void {
    this.diagnostics.push(this.at(start, end, rule, 'error', message));
  }

  private at(start: number, end: number, rule: string, severity: Severity, message: string): Diagnostic {
    const { line, col } = this.lines.linePos(start);
    const column = Math.max(1, col);
    const [sourceLine = ''] = this.text.slice(start - column + 1, start + 2000).split('\n', 1);
    return {
      rule,
      severity,
      message: shortened(message),
      file: this.file,
      line: Math.max(1, line),
      column,
      length: end - start,
      sourceLine,
    };
  }
}
