import { canonicalJson, toJson } from '../../contract/data/json';
import { messageOf, misuse } from '../../contract/errors';

/** Lists what is live in the systems that a saga acts on: one JSON value for each thing, such as its id or its record. */
export type ListEffects = () => Iterable<unknown> | Promise<Iterable<unknown>>;

export async function listWith(effects: ListEffects): Promise<string[]> {
  let listed: Iterable<unknown>;
  try {
    listed = await effects();
  } catch (error) {
    throw misuse(`"effects" failed: ${messageOf(error)}`);
  }
  if (typeof listed !== 'object' || listed === null || !(Symbol.iterator in listed))
    throw misuse('"effects" must return a list of what is live, such as () => [...bookings.keys()].');
  return [...listed].map((each) => canonicalJson(toJson(each)));
}

/** Equal entries count one by one. */
function without(entries: readonly string[], others: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const other of others) counts.set(other, (counts.get(other) ?? 0) + 1);
  return entries.filter((entry) => {
    const count = counts.get(entry) ?? 0;
    counts.set(entry, count - 1);
    return count <= 0;
  });
}

/** What one call did to the list. */
export interface Change {
  readonly added: readonly string[];
  readonly removed: readonly string[];
}

export function changeOf(before: readonly string[], after: readonly string[]): Change {
  return { added: without(after, before), removed: without(before, after) };
}

interface Account {
  /** What the step added, and nothing has removed since. */
  made: string[];
  /** What it took away, which its undo may put back. */
  took: string[];
  /** The part of that which was there before the run, and so has to come back. */
  owed: string[];
}

/** Whose each listed entry is. Calls are made one at a time, so a change belongs to the call that it came with. */
export class Accounts {
  private readonly byKey = new Map<string, Account>();
  /** Entries that one step took from another, with the account that they came from. */
  private readonly lent: [string, Account][] = [];

  /** Whether the step with this key has a change standing. Nothing if the list has never shown one. */
  isThere(key: string): boolean | undefined {
    const account = this.byKey.get(key);
    return account && account.made.length + account.owed.length > 0;
  }

  step(key: string, { added, removed }: Change): void {
    if (added.length + removed.length === 0) return;
    const account = this.byKey.get(key) ?? { made: [], took: [], owed: [] };
    this.byKey.set(key, account);
    const ofOthers = this.release(removed, [key]);
    account.took.push(...ofOthers);
    account.owed.push(...this.release(ofOthers, [...this.byKey.keys()], true));
    account.made.push(...added);
  }

  /** Returns what the undo removed that is not its to remove. `covered` are the keys of the steps that it supersedes. */
  undo(key: string, covered: readonly string[], { added, removed }: Change, leavesResidue: boolean): string[] {
    const wrong = this.release(removed, [key, ...covered]);
    this.release(wrong, [...this.byKey.keys()]);
    const account = this.byKey.get(key);
    if (!account) return wrong;
    const fresh = without(added, account.took);
    for (const entry of without(added, fresh)) this.giveBack(entry);
    account.took = without(account.took, added);
    account.owed = without(account.owed, added);
    if (!leavesResidue) account.made.push(...fresh);
    return wrong;
  }

  private giveBack(entry: string): void {
    const at = this.lent.findLastIndex(([each]) => each === entry);
    if (at >= 0) this.lent.splice(at, 1)[0]?.[1].made.push(entry);
  }

  /** Takes entries off these accounts, and returns those that were on none. */
  private release(entries: readonly string[], keys: readonly string[], mayComeBack = false): string[] {
    let rest = [...entries];
    for (const account of keys.flatMap((key) => this.byKey.get(key) ?? [])) {
      const left = without(rest, account.made);
      if (mayComeBack) for (const entry of without(rest, left)) this.lent.push([entry, account]);
      account.made = without(account.made, rest);
      rest = left;
    }
    return rest;
  }
}
