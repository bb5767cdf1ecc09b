import jsonata from 'jsonata';
import { expressionIn } from '../contract/data/expression';
import type { Json } from '../contract/data/json';
import { nodesIn, type SyntaxNode } from '../contract/data/syntax-tree';

const FIELD_FUNCTIONS: readonly unknown[] = ['lookup', 'keys', 'spread'];

function expressionTakesField(source: string, variable: string): boolean {
  const nodes = nodesIn(jsonata(source).ast());
  const names = new Set<unknown>([variable]);
  const isIt = (node?: SyntaxNode): boolean =>
    node?.type === 'block' ? isIt(node.expressions?.at(-1)) : node?.type === 'variable' && names.has(node.value);
  for (const { type, lhs, rhs } of nodes) if (type === 'bind' && isIt(rhs)) names.add(lhs?.value);
  return nodes.some((node) => {
    // Bytes that are not UTF-8 do have the field `$base64`.
    if (node.type === 'path') return isIt(node.steps?.[0]) && node.steps?.[1]?.value !== '$base64';
    if (FIELD_FUNCTIONS.includes(node.procedure?.value)) return isIt(node.arguments?.[0]);
    return isIt(node) && (node.predicate ?? node.group) !== undefined;
  });
}

/** Whether an expression in the value looks inside a variable. Inside a text, JSONata finds nothing and does not fail. */
export function takesFieldOf(variable: string, value: Json | undefined): boolean {
  const source = expressionIn(value);
  if (source !== undefined) return expressionTakesField(source, variable);
  return typeof value === 'object' && Object.values(value ?? {}).some((part) => takesFieldOf(variable, part));
}
