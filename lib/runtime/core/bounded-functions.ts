import { type Evaluation, type Frame, isFunction } from './evaluation';

// JSONata calls back between nodes only. These are the functions that could run away within one.

// biome-ignore lint/suspicious/noExplicitAny: JSONata has checked the arguments against the function's signature
type Implementation = (...args: any[]) => unknown;
type Bound = (evaluation: Evaluation, original: Implementation, ...args: Parameters<Implementation>) => unknown;

const interrupted: Bound = (evaluation, original, ...args) => evaluation.interrupting(() => original(...args));

const BOUNDS: Readonly<Record<string, Bound>> = {
  pad: (evaluation, pad, text, width, filler) => {
    evaluation.admit(Math.abs(width) * (filler?.length || 1));
    return pad(text, width, filler);
  },
  join: (evaluation, join, texts, separator) => {
    evaluation.admit((texts?.length ?? 0) * (separator?.length ?? 0));
    return join(texts, separator);
  },
  sort: (evaluation, sort, items, isAfter) => {
    const kind = typeof items?.[0];
    const isPlain =
      !isAfter && ['number', 'string'].includes(kind) && items.every((item: unknown) => typeof item === kind);
    // JSONata's own sort takes memory by the square of the length.
    if (!isPlain) return sort(items, isAfter);
    return evaluation.interrupting(() => [...items].sort((a, b) => (a > b ? 1 : a < b ? -1 : 0)));
  },
  string: (_evaluation, string, value, isPretty) => string(withExactIntegers(value), isPretty),
  distinct: interrupted,
  formatInteger: interrupted,
  parseInteger: interrupted,
  formatNumber: interrupted,
  // Only a picture can make these slow.
  fromMillis: (evaluation, original, ...args) =>
    args[1] ? interrupted(evaluation, original, ...args) : original(...args),
  toMillis: (evaluation, original, ...args) =>
    args[1] ? interrupted(evaluation, original, ...args) : original(...args),
};

/** A built-in function that keeps to the limits, also where `$map` or `$reduce` calls it with no node in between. */
export function bounded(
  name: string,
  original: Implementation,
  evaluationAt: (frame?: Frame) => Evaluation,
): Implementation {
  function implementation(this: { environment?: Frame }, ...args: unknown[]): unknown {
    const evaluation = evaluationAt(this.environment);
    evaluation.check();
    const bound = BOUNDS[name];
    const result = bound ? bound(evaluation, original.bind(this), ...args) : original.apply(this, args);
    if (!(result instanceof Promise)) evaluation.admit(evaluation.sizeOf(result));
    return result;
  }
  // JSONata reads a function's arity from the one, and the names of its parameters from the other.
  return Object.defineProperties(implementation, {
    length: { value: original.length },
    toString: { value: () => original.toString() },
  });
}

interface Match {
  readonly match: string;
  readonly start: number;
  readonly end: number;
  readonly groups: string[];
  next(): Match | undefined;
}

const MAX_MATCHES_AHEAD = 1024;
const QUICK_SEARCH_STEPS = 1e7;

/** What JSONata makes of a regular expression, but interruptible. */
export function boundedMatcher(
  evaluation: Evaluation,
  pattern: RegExp,
): (text: string, from?: number) => Match | undefined {
  return (text, from) => {
    let ahead: RegExpExecArray[] = [];
    let count = 1;
    // Each interruptible call costs a thread, so a text with many matches is searched ever further ahead.
    function matchFrom(index: number): Match | undefined {
      if (ahead.length === 0) {
        const search = (): RegExpExecArray[] => matchesIn(String(text), pattern, index, count);
        ahead = isQuick(pattern, String(text)) ? search() : evaluation.interrupting(search);
        count = Math.min(count * 4, MAX_MATCHES_AHEAD);
      }
      evaluation.check();
      const found = ahead.shift();
      if (!found) return undefined;
      const [match, ...groups] = found;
      const end = found.index + match.length;
      const next = (): Match | undefined => {
        const following = end < text.length ? matchFrom(end) : undefined;
        if (following?.match === '') throw new Error(`${pattern} matches empty text, and so would never end.`);
        return following;
      };
      return { match, start: found.index, end, groups, next };
    }
    return matchFrom(from || 0);
  };
}

/** Whether a search is short even if it tries every way. Anything that looks like a choice is counted as one. */
function isQuick({ source }: RegExp, text: string): boolean {
  if (/\)[*+{]/.test(source)) return false;
  const [repeats = 0, forks = 0] = [/[*+{]|\\[\dk]/g, /[?|]/g].map((choice) => source.match(choice)?.length);
  return (text.length + 1) ** (repeats + 1) * 2 ** forks * source.length < QUICK_SEARCH_STEPS;
}

function matchesIn(text: string, pattern: RegExp, from: number, count: number): RegExpExecArray[] {
  const search = Object.assign(new RegExp(pattern), { lastIndex: from });
  const matches: RegExpExecArray[] = [];
  while (matches.length < count) {
    const found = search.exec(text);
    if (!found) break;
    matches.push(found);
  }
  return matches;
}

/** JSONata writes a number as text with 15 digits, which would round a longer id. It leaves these as they are. */
export function withExactIntegers(value: unknown): unknown {
  if (typeof value === 'number' && Number.isInteger(value) && Math.abs(value) >= 1e15)
    return { toJSON: () => Object.assign(Object(value), { toPrecision: undefined }) };
  if (typeof value !== 'object' || value === null || isFunction(value)) return value;
  if (Array.isArray(value)) return value.map(withExactIntegers);
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, withExactIntegers(part)]));
}
