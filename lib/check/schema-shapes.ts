import { isObject, type Json, type JsonObject, own } from '../contract/data/json';

// What a JSON Schema says on its face. One that is composed of others says nothing here, so nothing is wrongly reported.

const COMPOSED = ['$ref', 'allOf', 'anyOf', 'oneOf', 'if', 'patternProperties', 'dependentSchemas'];

export function plainSchema(schema: Json | undefined): JsonObject | undefined {
  return isObject(schema) && !COMPOSED.some((keyword) => keyword in schema) ? schema : undefined;
}

export function requiredOf({ required }: JsonObject): string[] {
  return Array.isArray(required) ? required.map(String) : [];
}

/** The fields of an object, unless the schema lists none or says that there are others. */
function fieldNamesOf(schema: JsonObject): string[] | undefined {
  const { properties, additionalProperties = false } = schema;
  if (!isObject(properties) || additionalProperties !== false) return undefined;
  return [...new Set([...Object.keys(properties), ...requiredOf(schema)])];
}

export function fieldSchema({ properties }: JsonObject, name: string): JsonObject | undefined {
  return plainSchema(isObject(properties) ? own(properties, name) : undefined);
}

export function typeOf(value: Json): string {
  if (typeof value === 'number') return Number.isInteger(value) ? 'integer' : 'number';
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

export function typesOf({ type }: JsonObject): string[] {
  return [type ?? []].flat().map(String);
}

export interface Lookup {
  readonly schema?: JsonObject;
  /** The first name that its object does not have, and those that it has. */
  readonly missing?: { readonly name: string; readonly fields: readonly string[] };
}

/** Follows a path of names. JSONata reads a name of a list from each item, and so gives a value of no one type. */
export function lookUp(root: JsonObject | undefined, names: readonly string[]): Lookup {
  let [schema, isListed] = [plainSchema(root), false];
  for (const name of names) {
    for (; schema?.items !== undefined; isListed = true) schema = plainSchema(schema.items);
    if (!schema) return {};
    const fields = fieldNamesOf(schema);
    if (fields && !fields.includes(name)) return { missing: { name, fields } };
    schema = fieldSchema(schema, name);
  }
  return isListed ? {} : { schema };
}
