import { isObject, type Json, type JsonObject, own } from '../../contract/data/json';

// Not a library's sample: those give zeros, equal items, random choices or values that miss the schema, and a simulation
// then passes by the very steps that it should try.

const MAX_DEPTH = 8;
/** Two items show whether a loop keeps them apart, and undoes them in reverse. */
const ITEMS = 2;
const FORMATS: Record<string, string> = {
  'date-time': '2026-01-01T00:00:00Z',
  date: '2026-01-01',
  time: '00:00:00Z',
  duration: 'PT1H',
  email: 'someone@example.com',
  hostname: 'example.com',
  ipv4: '192.0.2.1',
  uri: 'https://example.com/',
  url: 'https://example.com/',
  uuid: '00000000-0000-4000-8000-000000000000',
};

function numberIn(schema: JsonObject, name: string): number | undefined {
  const value = schema[name];
  return typeof value === 'number' ? value : undefined;
}

function sampleNumber(schema: JsonObject): number {
  const [above, below] = [numberIn(schema, 'exclusiveMinimum'), numberIn(schema, 'exclusiveMaximum')];
  const gap = schema.type === 'integer' || above === undefined || below === undefined ? 1 : (below - above) / 2;
  const least = numberIn(schema, 'minimum') ?? (above === undefined ? Number.NEGATIVE_INFINITY : above + gap);
  const most = numberIn(schema, 'maximum') ?? (below === undefined ? Number.POSITIVE_INFINITY : below - gap);
  const unit = numberIn(schema, 'multipleOf');
  const value = Math.min(Math.max(1, least), most);
  return unit ? Math.ceil(value / unit) * unit : value;
}

function resolved(reference: string, root: JsonObject): Json | undefined {
  return reference
    .split('/')
    .slice(1)
    .reduce<Json | undefined>((part, name) => (isObject(part) ? own(part, name) : undefined), root);
}

/** A plain value of a JSON Schema: its own example where it has one. A `pattern` is not solved. */
export function sampleOf(schema: JsonObject, root = schema, name = 'sample', depth = 0): Json {
  const inner = (part: Json | undefined, called = name): Json =>
    isObject(part) && depth < MAX_DEPTH ? sampleOf(part, root, called, depth + 1) : null;
  const listed = [schema.examples, schema.enum].find((list) => Array.isArray(list) && list.length > 0);
  if (schema.const !== undefined) return schema.const;
  if (Array.isArray(listed)) return listed[0] ?? null;
  if (schema.default !== undefined) return schema.default;
  if (typeof schema.$ref === 'string') return inner(resolved(schema.$ref, root));
  const options = schema.oneOf ?? schema.anyOf;
  if (Array.isArray(options) && !schema.properties) return inner(options[0]);
  if (Array.isArray(schema.allOf)) {
    const parts = [{ ...schema, allOf: null }, ...schema.allOf].map((part) => inner(part));
    return parts.every(isObject) ? Object.assign({}, ...parts) : (parts.at(-1) ?? null);
  }

  const type = [schema.type ?? (schema.items ? 'array' : 'object')].flat().find((each) => each !== 'null');
  if (type === 'boolean') return true;
  if (type === 'number' || type === 'integer') return sampleNumber(schema);
  if (type === 'string') {
    const text = own(FORMATS, String(schema.format)) ?? name;
    return text.padEnd(numberIn(schema, 'minLength') ?? 0, 'x').slice(0, numberIn(schema, 'maxLength'));
  }
  if (type === 'array') {
    if (Array.isArray(schema.prefixItems)) return schema.prefixItems.map((part) => inner(part));
    const length = Math.min(Math.max(ITEMS, numberIn(schema, 'minItems') ?? 0), numberIn(schema, 'maxItems') ?? 1000);
    return Array.from({ length }, (_, index) => inner(schema.items ?? {}, `${name}-${'abcdefgh'[index % 8]}`));
  }
  if (type !== 'object') return null;
  const required = Array.isArray(schema.required) ? schema.required.map(String) : [];
  return Object.fromEntries([
    ...required.map((field) => [field, field]),
    ...Object.entries(isObject(schema.properties) ? schema.properties : {}).map(([field, part]) => [
      field,
      inner(part, field),
    ]),
  ]);
}
