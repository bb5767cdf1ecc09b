import type { Json } from '../../contract/data/json';
import type { Look } from '../../ledger/facts';
import type { Attempt, StepState } from '../../ledger/fold';

/** What one attempt of a step's `find` saw. An attempt that failed saw nothing, and proves nothing. */
export interface Sighting extends Look {
  /** The step's output, on a hit; null on a miss. */
  readonly output: Json;
  readonly lateSeen: number;
  readonly atMs: number;
}

export function sightingIn({ begin, end }: Attempt): Sighting | undefined {
  // A late answer tells of a moment that nobody knows.
  if (end?.outcome !== 'done' || !begin.look) return undefined;
  return { ...begin.look, output: end.output ?? null, lateSeen: begin.lateSeen ?? 0, atMs: end.atMs };
}

/** Those about the attempts after the first `afterAttempt`, oldest first. */
export function sightingsOf({ looks }: StepState, afterAttempt: number): Sighting[] {
  return looks.flatMap((look) => sightingIn(look) ?? []).filter((seen) => seen.afterAttempt > afterAttempt);
}

export function isHit(sighting: Sighting | undefined): boolean {
  return sighting !== undefined && sighting.output !== null;
}
