import { parseDuration } from '../../contract/data/durations';
import { misuse } from '../../contract/errors';
import { nameAndValue } from '../../view/commands';
import type { RunFilter } from '../../view/search';
import type { FilterOptions } from '../options';

/** A time of day without a zone would mean different runs on different computers, so it is refused. */
export function timeOf(flag: string, text: string): number {
  const agoMs = parseDuration(text.replace(/\s+ago$/i, ''));
  if (agoMs !== undefined) return Date.now() - agoMs;
  const atMs = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/.test(text)
    ? Date.parse(text)
    : Number.NaN;
  if (!Number.isNaN(atMs)) return atMs;
  throw misuse(
    `${flag} cannot be ${JSON.stringify(text)}. Write a time with its zone, such as 2026-03-01T09:00Z, a date in UTC, or how long ago, such as 2h.`,
  );
}

function labelsIn(pairs: readonly string[]): Record<string, string> {
  const labels = new Map<string, string>();
  for (const pair of pairs) {
    const [name, value] = nameAndValue(pair);
    if (!value) throw misuse(`--label takes NAME=VALUE, such as customer=c7, and got ${JSON.stringify(pair)}.`);
    if ((labels.get(name) ?? value) !== value)
      throw misuse(`--label gives "${name}" two values, and a run has one. Search for each in turn.`);
    labels.set(name, value);
  }
  return Object.fromEntries(labels);
}

export function filterIn({ label = [], outcome, error, step, from, to }: FilterOptions): RunFilter {
  return {
    labels: labelsIn(label),
    outcome: outcome as RunFilter['outcome'],
    error,
    step,
    fromMs: from === undefined ? undefined : timeOf('--from', from),
    toMs: to === undefined ? undefined : timeOf('--to', to),
  };
}
