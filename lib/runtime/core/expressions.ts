import type { Expression } from 'jsonata';
import { expressionIn, STEP_FUNCTIONS_BINDINGS } from '../../contract/data/expression';
import { isObject, type Json, toJson } from '../../contract/data/json';
import { Errors, messageOf, SagaError } from '../../contract/errors';

export type Bindings = Record<string, unknown>;

const compiled = new Map<string, Expression>();

async function compile(source: string): Promise<Expression> {
  // Loaded on first use, so that a guard with no expressions starts without it.
  const expression = (await import('jsonata')).default(source);
  for (const [name, value] of Object.entries(STEP_FUNCTIONS_BINDINGS)) expression.assign(name, value);
  compiled.set(source, expression);
  return expression;
}

async function evaluateSource(source: string, bindings: Bindings): Promise<Json | undefined> {
  try {
    const result = await (compiled.get(source) ?? (await compile(source))).evaluate(undefined, bindings);
    return result === undefined ? undefined : toJson(result);
  } catch (error) {
    throw new SagaError(Errors.expressionFailed, `{%${source}%} failed: ${messageOf(error)}`);
  }
}

/** Replaces each expression in a value by its result, which is never evaluated again. A missing result is left out. */
export async function evaluate(value: Json, bindings: Bindings): Promise<Json | undefined> {
  const source = expressionIn(value);
  if (source !== undefined) return evaluateSource(source, bindings);
  if (!Array.isArray(value) && !isObject(value)) return value;
  const entries: [string, Json][] = [];
  for (const [key, part] of Object.entries(value)) {
    const result = await evaluate(part, bindings);
    if (result !== undefined) entries.push([key, result]);
  }
  return Array.isArray(value) ? entries.map(([, result]) => result) : Object.fromEntries(entries);
}
