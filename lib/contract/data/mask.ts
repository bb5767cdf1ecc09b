import { isObject } from './json';

export const MASK = '[masked]';

export const EVERY_FIELD = '*';

/** Shorter values would blank out ordinary words and numbers. */
const MIN_SECRET_CHARS = 4;

function isNamed(names: readonly string[], key: string): boolean {
  return names.some((name) => name === EVERY_FIELD || name.toLowerCase() === key.toLowerCase());
}

/** The texts and numbers found under sensitive fields, at any depth. */
export function secretsIn(value: unknown, names: readonly string[], inside = false): string[] {
  if (names.length === 0) return [];
  if (Array.isArray(value)) return value.flatMap((item) => secretsIn(item, names, inside));
  if (isObject(value)) {
    return Object.entries(value).flatMap(([key, part]) => secretsIn(part, names, inside || isNamed(names, key)));
  }
  const isSecret = inside && (typeof value === 'string' || typeof value === 'number');
  return isSecret && String(value).length >= MIN_SECRET_CHARS ? [String(value)] : [];
}

/** Hides sensitive fields, and their values wherever else they were copied: under another name, or into a message. */
export function mask<T>(value: T, names: readonly string[], elsewhere: readonly string[] = []): T {
  if (names.length === 0) return value;
  const secrets = [...new Set([...elsewhere, ...secretsIn(value, names)])].sort((a, b) => b.length - a.length);
  function hide(part: unknown): unknown {
    if (typeof part === 'string') return secrets.reduce((text, secret) => text.replaceAll(secret, MASK), part);
    if (typeof part === 'number') return secrets.includes(String(part)) ? MASK : part;
    if (Array.isArray(part)) return part.map(hide);
    if (!isObject(part)) return part;
    return Object.fromEntries(
      // A field without a value must stay so: unsealed, its mask would come back as null.
      Object.entries(part).map(([key, inner]) => [
        key,
        inner !== undefined && isNamed(names, key) ? MASK : hide(inner),
      ]),
    );
  }
  return hide(value) as T;
}
