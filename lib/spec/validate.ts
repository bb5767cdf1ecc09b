import type * as z from 'zod';
import { isObject } from '../contract/data/json';
import { type Diagnostic, suggest } from './diagnostic';
import { explain, keysAllowedAt, specific } from './issues';
import { MAX_DIAGNOSTICS } from './limits';
import { type SagaSpec, sagaSchema } from './schema';
import type { Path, Source } from './text/source';
import { valueAt } from './text/source';

export interface Validated {
  /** With every invalid part cut out, so that the rules can still look at the rest. */
  readonly spec?: SagaSpec;
  readonly diagnostics: Diagnostic[];
  /** The objects that lost a key. Rules do not report what such an object lacks. */
  readonly damaged: Set<string>;
}

type Container = Record<string | number, unknown>;

const MAX_PASSES = 12;

export function pointer(path: Path): string {
  return path.join('/');
}

/** Reports every schema issue in one pass. */
export function validate(source: Source): Validated {
  const root = source.value;
  const result: Validated = { diagnostics: [], damaged: new Set() };
  // As in a Compose file, a top-level key that starts with "x-" only holds anchors.
  if (isObject(root)) for (const key of Object.keys(root)) if (key.startsWith('x-')) delete root[key];
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const parsed = sagaSchema.safeParse(root, { reportInput: true, jitless: true });
    if (parsed.success) return { ...result, spec: root as SagaSpec };
    const issues = parsed.error.issues.flatMap(specific);
    // Text that YAML took for a number, such as the id 007, is read as it was typed.
    const real = issues.filter((issue) => !respell(source, issue));
    for (const issue of real.slice(0, MAX_DIAGNOSTICS)) report(source, issue, result);
    if (!isObject(root) || result.diagnostics.length >= MAX_DIAGNOSTICS) break;
    for (const issue of real) cut(root, issue, result.damaged);
  }
  return result;
}

function respell(source: Source, issue: z.core.$ZodIssue): boolean {
  const path = issue.path as Path;
  const wantsText =
    issue.code === 'invalid_type' && issue.expected === 'string' && issue.message.startsWith('Invalid input');
  const value = valueAt(source.value, path);
  // `undo: false` names no action, but `id: true` can only be an id.
  const isMisread = typeof value === 'number' || (typeof value === 'boolean' && path.at(-1) === 'id');
  const spelling = wantsText && isMisread ? source.spelling(path) : undefined;
  if (spelling !== undefined) (valueAt(source.value, path.slice(0, -1)) as Container)[path.at(-1) as string] = spelling;
  return spelling !== undefined;
}

function report(source: Source, issue: z.core.$ZodIssue, { diagnostics, damaged }: Validated): void {
  const path = issue.path as Path;
  if (issue.code === 'unrecognized_keys') {
    for (const key of issue.keys.slice(0, MAX_DIAGNOSTICS)) {
      const message = `There is no key "${key}" here. ${suggest(key, keysAllowedAt(path))}`;
      diagnostics.push(source.diagnose([...path, key], 'unknown-key', 'error', message, 'key'));
    }
    return;
  }
  const value = valueAt(source.value, path);
  if (value === undefined && damaged.has(pointer(path.slice(0, -1)))) return;
  const part = issue.code === 'invalid_key' ? 'key' : 'value';
  diagnostics.push(
    source.diagnose(path, value === undefined ? 'missing-key' : 'invalid-value', 'error', explain(issue, value), part),
  );
}

function cut(root: Container, issue: z.core.$ZodIssue, damaged: Set<string>): void {
  const path = issue.path as Path;
  if (issue.code !== 'unrecognized_keys') {
    cutAt(root, path, damaged);
    return;
  }
  for (const key of issue.keys) cutAt(root, [...path, key], damaged);
}

/** Steps keep their places, by stand-ins, because diagnostics find their lines by index. */
function cutAt(root: Container, path: Path, damaged: Set<string>): void {
  const above = path.slice(0, -1);
  const parent = valueAt(root, above) as Container | undefined;
  const key = path.at(-1) as string | number;
  if (typeof parent !== 'object' || parent === null) return;
  const standIn = { id: `invalid-${damaged.size}-${above.join('')}`.slice(0, 64).replace(/[^\w-]/g, '') };
  const isStepList = above.at(-1) === 'steps' || above.at(-1) === 'parallel';
  damaged.add(pointer(above));
  if (typeof key === 'number' && isStepList) {
    parent[key] = standIn;
    damaged.add(pointer(path));
  } else if (key === 'id' || pointer(path) === 'saga') parent[key] = standIn.id;
  else if (pointer(path) === 'steps') {
    parent[key] = [standIn];
    damaged.add('steps/0');
  } else if (typeof key === 'string' && Object.hasOwn(parent, key)) delete parent[key];
  else if (above.length > 0) cutAt(root, above, damaged);
}
