import { isObject } from '../contract/json';

function scalarsIn(value: unknown): (string | number)[] {
  if (Array.isArray(value)) return value.flatMap(scalarsIn);
  if (isObject(value)) return Object.values(value).flatMap(scalarsIn);
  return typeof value === 'string' || typeof value === 'number' ? [value] : [];
}

/** The numbers, and the strings with a digit, that a payload has and the evidence does not. */
export function ungrounded(payload: unknown, evidence: unknown): (string | number)[] {
  const known = new Set(scalarsIn(evidence).map(String));
  return scalarsIn(payload).filter((value) => /\d/.test(String(value)) && !known.has(String(value)));
}
