import traverse, { type SchemaObject } from 'json-schema-traverse';
import { sample } from 'openapi-sampler';
import { isObject, type Json, type JsonObject } from '../../contract/data/json';
import { schemaProblems } from '../../runtime/core/schemas';

const MAX_DEPTH = 8;
/** Two items show whether a loop keeps them apart, and undoes them in reverse. */
const ITEMS = 2;

/** A text says which field it is, and a number is not 0, which a saga would take for "nothing to do". */
function plainValues({ type, format, minimum = 1, multipleOf = 1 }: SchemaObject, name: string): Json[] {
  if (type === 'string') return format === undefined ? [name] : [];
  return type === 'number' || type === 'integer' ? [1, Math.ceil(minimum / multipleOf) * multipleOf] : [];
}

function letterOf(index: number): string {
  return (10 + index).toString(36);
}

/** Changes one part of a schema so that its sample makes a simulation do something. */
function prefer(part: SchemaObject, name: string): void {
  if (Array.isArray(part.type)) part.type = part.type.find((type) => type !== 'null') ?? 'null';
  if (part.type === 'array' || part.items) {
    const length = Math.min(Math.max(ITEMS, part.minItems ?? 0), part.maxItems ?? 1000);
    part.prefixItems ??= Array.from({ length }, () => structuredClone(isObject(part.items) ? part.items : {}));
  }
  const isComposed = part.$ref || part.allOf || part.anyOf || part.oneOf;
  const plain = isComposed ? undefined : plainValues(part, name).find((each) => !schemaProblems(part, each).length);
  if (plain !== undefined) part.default ??= plain;
  if (Array.isArray(part.required))
    part.properties = {
      ...Object.fromEntries(part.required.map((field) => [field, { default: field }])),
      ...part.properties,
    };
  if (part.properties) part.type ??= 'object';
  delete part.additionalProperties;
}

/** A plain value of a JSON Schema: its own example where it has one. A `pattern` is not solved. */
export function sampleOf(schema: JsonObject): Json {
  const preferred: SchemaObject = JSON.parse(JSON.stringify(schema));
  const parts = new Map<string, SchemaObject>();
  const names = new Map<SchemaObject | undefined, string>();
  traverse(preferred, (part, pointer, _root, _parentPointer, keyword, parent, key) => {
    const outer = names.get(parent) ?? 'sample';
    const name =
      keyword === 'properties' ? String(key) : keyword === 'prefixItems' ? `${outer}-${letterOf(Number(key))}` : outer;
    names.set(part, name);
    parts.set(`#${pointer}`, part);
    prefer(part, name);
  });
  // The sampler throws at a reference that is not a pointer into the schema.
  for (const part of parts.values()) if (!parts.has(part.$ref)) delete part.$ref;
  const value = sample(preferred, { quiet: true, maxSampleDepth: MAX_DEPTH }, preferred);
  return (value ?? (preferred.type === 'null' ? null : {})) as Json;
}
