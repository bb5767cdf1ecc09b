import jsonata from 'jsonata';
import { expressionIn } from '../../contract/data/expression';
import { isObject, type Json, type JsonObject, own } from '../../contract/data/json';
import type { SyntaxNode } from '../../contract/data/syntax-tree';
import type { Target } from '../../contract/manifest/manifest';

function varAt([root, ...names]: readonly SyntaxNode[], vars: JsonObject): Json | undefined {
  if (root?.type !== 'variable' || root.value !== 'vars') return undefined;
  return names.reduce<Json | undefined>((value, { type, value: name, stages }) => {
    return type === 'name' && !stages && isObject(value) ? own(value, name as string) : undefined;
  }, vars);
}

function valueAt(node: SyntaxNode, vars: JsonObject): Json | undefined {
  const { type, value, steps, lhs, rhs, expressions, predicate } = node;
  if (predicate) return undefined;
  if (type === 'string') return value as string;
  if (type === 'path' && steps) return varAt(steps, vars);
  if (type === 'block' && expressions?.length === 1) return valueAt(expressions[0] as SyntaxNode, vars);
  if (type !== 'binary' || value !== '&' || !lhs || !rhs) return undefined;
  const sides = [valueAt(lhs, vars), valueAt(rhs, vars)];
  return sides.every((side) => typeof side === 'string' || typeof side === 'number') ? sides.join('') : undefined;
}

/** The settings from which a target's permissions are made. */
export function namingSettings(target: Target): readonly string[] {
  switch (target.kind) {
    case 'handler':
      return [];
    case 'lambda':
      return [target.function];
    case 'queue':
      return [target.queue];
    case 'stateMachine':
      return [target.machine];
    case 'aws':
      return target.resources;
    case 'http':
    case 'mcp':
      return target.secret === undefined ? [] : [target.secret];
  }
}

/**
 * The names that a target's setting gives at synth. A var may hold a CDK token, which survives being joined to text
 * and nothing else, so that is all that such an expression may do.
 */
export function namesAtSynth(written: string, vars: JsonObject): string[] {
  const source = expressionIn(written);
  if (source === undefined) return [written];
  const names = [valueAt(jsonata(source).ast() as SyntaxNode, vars)].flat();
  if (names.every((name) => typeof name === 'string' && name !== '')) return names as string[];
  throw new Error(
    `${written} gives no name at synth, when IAM needs it. Use only text, vars that hold text, and "&" to join them.`,
  );
}
