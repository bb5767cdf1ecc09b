import jsonata, { type Expression } from 'jsonata';
import { expressionIn, STEP_FUNCTIONS_BINDINGS } from '../../contract/data/expression';
import { fitsIn, isObject, type Json, type JsonObject, toJson } from '../../contract/data/json';
import { messageOf } from '../../contract/errors';
import type { Context } from './context';
import { shortcutFor } from './shortcuts';
import { StatesError } from './states';

const MAX_PAYLOAD_BYTES = 256 * 1024;

/** A field of a state, ready to evaluate. It gives a promise only where JSONata has to run. */
type Evaluator = (context: Context) => Json | Promise<Json>;

const byText = new Map<string, Evaluator>();
const byObject = new WeakMap<object, Evaluator>();

export function evaluationError(cause: string): StatesError {
  return new StatesError('States.QueryEvaluationError', cause);
}

function expressionEvaluator(source: string): Evaluator {
  let expression: Expression | undefined;
  async function inFull(context: Context): Promise<Json> {
    let result: unknown;
    try {
      if (!expression) {
        expression = jsonata(source);
        for (const [name, value] of Object.entries(STEP_FUNCTIONS_BINDINGS)) expression.assign(name, value);
      }
      result = await expression.evaluate(undefined, context.bindings());
    } catch (error) {
      throw evaluationError(`The JSONata expression '${source.trim()}' threw an error: ${messageOf(error)}`);
    }
    const isFunction =
      typeof result === 'function' || (isObject(result) && (result._jsonata_lambda || result._jsonata_function));
    if (result === undefined || isFunction)
      throw evaluationError(`The JSONata expression '${source.trim()}' returned nothing that is JSON.`);
    return toJson(result);
  }
  const shortcut = shortcutFor(source);
  return (context) => {
    const value = shortcut?.(context);
    return value === undefined ? inFull(context) : value;
  };
}

function containerEvaluator(value: Json[] | JsonObject): Evaluator {
  const keys = Object.keys(value);
  const parts = Object.values(value).map(evaluatorOf);
  function assemble(results: Json[]): Json {
    if (Array.isArray(value)) return results;
    const filled = { ...value };
    for (let at = 0; at < keys.length; at++) filled[keys[at] as string] = results[at] as Json;
    return filled;
  }
  return (context) => {
    const results = parts.map((part) => part(context));
    const isPending = results.some((result) => result instanceof Promise);
    return isPending ? Promise.all(results).then(assemble) : assemble(results as Json[]);
  };
}

function evaluatorOf(value: Json): Evaluator {
  if (typeof value === 'object' && value !== null) {
    if (!byObject.has(value)) byObject.set(value, containerEvaluator(value));
    return byObject.get(value) as Evaluator;
  }
  const known = typeof value === 'string' ? byText.get(value) : undefined;
  const source = known ? undefined : expressionIn(value);
  if (source === undefined) return known ?? (() => value);
  const evaluator = expressionEvaluator(source);
  byText.set(value as string, evaluator);
  return evaluator;
}

/** Evaluates a field of a state. Unlike a saga's `with`, an expression without a result fails the state. */
export function evaluate(value: Json, context: Context): Json | Promise<Json> {
  return evaluatorOf(value)(context);
}

export function limited(value: Json): Json {
  if (fitsIn(MAX_PAYLOAD_BYTES, value)) return value;
  throw new StatesError('States.DataLimitExceeded', `A payload is larger than ${MAX_PAYLOAD_BYTES} bytes.`);
}

export async function evaluateCount(name: string, value: Json, context: Context): Promise<number> {
  const result = await evaluate(value, context);
  if (typeof result === 'number' && Number.isInteger(result) && result >= 0) return result;
  throw evaluationError(`${name} must be a whole number, and is ${JSON.stringify(result)}.`);
}

export async function evaluateTimestamp(value: Json, context: Context): Promise<number> {
  const result = await evaluate(value, context);
  const isWellFormed =
    typeof result === 'string' && /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/.test(result);
  const atMs = isWellFormed ? Date.parse(result) : Number.NaN;
  if (Number.isNaN(atMs))
    throw evaluationError(`Timestamp must be an RFC 3339 time, and is ${JSON.stringify(result)}.`);
  return atMs;
}
