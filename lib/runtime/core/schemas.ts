import { type Schema, Validator } from '@cfworker/json-schema';
import type { Json, JsonObject } from '../../contract/data/json';

const validators = new WeakMap<JsonObject, Validator>();

/** Errors that only say that a part has errors of its own. */
const SUMMARIES = new Set(['properties', 'items', 'prefixItems', '$ref', 'allOf', 'false']);

/** Where a value misses a JSON Schema, one line a problem. */
export function schemaProblems(schema: JsonObject | undefined, value: Json): string[] {
  if (!schema) return [];
  // The validator writes into the schema that it is given.
  const validator = validators.get(schema) ?? new Validator(structuredClone(schema) as Schema, '2020-12', false);
  validators.set(schema, validator);
  const { errors } = validator.validate(value);
  const specific = errors.filter((error) => !SUMMARIES.has(error.keyword));
  return (specific.length > 0 ? specific : errors).map(
    ({ instanceLocation, error }) => `${instanceLocation.slice(1) || '/'}: ${error}`,
  );
}
