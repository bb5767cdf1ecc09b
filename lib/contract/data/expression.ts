import { createHash, randomUUID } from 'node:crypto';

/** The JSONata inside `{% ... %}`, or undefined for plain text. */
export function expressionIn(text: unknown): string | undefined {
  return typeof text === 'string' && text.length >= 4 && text.startsWith('{%') && text.endsWith('%}')
    ? text.slice(2, -2)
    : undefined;
}

/** The functions that give another value each time. */
export const UNSTABLE_FUNCTIONS: readonly string[] = ['uuid', 'random', 'now', 'millis'];

/** JSONata's own cast to a boolean, with "no value" as false. */
export function isTruthy(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(isTruthy);
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

function partition(items: unknown, size: number): unknown[][] | undefined {
  if (items === undefined) return undefined;
  const list = Array.isArray(items) ? items : [items];
  const width = Math.floor(size);
  if (!(width > 0)) throw new Error('$partition needs a size of at least 1');
  if (list.length === 0) return undefined;
  return Array.from({ length: Math.ceil(list.length / width) }, (_, at) => list.slice(at * width, (at + 1) * width));
}

function range(first: number, last: number, delta: number): number[] | number | undefined {
  const [from, step] = [Math.floor(first), Math.floor(delta)];
  const length = Math.floor((Math.floor(last) - from) / step) + 1;
  if (!Number.isFinite(length) || length < 1) return undefined;
  if (length > 1_000_000) throw new Error('$range is limited to a million numbers');
  return length === 1 ? from : Array.from({ length }, (_, at) => from + at * step);
}

function hash(text: string | undefined, algorithm: string): string | undefined {
  if (!['MD5', 'SHA-1', 'SHA-256', 'SHA-384', 'SHA-512'].includes(algorithm)) {
    throw new Error('$hash takes MD5, SHA-1, SHA-256, SHA-384 or SHA-512');
  }
  return text === undefined ? undefined : createHash(algorithm.replace('-', '')).update(text).digest('hex');
}

function random(seed?: number): number {
  return seed === undefined ? Math.random() : createHash('sha256').update(`${seed}`).digest().readUInt32BE() / 2 ** 32;
}

/** What Step Functions adds to JSONata 2.0.6, and the `$eval` that it takes away. */
export const STEP_FUNCTIONS_BINDINGS: Readonly<Record<string, unknown>> = {
  partition,
  range,
  hash,
  random,
  uuid: (): string => randomUUID(),
  parse: (text?: string): unknown => (text === undefined ? undefined : JSON.parse(text)),
  eval: (): never => {
    throw new Error('$eval is not available; use $parse');
  },
};
