import { expressionIn } from '../contract/data/expression';
import { isObject, type Json } from '../contract/data/json';
import { type Placed, placedNodes, type SyntaxNode } from '../contract/data/syntax-tree';
import { messageOf } from '../contract/errors';
import type { Path } from './text/source';

/** What an expression reads. */
export interface Analysis {
  readonly error?: string;
  /** Variables and functions that the expression does not define itself, without the `$`. */
  readonly variables: Set<string>;
  /** The names after `$steps.`, `$vars.` and `$undoing.`. */
  readonly steps: Set<string>;
  readonly vars: Set<string>;
  readonly undoing: Set<string>;
  /** Which of those three are read as a whole, as in `$keys($steps)`. */
  readonly wholes: Set<string>;
  /** Each variable with the field names that follow it: `$input.a.b` is `['input', 'a', 'b']`. */
  readonly references: string[][];
  /** Present where the expression is one such reference, or one variable, and nothing else. */
  readonly soleReference?: readonly string[];
  /** The references that are added up, compared by size, or used in arithmetic. */
  readonly numbers: string[][];
  /** Field names with nothing to be a field of. */
  readonly bareNames: Set<string>;
}

/** Parts of a node that are evaluated with the node's own value as their context. */
const WITH_CONTEXT = new Set(['stages', 'predicate', 'group', 'terms', 'pattern', 'update', 'delete']);

const ON_NUMBERS = new Set<unknown>(['+', '-', '*', '/', '%', '<', '<=', '>', '>=']);

const analyses = new Map<string, Analysis>();

export function analyse(source: string): Analysis {
  const known = analyses.get(source);
  if (known) return known;
  let found: Analysis = {
    variables: new Set(),
    steps: new Set(),
    vars: new Set(),
    undoing: new Set(),
    wholes: new Set(),
    references: [],
    numbers: [],
    bareNames: new Set(),
  };
  try {
    // Loaded here, so that a saga with no expressions is checked without it.
    const jsonata = require('jsonata') as typeof import('jsonata');
    const defined = new Set<unknown>();
    const tree = jsonata(source).ast() as SyntaxNode;
    for (const placed of placedNodes(tree)) note(placed, found, defined);
    for (const name of defined) found.variables.delete(name as string);
    const references = found.references.filter(([name]) => !defined.has(name));
    found = { ...found, references, soleReference: soleReferenceOf(tree) };
  } catch (error) {
    found = { ...found, error: syntaxProblem(error) };
  }
  analyses.set(source, found);
  return found;
}

/** JSONata's own refusals are plain objects with a code; anything else is its parser giving way. */
function syntaxProblem(error: unknown): string {
  if (error instanceof RangeError) return 'It nests too deeply';
  return (error as { code?: string }).code === undefined ? 'It is incomplete or malformed' : messageOf(error);
}

function hasContext({ parent, field = '', at }: Placed): boolean {
  return parent !== undefined && (WITH_CONTEXT.has(field) || (field === 'steps' && at > 0) || hasContext(parent));
}

function isUsedAsNumber({ parent }: Placed): boolean {
  const { type, value, procedure } = parent?.node ?? {};
  return procedure?.value === 'sum' || ((type === 'binary' || type === 'unary') && ON_NUMBERS.has(value));
}

function note(placed: Placed, found: Analysis, defined: Set<unknown>): void {
  const { node, parent, field, at } = placed;
  const [first, ...rest] = node.steps ?? [];
  if (first?.type === 'variable' && first.value && !first.focus) {
    const end = rest.findIndex(({ type, focus }) => type !== 'name' || focus);
    const reference = [first, ...rest.slice(0, end < 0 ? undefined : end)].map(({ value }) => value as string);
    found.references.push(reference);
    if (isUsedAsNumber(placed)) found.numbers.push(reference);
  }
  if (node.type === 'bind') defined.add(node.lhs?.value);
  if (node.type === 'lambda') for (const parameter of node.arguments ?? []) defined.add(parameter.value);
  for (const bound of [node.focus, node.index, node.type === 'index' && node.value]) defined.add(bound);
  const name = node.value as string;
  if (node.type === 'name' && !hasContext(placed)) found.bareNames.add(name);
  if (node.type !== 'variable') return;
  if (name === '$' || (name === '' && !hasContext(placed))) found.bareNames.add(`$${name}`);
  else if (name) found.variables.add(name);
  if (name !== 'steps' && name !== 'vars' && name !== 'undoing') return;
  const next = field === 'steps' && !('predicate' in node) ? parent?.node.steps?.[at + 1] : undefined;
  if (next?.type === 'name') found[name].add(next.value as string);
  else found.wholes.add(name);
}

/** Any other key of a node is a filter, a grouping or a binding. */
const PLAIN_KEYS = new Set(['type', 'value', 'position', 'steps']);

function soleReferenceOf(tree: SyntaxNode): string[] | undefined {
  const parts = tree.steps ?? [tree];
  const isPlain = [tree, ...parts].every((node) => Object.keys(node).every((key) => PLAIN_KEYS.has(key)));
  const isReference = parts.every(({ type }, at) => type === (at === 0 ? 'variable' : 'name'));
  return isPlain && isReference ? parts.map(({ value }) => value as string) : undefined;
}

export interface FoundText {
  readonly path: Path;
  readonly text: string;
}

export function textsIn(value: Json | undefined, path: Path = []): FoundText[] {
  if (typeof value === 'string') return [{ path, text: value }];
  if (Array.isArray(value)) return value.flatMap((item, index) => textsIn(item, [...path, index]));
  return isObject(value) ? Object.entries(value).flatMap(([key, part]) => textsIn(part, [...path, key])) : [];
}

/** Plain text reads nothing. */
export function analyseText(text: unknown): Analysis {
  return analyse(expressionIn(text) ?? 'null');
}

export function analysesIn(value: Json | undefined): Analysis[] {
  return textsIn(value).flatMap(({ text }) => {
    const source = expressionIn(text);
    return source === undefined ? [] : [analyse(source)];
  });
}
