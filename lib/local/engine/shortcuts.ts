import { isObject, type Json, own } from '../../contract/data/json';
import type { Context } from './context';

/** Gives what JSONata would, without it; or nothing, and then JSONata decides. */
export type Shortcut = (context: Context) => Json | undefined;

const PATH = String.raw`\$states((?:\.[A-Za-z]\w*)+)`;
const ONLY_PATH = new RegExp(`^${PATH}$`);
const COMPARISON = new RegExp(String.raw`^${PATH} = (?:'([^'\\]*)'|(-?\d{1,9}))$`);

const ROOTS: readonly (readonly [string, Shortcut])[] = [
  ['.input', (context) => context.input],
  ['.result', (context) => context.extras.result],
  ['.errorOutput', (context) => context.extras.errorOutput],
  ['.context.State.RetryCount', (context) => context.retryCount()],
  ['.context.Task.Token', (context) => context.extras.token],
  ['.context.Map.Item', (context) => context.extras.item],
  ['.context.Execution', (context) => context.executionDetails()],
];

/** Only through objects: JSONata maps a path over an array. */
function picker(path: string): Shortcut | undefined {
  const [prefix, root] = ROOTS.find(([name]) => `${path}.`.startsWith(`${name}.`)) ?? [];
  if (prefix === undefined || !root) return undefined;
  const names = path.slice(prefix.length).split('.').slice(1);
  return (context) => {
    let value = root(context);
    for (const name of names) value = isObject(value) ? own(value, name) : undefined;
    return value;
  };
}

function comparison(source: string): Shortcut | undefined {
  const [, path, text, number] = COMPARISON.exec(source) ?? [];
  const pick = path === undefined ? undefined : picker(path);
  const literal = text ?? Number(number);
  return (
    pick &&
    ((context) => {
      const value = pick(context);
      return typeof value === typeof literal ? value === literal : undefined;
    })
  );
}

/** Nearly all that a compiled machine evaluates is a path, or a path compared with a constant. */
export function shortcutFor(source: string): Shortcut | undefined {
  const path = ONLY_PATH.exec(source.trim())?.[1];
  if (path !== undefined) return picker(path);
  const parts = source.trim().split(' and ').map(comparison);
  if (!parts.every((part) => part !== undefined)) return undefined;
  return (context) => {
    for (const part of parts) {
      const holds = part(context);
      if (holds !== true) return holds;
    }
    return true;
  };
}
