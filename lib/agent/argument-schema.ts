import { canonicalJson, isObject, type Json, type JsonObject } from '../contract/data/json';
import { actionOf } from '../contract/manifest/lookup';
import type { ActionStep, Manifest } from '../contract/manifest/manifest';
import { partsOf } from '../model/schema-parts';

const ARGUMENT = /\$args\.(?:`([^`]+)`|([\p{L}\p{N}_]+))/gu;

/** An object's schema with nothing combined at its top. It allows all that the schema as written does, and maybe more. */
interface Fields {
  readonly properties: ReadonlyMap<string, Json>;
  readonly required: readonly string[];
  /** For each union, the fields that each of its branches requires. */
  readonly choices: readonly (readonly string[])[][];
}

function merged(parts: readonly Fields[], word: 'allOf' | 'anyOf'): Fields['properties'] {
  const names = new Set(parts.flatMap(({ properties }) => [...properties.keys()]));
  return new Map(
    [...names].map((name) => {
      const stated = parts.flatMap(({ properties }) => properties.get(name) ?? []);
      const distinct = [...new Map(stated.map((schema) => [canonicalJson(schema), schema])).values()];
      return [name, distinct.length > 1 ? { [word]: distinct } : (distinct[0] as Json)];
    }),
  );
}

function oneOfFields(branches: readonly Fields[], beside: readonly Fields[]): Fields {
  const lists = branches.map(({ required }) => required);
  // What one branch says of a field that is stated beside the union does not bind the other branches.
  const holds = ([name]: [string, Json]): boolean =>
    branches.every(({ properties }) => properties.has(name)) || !beside.some(({ properties }) => properties.has(name));
  return {
    properties: new Map([...merged(branches, 'anyOf')].filter(holds)),
    required: lists[0]?.filter((name) => lists.every((list) => list.includes(name))) ?? [],
    choices: [lists],
  };
}

function fieldsOf(schema: JsonObject, root: JsonObject, around: readonly JsonObject[] = []): Fields {
  const { all, unions } = around.includes(schema) ? { all: [], unions: [] } : partsOf(schema, root);
  const inner = (part: JsonObject): Fields => fieldsOf(part, root, [...around, schema]);
  const own: Fields = {
    properties: new Map(Object.entries(isObject(schema.properties) ? schema.properties : {})),
    required: Array.isArray(schema.required) ? schema.required.map(String) : [],
    choices: [],
  };
  const binding = [own, ...all.map(inner)];
  const parts = [...binding, ...unions.map((branches) => oneOfFields(branches.map(inner), binding))];
  return {
    properties: merged(parts, 'allOf'),
    required: [...new Set(parts.flatMap(({ required }) => required))],
    choices: parts.flatMap(({ choices }) => choices),
  };
}

/**
 * What a model is offered of an action's schema. Bedrock refuses a union at the top, so that is flattened and put into
 * words. Fields that `with` fixes are left out, unless it makes them from the model's own.
 */
export function argumentSchema(manifest: Manifest, { call }: ActionStep): JsonObject {
  const written = actionOf(manifest, call.action).input ?? {};
  const { allOf: _all, anyOf: _any, oneOf: _one, $ref: _ref, ...plain } = written;
  const fixed = isObject(call.with?.value) ? call.with.value : {};
  const read = [...JSON.stringify(fixed).matchAll(ARGUMENT)].map(([, quoted, plain]) => quoted ?? plain);
  const isOpen = (name: string): boolean => !Object.hasOwn(fixed, name) || read.includes(name);
  const { properties, required, choices } = fieldsOf(written, written);
  const rules = choices.flatMap((lists) => {
    const ways = new Set(
      lists.map((list) => list.filter((name) => isOpen(name) && !required.includes(name)).join(' and ')),
    );
    return ways.has('') ? [] : `Give ${[...ways].join(', or ')}.`;
  });
  return {
    ...plain,
    type: 'object',
    ...(rules.length > 0 && { description: [plain.description ?? [], rules].flat().join(' ') }),
    ...(properties.size > 0 && { properties: Object.fromEntries([...properties].filter(([name]) => isOpen(name))) }),
    ...(required.length > 0 && { required: required.filter(isOpen) }),
  };
}
