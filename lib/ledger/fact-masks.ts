import { mask, secretsIn } from '../contract/data/mask';

/** The fields by which facts are folded. Any other may hold users' data. */
const STRUCTURE = new Set([
  ...['type', 'format', 'atMs', 'writer', 'path', 'phase', 'attempt', 'round', 'take', 'number', 'gate', 'kind'],
  ...['action', 'key', 'undo', 'undoes', 'outcome', 'direction', 'choice', 'as', 'cause', 'source', 'order'],
  ...['saga', 'manifest', 'execution', 'executionStartTime', 'correlationId', 'inputHash', 'topic', 'notice'],
  ...['by', 'via', 'name', 'signal', 'group', 'quorum', 'error', 'position', 'timeoutMs', 'remindMs', 'sealed'],
]);

function dataOf(fact: object): [string, unknown][] {
  return Object.entries(fact).filter(([field]) => !STRUCTURE.has(field) && !field.endsWith('AtMs'));
}

export function secretsOfFacts(facts: readonly object[], names: readonly string[]): string[] {
  if (names.length === 0) return [];
  return [...new Set(facts.flatMap((fact) => dataOf(fact).flatMap(([, data]) => secretsIn(data, names))))];
}

/** Masks a fact's data, and leaves its structure whole even if a sensitive field is named like a part of it. */
export function maskFact<T extends object>(fact: T, names: readonly string[], secrets: readonly string[]): T {
  return { ...fact, ...Object.fromEntries(dataOf(fact).map(([field, data]) => [field, mask(data, names, secrets)])) };
}
