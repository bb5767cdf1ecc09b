import { expressionIn } from '../../contract/data/expression';
import { isObject, type Json, toJson } from '../../contract/data/json';
import { Errors, messageOf, SagaError } from '../../contract/errors';
import { type Compiled, compileExpression } from './compile-expression';

export type Bindings = Record<string, unknown>;

const compiled = new Map<string, Compiled>();

async function evaluateSource(source: string, bindings: Bindings): Promise<Json | undefined> {
  try {
    const expression = compiled.get(source) ?? (await compileExpression(source));
    compiled.set(source, expression);
    const result = await expression(bindings);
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
