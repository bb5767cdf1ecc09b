export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const QUICK_DEPTH = 16;

/** The quick way for data that is JSON already; nothing if any part of it would need converting. */
function copyOfPlain(value: unknown, depth: number): Json | undefined {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value + 0 : undefined;
  if (typeof value !== 'object' || depth > QUICK_DEPTH || 'toJSON' in value) return undefined;
  if (Array.isArray(value)) {
    const items: Json[] = [];
    for (const item of value) {
      const copy = copyOfPlain(item, depth + 1);
      if (copy === undefined) return undefined;
      items.push(copy);
    }
    return items;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return undefined;
  const fields: JsonObject = {};
  for (const key in value) {
    const part = (value as Record<string, unknown>)[key];
    if (part === undefined) continue;
    const copy = key === '__proto__' ? undefined : copyOfPlain(part, depth + 1);
    if (copy === undefined) return undefined;
    fields[key] = copy;
  }
  return fields;
}

/** What survives a trip through JSON. Throws on cycles and BigInts. */
export function toJson(value: unknown): Json {
  const copy = copyOfPlain(value, 0);
  if (copy !== undefined) return copy;
  return JSON.parse(JSON.stringify(value) ?? 'null');
}

export function byteSize(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value) ?? '');
}

/** No less than the size as JSON, and far quicker to find. */
function mostBytes(value: Json | undefined): number {
  if (typeof value === 'string') return 6 * value.length + 2;
  if (typeof value !== 'object' || value === null) return 25;
  let bytes = 2;
  if (Array.isArray(value)) for (const item of value) bytes += mostBytes(item) + 1;
  else for (const key in value) bytes += 6 * key.length + 4 + mostBytes(value[key]);
  return bytes;
}

export function fitsIn(bytes: number, value: Json | undefined): boolean {
  return mostBytes(value) <= bytes || byteSize(value) <= bytes;
}

/** JSON with sorted keys, so that equal values have equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, part: unknown) =>
    isObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part,
  );
}

/** A lookup that never finds `constructor` and its kin, for records that users name the keys of. */
export function own<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}
