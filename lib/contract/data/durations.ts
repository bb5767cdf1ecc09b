export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const UNITS: readonly (readonly [suffix: string, ms: number])[] = [
  ['d', DAY_MS],
  ['h', HOUR_MS],
  ['m', MINUTE_MS],
  ['s', 1000],
];

/** At most two units, in the spelling that a spec accepts: `1h30m`. */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  let rest = ms;
  const parts = UNITS.flatMap(([suffix, size]) => {
    const count = Math.floor(rest / size);
    rest -= count * size;
    return count > 0 ? [`${count}${suffix}`] : [];
  });
  return parts.slice(0, 2).join('');
}

const UNIT_MS: readonly (readonly [RegExp, number])[] = [
  [/^(ms|msecs?|millis|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, MINUTE_MS],
  [/^(h|hrs?|hours?)$/, HOUR_MS],
  [/^(d|days?)$/, DAY_MS],
  [/^(w|wks?|weeks?)$/, 7 * DAY_MS],
];

/** Step Functions ends an execution after a year. */
export const MAX_DURATION_MS = 365 * DAY_MS;

const PART = /(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)(?:\s*,\s*|\s+and\s+|\s*)/gy;
// A month or a year has no fixed length, so ISO 8601's are refused: P1M is not a minute.
const ISO = /^p(\d+w)?(\d+d)?(?:t([\d.]+h)?([\d.]+m)?([\d.]+s)?)?$/;

/** Milliseconds; nothing unless all of the text is understood, so that no spelling is half read. */
export function parseDuration(text: string): number | undefined {
  const lower = text.trim().toLowerCase();
  const plain = ISO.exec(lower)?.slice(1).join('') ?? lower;
  let total = 0;
  let read = 0;
  for (const [part, amount, unit] of plain.matchAll(PART)) {
    const size = UNIT_MS.find(([pattern]) => pattern.test(unit as string))?.[1];
    if (size === undefined) return undefined;
    total += Number(amount) * size;
    read += part.length;
  }
  return read > 0 && read === plain.length ? Math.round(total) : undefined;
}
