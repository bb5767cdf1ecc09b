import { type OutputUnit, type Schema, Validator } from '@cfworker/json-schema';
import type { Json, JsonObject } from '../../contract/data/json';
import { Allowance, Runaway } from './allowance';

/** The keywords whose cost is not bounded by the sizes of the schema and the value. */
const MAY_RUN_AWAY = /"(pattern|patternProperties|format|uniqueItems|\$ref|\$recursiveRef)":/;

type Validate = (value: Json) => OutputUnit[];

const validators = new WeakMap<JsonObject, Validate>();

function validatorOf(schema: JsonObject): Validate {
  // The validator writes into the schema that it is given.
  const validator = new Validator(structuredClone(schema) as Schema, '2020-12', false);
  const validate: Validate = (value) => validator.validate(value).errors;
  if (!MAY_RUN_AWAY.test(JSON.stringify(schema))) return validate;
  return (value) => {
    try {
      return new Allowance([schema, value]).interrupting(() => validate(value));
    } catch (error) {
      if (!(error instanceof Runaway || error instanceof RangeError)) throw error;
      const advice = 'Look for a "pattern" that backtracks, such as (a+)+, or a "$ref" that leads back to itself.';
      const problem = `It cannot be checked against its schema. ${error.message.replace(/\.?$/, '.')} ${advice}`;
      return [{ keyword: 'limit', keywordLocation: '#', instanceLocation: '#', error: problem }];
    }
  };
}

/** Errors that only say that a part has errors of its own. */
const SUMMARIES = new Set(['properties', 'items', 'prefixItems', '$ref', 'allOf', 'false']);

/** Where a value misses a JSON Schema, one line a problem. */
export function schemaProblems(schema: JsonObject | undefined, value: Json): string[] {
  if (!schema) return [];
  const validate = validators.get(schema) ?? validatorOf(schema);
  validators.set(schema, validate);
  const errors = validate(value);
  const specific = errors.filter((error) => !SUMMARIES.has(error.keyword));
  return (specific.length > 0 ? specific : errors).map(
    ({ instanceLocation, error }) => `${instanceLocation.slice(1) || '/'}: ${error}`,
  );
}
