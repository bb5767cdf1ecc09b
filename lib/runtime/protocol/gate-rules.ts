import { isAmong, personOf } from '../../contract/data/person';
import type { Manifest } from '../../contract/manifest/manifest';
import type { Actor, Choice, GateOpened, Vote } from '../../ledger/facts';
import type { RunState } from '../../ledger/fold';
import { clearingOf, retryOf } from './clearing';
import { standingOf } from './standing';

/** What a person may answer at an open gate, as things stand. For an escalation, `state` must be the whole run's. */
export function choicesAt(manifest: Manifest, state: RunState, gate: GateOpened, nowMs: number): Choice[] {
  if (nowMs >= gate.expiresAtMs) return [];
  switch (gate.kind) {
    case 'signal':
      return [];
    case 'approval':
    case 'plan':
      return ['approve', 'reject'];
    case 'escalation':
      return [
        ...(retryOf(manifest, state.steps, gate.path) ? (['retry'] as const) : []),
        ...(clearingOf(manifest, state.steps, gate.path).obstacle ? [] : (['skip'] as const)),
        ...(standingOf(manifest, state).pivot ? [] : (['rollback'] as const)),
      ];
  }
}

/** Why someone may not approve. Anyone who is asked may still reject. */
export function barToApproval(
  { quorum, exclude }: GateOpened,
  { by, unverified }: Pick<Actor, 'by' | 'unverified'>,
): 'unverified' | 'excluded' | undefined {
  if (unverified && (quorum > 1 || exclude.length > 0)) return 'unverified';
  return isAmong(exclude, by) ? 'excluded' : undefined;
}

/** Each person once, by the name that they gave. The first release could record two spellings of one. */
export function votersIn(votes: readonly Vote[]): string[] {
  return [...new Map(votes.map(({ by }) => [personOf(by), by])).values()];
}

/**
 * The names under which a signal reaches a waiting step, its own first. A step's path reaches it alone, unless that is
 * also the name of a signal: then it means that signal.
 */
export function signalNames(manifest: Manifest, { path, signal }: Pick<GateOpened, 'path' | 'signal'>): string[] {
  if (signal === undefined) return [];
  return manifest.steps.some((step) => step.kind === 'signal' && step.signal === path) ? [signal] : [path, signal];
}
