import type { Fact } from '../ledger/facts';
import type { RunState } from '../ledger/fold';
import { isHit, sightingIn } from '../runtime/protocol/sightings';

/** What one answer of a `find` showed. */
export type Evidence = 'found' | 'not-found' | 'not-found-yet' | 'still-there' | 'confirmed-gone';

export const EVIDENCE_WORDS: Readonly<Record<Evidence, string>> = {
  found: 'found it, so it took effect',
  'not-found': 'did not find it, and no request of it can still arrive',
  'not-found-yet': 'did not find it, but a request of it can still arrive',
  'still-there': 'still finds it after its undo',
  'confirmed-gone': 'no longer finds it, which confirms the undo',
};

/** Nothing for any fact but the end of a `find` that answered. */
export function evidenceIn(state: RunState, fact: Fact): Evidence | undefined {
  const look = fact.type === 'end' && fact.phase === 'find' && state.steps.get(fact.path)?.looks[fact.attempt - 1];
  const seen = look && sightingIn(look);
  if (!seen) return undefined;
  if (seen.purpose === 'confirm') return isHit(seen) ? 'still-there' : 'confirmed-gone';
  if (isHit(seen)) return 'found';
  return seen.isQuiet ? 'not-found' : 'not-found-yet';
}
