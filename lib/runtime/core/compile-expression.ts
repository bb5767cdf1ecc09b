import type { Expression } from 'jsonata';
import { STEP_FUNCTIONS_BINDINGS } from '../../contract/data/expression';
import { nodesIn, type SyntaxNode } from '../../contract/data/syntax-tree';
import { bounded, boundedMatcher, withExactIntegers } from './bounded-functions';
import { Evaluation, type Frame } from './evaluation';
import { parseOutsideJson } from './outside-json';

export type Compiled = (bindings: Record<string, unknown>) => Promise<unknown>;

const ADDED: Readonly<Record<string, unknown>> = {
  ...STEP_FUNCTIONS_BINDINGS,
  parse: (text?: string): unknown => (text === undefined ? undefined : parseOutsideJson(text)),
};

/** JSONata binds these anew for each expression. */
const OF_THE_MOMENT = ['now', 'millis'];

// Evaluations take turns, so that the time and memory that one uses are never put down to another.
let turn: Promise<unknown> = Promise.resolve();
let latest: Evaluation;

/** A function that is partly applied is called outside any scope. */
function evaluationAt(frame?: Frame): Evaluation {
  return (frame?.lookup('saga evaluation') as Evaluation | undefined) ?? latest;
}

const AFTER_NODE = Symbol.for('jsonata.__evaluate_exit');

function afterNode(node: SyntaxNode, _input: unknown, frame: Frame, result: unknown): void {
  evaluationAt(frame).leave(node, result);
}

/** No expression can write a name with a space, so none can take these over. */
function callOf(name: string, argument: SyntaxNode | undefined): SyntaxNode {
  return {
    type: 'function',
    procedure: { type: 'variable', value: `saga ${name}` },
    arguments: [argument],
  } as SyntaxNode;
}

/** Paths, literals and comparisons go through their data once, and need no watching. */
function isPlain(node: SyntaxNode): boolean {
  const { type, value, steps = [] } = node;
  if ('group' in node || 'tuple' in node) return false;
  if (type === 'path') return steps.slice(1).every((step) => step.type === 'name');
  if (type === 'binary') return !['..', '&'].includes(value as string);
  return [undefined, 'variable', 'name', 'string', 'number', 'value', 'condition'].includes(type);
}

async function parsed(source: string): Promise<Expression> {
  // Loaded on first use, so that a guard with no expressions starts without it.
  return (await import('jsonata')).default(source);
}

/** A built-in function, as JSONata holds it. */
async function functionNamed(name: string): Promise<{ implementation: () => unknown } | undefined> {
  if (Object.hasOwn(ADDED, name)) return { _jsonata_function: true, implementation: ADDED[name] } as never;
  if (!/^\w+$/.test(name) || OF_THE_MOMENT.includes(name)) return undefined;
  const found = await (await parsed(`$${name}`)).evaluate(undefined);
  return found?.implementation && found;
}

/** An expression that keeps to the limits of time and memory, and to every digit of an id. */
export async function compileExpression(source: string): Promise<Compiled> {
  const expression = await parsed(source);
  const nodes = nodesIn(expression.ast());
  if (nodes.every(isPlain)) return (bindings) => expression.evaluate(undefined, bindings);

  const pathsByStep = new Map(nodes.flatMap((path) => path.steps?.slice(1).map((step) => [step, path] as const) ?? []));
  for (const name of new Set(nodes.flatMap(({ type, value }) => (type === 'variable' ? [value as string] : [])))) {
    const found = await functionNamed(name);
    if (found) expression.assign(name, { ...found, implementation: bounded(name, found.implementation, evaluationAt) });
  }
  expression.assign(AFTER_NODE as never, afterNode);
  expression.assign('saga matcher', (pattern: RegExp) => boundedMatcher(latest, pattern));
  expression.assign('saga exact', withExactIntegers);
  for (const node of nodes) {
    if (node.type === 'regex')
      Object.assign(node, { type: 'block', expressions: [callOf('matcher', { type: 'value', value: node.value })] });
    if (node.type !== 'binary' || node.value !== '&') continue;
    for (const side of ['lhs', 'rhs'] as const)
      if (node[side]?.type !== 'string' && node[side]?.value !== '&') node[side] = callOf('exact', node[side]);
  }

  return (bindings) => {
    const result = turn.then(() => {
      const evaluation = new Evaluation(source, bindings, pathsByStep);
      latest = evaluation;
      return expression
        .evaluate(undefined, { ...bindings, 'saga evaluation': evaluation })
        .finally(() => evaluation.end());
    });
    turn = result.catch(() => {});
    return result;
  };
}
