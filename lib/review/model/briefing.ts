import { basename } from 'node:path';
import { expressionIn } from '../../contract/data/expression';
import { isObject, type Json } from '../../contract/data/json';
import { MASK, mask, secretsIn } from '../../contract/data/mask';
import { misuse } from '../../contract/errors';
import { readText } from '../../spec/text/read-text';
import { filesOf } from '../../spec/tree';
import type { Design } from '../design';

export interface ContextDocument {
  /** What a finding cites it by. */
  readonly name: string;
  readonly text: string;
}

const MAX_CONTEXT_CHARS = 300_000;
/** Under a sensitive name, these describe a field in a schema, and are not its value. */
const SCHEMA_WORDS = ['type', 'format', 'description', 'pattern', 'required'];
const CREDENTIAL_HEADERS = ['authorization', 'cookie', 'x-api-key'];

export function readDocuments(paths: readonly string[]): ContextDocument[] {
  const unique = [...new Set(paths)];
  const isAmbiguous = new Set(unique.map((path) => basename(path))).size < unique.length;
  const documents = unique.map((path) => ({ name: isAmbiguous ? path : basename(path), text: readText(path) }));
  const length = documents.reduce((all, { text }) => all + text.length, 0);
  if (length <= MAX_CONTEXT_CHARS) return documents;
  throw misuse(
    `The documents have ${length} characters, and the limit is ${MAX_CONTEXT_CHARS}. Give fewer, or excerpts.`,
  );
}

/** The literal values that a spec holds under sensitive names. Expressions and schemas say nothing secret. */
function literalsIn(value: unknown, names: ReadonlySet<string>, isInside: boolean, found: Set<string>): unknown {
  if (Array.isArray(value)) return value.map((item) => literalsIn(item, names, isInside, found));
  if (isObject(value)) {
    const inner = (key: string, part: Json): unknown =>
      literalsIn(part, names, names.has(key.toLowerCase()) || (isInside && !SCHEMA_WORDS.includes(key)), found);
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, inner(key, part)]));
  }
  if (!isInside || typeof value === 'boolean' || value === null || expressionIn(value) !== undefined) return value;
  for (const secret of secretsIn({ value }, ['value'])) found.add(secret);
  return MASK;
}

export interface Masking {
  /** The saga and those that it includes. */
  readonly specs: unknown[];
  /** Hides the sensitive values of the spec and of the input, wherever they were copied. */
  hide<T>(value: T): T;
}

export function maskingFor({ file }: Design, input: Json | undefined): Masking {
  const specs = file ? filesOf(file).map(({ spec }) => spec) : [];
  const sensitive = specs.flatMap((spec) => spec.sensitive ?? []);
  const names = new Set([...sensitive.map((name) => name.toLowerCase()), ...CREDENTIAL_HEADERS]);
  const secrets = new Set(secretsIn(input, sensitive));
  const masked = specs.map((spec) => {
    // Only users' own fields: a sensitive "id" or "description" must not blank the language's keys.
    const within = (value: unknown, key = ''): unknown => {
      if (['with', 'vars', 'input', 'output', 'headers', 'show', 'context'].includes(key))
        return literalsIn(value, names, false, secrets);
      if (Array.isArray(value)) return value.map((item) => within(item));
      return isObject(value)
        ? Object.fromEntries(Object.entries(value).map(([name, part]) => [name, within(part, name)]))
        : value;
    };
    return within(spec);
  });
  // A review's own keys are words, and must stay though a secret be a part of one.
  const isWord = (key: string): boolean => /^[A-Za-z_]+$/.test(key) && !secrets.has(key);
  // No field has an empty name, so only the values are hidden.
  const hide = <T>(value: T): T => (secrets.size > 0 ? mask(value, [''], [...secrets], isWord) : value);
  return { specs: hide(masked), hide };
}
