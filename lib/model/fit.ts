import { isObject } from '../contract/data/json';
import { asData } from './prompts';

/** About 100,000 tokens of JSON, which leaves a 200,000-token window room for a reply and a repair. */
export const MAX_PROMPT_CHARS = 300_000;

const LIMITS = [16_000, 4000, 1000, 250, 80];

/** Cuts long texts, lists and records, and says where it did. Short values, which ids and amounts are, stay whole. */
export function shortened(value: unknown, chars: number): unknown {
  const items = Math.ceil(chars / 40);
  if (typeof value === 'string') {
    return value.length <= chars ? value : `${value.slice(0, chars).replace(/\S{0,64}$/, '')} [cut]`;
  }
  if (Array.isArray(value)) {
    const kept = value.slice(0, items).map((item) => shortened(item, chars));
    return value.length > items ? [...kept, '[more cut]'] : kept;
  }
  if (!isObject(value)) return value;
  const entries = Object.entries(value);
  const kept = entries.slice(0, items + 20).map(([key, part]) => [key, shortened(part, chars)]);
  return Object.fromEntries(entries.length > kept.length ? [...kept, ['[more cut]', null]] : kept);
}

export type Cut = (data: unknown) => unknown;

/** Builds a value with its data whole, or else cut no more than it takes to fit. Nothing, if no cut is enough. */
export function fitted<T>(maxChars: number, build: (cut: Cut) => T): T | undefined {
  const cuts: Cut[] = [(data) => data, ...LIMITS.map((chars) => (data: unknown) => shortened(data, chars))];
  for (const cut of cuts) {
    const built = build(cut);
    if (asData(built).length <= maxChars) return built;
  }
  return undefined;
}
