import * as z from 'zod';
import { isObject } from '../contract/data/json';
import { suggest } from './diagnostic';
import { sagaSchema } from './schema';
import type { Path } from './text/source';

type Issue = z.core.$ZodIssue;

/** A union reports each alternative; only the one of the value's own type is worth telling. */
export function specific(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const isOtherType = (errors: Issue[]): boolean =>
    errors.some(
      (each) =>
        each.path.length === 0 &&
        (each.code === 'invalid_type' || (each.code === 'invalid_value' && typeof issue.input !== 'string')),
    );
  const chosen = issue.errors.find((errors) => !isOtherType(errors)) ?? issue.errors[0] ?? [];
  return chosen.flatMap((each) => specific({ ...each, path: [...issue.path, ...each.path] }));
}

function alternatives(schema: z.core.$ZodType): z.core.$ZodType[] {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) return alternatives(schema.unwrap());
  return schema instanceof z.ZodUnion ? schema.options.flatMap(alternatives) : [schema];
}

function schemasAt(path: Path): z.core.$ZodType[] {
  let schemas: z.core.$ZodType[] = [sagaSchema];
  for (const part of path) {
    schemas = schemas.flatMap((schema) => {
      if (schema instanceof z.ZodArray) return alternatives(schema.element);
      if (schema instanceof z.ZodRecord) return alternatives(schema.valueType);
      return schema instanceof z.ZodObject && schema.shape[part] ? alternatives(schema.shape[part]) : [];
    });
  }
  return schemas;
}

export function keysAllowedAt(path: Path): string[] {
  return schemasAt(path).flatMap((schema) => (schema instanceof z.ZodObject ? Object.keys(schema.shape) : []));
}

function allowsBoolean(path: Path): boolean {
  return schemasAt(path).some((schema) => schema instanceof z.ZodBoolean);
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of keys and values',
  record: 'a map of keys and values',
};

function shown(value: unknown): string {
  if (value === null) return 'empty';
  return Array.isArray(value)
    ? 'a list'
    : isObject(value)
      ? 'a map'
      : (typeof value === 'string' ? JSON.stringify(value) : String(value)).slice(0, 80);
}

function typeFix(expected: string, value: unknown): string {
  if (value === null) return ' Give it a value, or remove it.';
  if (typeof value !== 'string') return '';
  if (expected === 'array') return ` Write [${value.slice(0, 80)}].`;
  const isQuoted =
    expected === 'boolean' ? /^(true|false)$/.test(value) : expected === 'number' && /^[\d.]+$/.test(value);
  return isQuoted ? ' Remove the quotes.' : '';
}

/** The cause and the fix of a schema issue, in the language's own words. */
export function explain(issue: Issue, value: unknown): string {
  const last = issue.path.at(-1);
  const subject = last === undefined ? 'A saga' : typeof last === 'string' ? `"${last}"` : 'This entry';
  if (value === undefined) return `${subject} is missing. Add it.`;
  if (last === undefined && value === null) return 'The file is empty. "saga init" writes a saga to start from.';
  if (typeof value === 'string' && /^(yes|no|on|off|y|n)$/i.test(value) && allowsBoolean(issue.path as Path))
    return `${subject} must be true or false, and is "${value}". YAML 1.2 reads it as text; write ${/^(y|on)/i.test(value)}.`;
  if (issue.code === 'invalid_value')
    return `${subject} cannot be ${shown(value)}. ${suggest(typeof value === 'string' ? value : '', issue.values.map(String))}`;
  if (issue.code === 'invalid_key') return issue.issues[0]?.message ?? issue.message;
  if (issue.code === 'too_big') return `${subject} can be at most ${issue.maximum}.`;
  if (issue.code === 'too_small')
    return issue.origin === 'array'
      ? `${subject} is empty. Add an entry.`
      : `${subject} must be at least ${issue.minimum}.`;
  if (issue.code !== 'invalid_type' || !issue.message.startsWith('Invalid input')) return issue.message;
  const fix = typeFix(issue.expected, value);
  return `${subject} must be ${TYPE_NAMES[issue.expected] ?? issue.expected}, and is ${shown(value)}.${fix}`;
}
