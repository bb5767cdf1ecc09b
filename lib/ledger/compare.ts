import { canonicalJson } from '../contract/data/json';
import type { Item } from './store';

export interface Discrepancy {
  readonly key: string;
  /** Said of the ledger: it has `changed` a fact, is `missing` one, or has `added` one that the archive never saw. */
  readonly problem: 'changed' | 'missing' | 'added';
}

export function compareWithArchive(
  stored: readonly Item<unknown>[],
  archived: ReadonlyMap<string, unknown>,
): Discrepancy[] {
  const ledger = new Map(stored.map(({ key, value }) => [key, value]));
  return [...new Set([...ledger.keys(), ...archived.keys()])].sort().flatMap((key): Discrepancy[] => {
    if (!ledger.has(key)) return [{ key, problem: 'missing' }];
    if (!archived.has(key)) return [{ key, problem: 'added' }];
    return canonicalJson(ledger.get(key)) === canonicalJson(archived.get(key)) ? [] : [{ key, problem: 'changed' }];
  });
}
