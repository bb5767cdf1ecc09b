import {
  type Alias,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { expressionIn } from '../../contract/data/expression';
import { isObject, type Json, type JsonObject } from '../../contract/data/json';
import { MAX_DEPTH } from '../../contract/limits';
import { MAX_TEXT_CHARS, MAX_VALUES } from '../limits';

export interface NodeProblem {
  readonly node: Node;
  readonly rule: 'yaml-syntax' | 'too-large';
  readonly message: string;
}

class Unreadable extends Error {
  constructor(readonly problem: NodeProblem) {
    super(problem.message);
  }
}

export function isMergeKey({ key }: Pair): boolean {
  return isScalar(key) && key.type === 'PLAIN' && key.source === '<<';
}

/** A `|` or `>` block ends in a newline, which is no part of an expression that fills it. */
function scalarValue({ type, value }: Scalar): Json {
  const isBlock = type === 'BLOCK_LITERAL' || type === 'BLOCK_FOLDED';
  const text = isBlock && typeof value === 'string' ? value.replace(/\n+$/, '') : undefined;
  return (expressionIn(text) === undefined ? value : text) as Json;
}

/**
 * A YAML tree as JSON in which no two places share an object. The library's own conversion gives no place for what it
 * refuses, and takes quadratic time over keys and aliases.
 */
export class YamlValue {
  /** Absent if a problem leaves nothing to read. */
  readonly value: Json | undefined;
  readonly problems = new Map<Node, NodeProblem>();
  readonly aliases = new Map<Alias, Node>();
  private readonly anchors = new Map<string, Node>();
  /** The outermost alias that is being written out. */
  private expanding: Alias | undefined;
  private values = 0;
  private chars = 0;

  constructor(root: unknown) {
    try {
      this.value = this.read(root, 0);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      this.problems.set(error.problem.node, error.problem);
    }
  }

  private read(node: unknown, depth: number): Json {
    if (!isNode(node)) return null;
    this.count(node, depth);
    if (isAlias(node)) return this.expand(node, depth);
    if (node.anchor && !this.expanding) this.anchors.set(node.anchor, node);
    if (isSeq(node)) return node.items.map((item) => this.read(item, depth + 1));
    return isMap(node) ? this.readMap(node, depth) : scalarValue(node);
  }

  private count(node: Node, depth: number): void {
    this.chars += isScalar(node) && typeof node.value === 'string' ? node.value.length : 0;
    const isTooLarge = ++this.values > MAX_VALUES || this.chars > MAX_TEXT_CHARS;
    if (!isTooLarge && depth <= MAX_DEPTH) return;
    const message = isTooLarge
      ? `${this.expanding ? 'With its aliases written out, the' : 'The'} file passes the limit of ${MAX_VALUES} keys and values or ${MAX_TEXT_CHARS} characters. Pass large data by reference.`
      : `This nests more than ${MAX_DEPTH} levels deep${this.expanding ? ', or contains itself' : ''}. Flatten it.`;
    throw new Unreadable({ node: this.expanding ?? node, rule: 'too-large', message });
  }

  private expand(alias: Alias, depth: number): Json {
    const target = this.aliases.get(alias) ?? this.anchors.get(alias.source);
    if (!target) {
      const message = `There is no anchor "&${alias.source}" above this alias. Add it, or quote text that starts with "*".`;
      throw new Unreadable({ node: alias, rule: 'yaml-syntax', message });
    }
    this.aliases.set(alias, target);
    const outer = this.expanding;
    this.expanding ??= alias;
    const value = this.read(target, depth);
    this.expanding = outer;
    return value;
  }

  private readMap(map: YAMLMap, depth: number): JsonObject {
    const entries = new Map<string, Json>();
    const written = new Set<string>();
    for (const pair of map.items) {
      const key = isNode(pair.key) ? pair.key : map;
      const name = String(this.read(pair.key, depth) ?? '');
      const value = this.read(pair.value, depth + 1);
      if (isMergeKey(pair)) this.merge(key, value, entries);
      else if (name === '__proto__')
        this.refuse(key, 'JavaScript gives "__proto__" a meaning of its own. Rename the key.');
      else if (written.has(name)) this.refuse(key, `The key "${name}" is there twice. Keep one.`);
      else if (map.flow && pair.value === null)
        this.refuse(
          key,
          `"${name}" has no value. Inside { }, put a space after each ":", and quote text that holds ",".`,
        );
      else entries.set(name, value);
      written.add(name);
    }
    return Object.fromEntries(entries);
  }

  /** A map's own keys win over merged ones, and an earlier merge over a later. */
  private merge(key: Node, merged: Json, entries: Map<string, Json>): void {
    for (const parent of Array.isArray(merged) ? merged : [merged]) {
      if (!isObject(parent)) this.refuse(key, '"<<" merges maps. Give it an alias of a map, or a list of them.');
      else for (const [name, value] of Object.entries(parent)) if (!entries.has(name)) entries.set(name, value);
    }
  }

  private refuse(node: Node, message: string): void {
    this.problems.set(node, { node, rule: 'yaml-syntax', message });
  }
}
