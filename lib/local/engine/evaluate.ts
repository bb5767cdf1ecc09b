import jsonata, { type Expression } from 'jsonata';
import { messageOf } from '../../contract/errors';
import { expressionIn, STEP_FUNCTIONS_BINDINGS } from '../../contract/expression';
import { isObject, type Json, own, toJson } from '../../contract/json';
import { StatesError } from './states';

export type Bindings = Record<string, unknown>;

const compiled = new Map<string, Expression>();
const plainPaths = new Map<string, string[] | undefined>();

export function evaluationError(cause: string): StatesError {
  return new StatesError('States.QueryEvaluationError', cause);
}

/** Most expressions only pick a field. Where each step of the way is an object, JSONata would do just this. */
function pick(source: string, bindings: Bindings): Json | undefined {
  if (!plainPaths.has(source))
    plainPaths.set(source, /^\s*\$([A-Za-z]\w*(?:\.[A-Za-z]\w*)*)\s*$/.exec(source)?.[1]?.split('.'));
  return plainPaths
    .get(source)
    ?.reduce<Json | undefined>((part, name) => (isObject(part) ? own(part, name) : undefined), bindings as Json);
}

async function evaluateSource(source: string, bindings: Bindings): Promise<Json> {
  let result: unknown;
  try {
    const expression = compiled.get(source) ?? jsonata(source);
    compiled.set(source, expression);
    result = await expression.evaluate(undefined, { ...STEP_FUNCTIONS_BINDINGS, ...bindings });
  } catch (error) {
    throw evaluationError(`The JSONata expression '${source.trim()}' threw an error: ${messageOf(error)}`);
  }
  const isFunction =
    typeof result === 'function' || (isObject(result) && (result._jsonata_lambda || result._jsonata_function));
  if (result === undefined || isFunction)
    throw evaluationError(`The JSONata expression '${source.trim()}' returned nothing that is JSON.`);
  return toJson(result);
}

/** Evaluates a field of a state. Unlike a saga's `with`, an expression without a result fails the state. */
export async function evaluate(value: Json, bindings: Bindings): Promise<Json> {
  const source = expressionIn(value);
  if (source !== undefined) {
    const picked = pick(source, bindings);
    return picked === undefined ? evaluateSource(source, bindings) : picked;
  }
  if (!Array.isArray(value) && !isObject(value)) return value;
  const entries: [string, Json][] = [];
  for (const [key, part] of Object.entries(value)) entries.push([key, await evaluate(part, bindings)]);
  return Array.isArray(value) ? entries.map(([, result]) => result) : Object.fromEntries(entries);
}

export async function evaluateCount(
  name: string,
  value: Json | undefined,
  bindings: Bindings,
): Promise<number | undefined> {
  if (value === undefined) return undefined;
  const result = await evaluate(value, bindings);
  if (typeof result === 'number' && Number.isInteger(result) && result >= 0) return result;
  throw evaluationError(`${name} must be a whole number, and is ${JSON.stringify(result)}.`);
}

export async function evaluateTimestamp(value: Json, bindings: Bindings): Promise<number> {
  const result = await evaluate(value, bindings);
  const isWellFormed =
    typeof result === 'string' && /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/.test(result);
  const atMs = isWellFormed ? Date.parse(result) : Number.NaN;
  if (Number.isNaN(atMs))
    throw evaluationError(`Timestamp must be an RFC 3339 time, and is ${JSON.stringify(result)}.`);
  return atMs;
}
