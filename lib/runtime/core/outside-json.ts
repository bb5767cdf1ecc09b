import { parse } from 'lossless-json';
import type { Json } from '../../contract/data/json';

/** Every integer that is shorter is safe. */
const LONG_INTEGER = /\d{16}/;

/** A number as it was written, or its text if it is an integer that would not be written back with the same digits. */
export function exactNumber(written: string): number | string {
  const value = Number(written);
  const digits = /^(-?\d{16,})(\.0+)?$/.exec(written)?.[1];
  return digits === undefined || String(value) === digits ? value : digits;
}

/** As `JSON.parse`, for JSON that others wrote: a 64-bit id becomes text, where rounding would make it another id. */
export function parseOutsideJson(text: string): Json {
  const value: Json = JSON.parse(text);
  if (!LONG_INTEGER.test(text)) return value;
  return parse(text, null, { parseNumber: exactNumber, onDuplicateKey: ({ newValue }) => newValue }) as Json;
}

/** The AWS SDK's own two ways to hold a number that a double cannot. Nothing for any other value. */
export function sdkNumber(value: unknown): number | string | undefined {
  if (typeof value === 'bigint') return exactNumber(String(value));
  const isDecimal = value instanceof Object && value.constructor?.name === 'NumericValue';
  return isDecimal ? exactNumber((value as { string: string }).string) : undefined;
}
