import type { Json } from '../../contract/data/json';
import type { UndoTask } from '../../contract/events';
import { undoCalls } from '../../contract/manifest/lookup';
import type { Call } from '../../contract/manifest/manifest';
import type { Plan } from '../../ledger/facts';
import { haltsOnFailure, reachedEntries } from './authored-plan';
import { presentUndos } from './effects';
import { nextLook, unsettled } from './inquiries';
import type { Standing } from './standing';
import type { StepStanding } from './step-standing';
import { contradictedUndo, gaveUp, unrepeatableUndo } from './undos';

// The work that a function hands to the machine's Maps.

/** Keeps a list within a payload. Steps past it stay unknown, as if their `find` had failed. */
const MOST_LOOKS = 400;

/** Its `find` confirms it afterwards. A mitigation leaves the effect, so there is nothing to confirm. */
export function undoTask({ path, step }: StepStanding, action: string, payload: Json | undefined): UndoTask {
  const find = step.effect.kind === 'irreversible' ? undefined : step.find?.action;
  return { path, action, step: step.position, ...(find && { find }), ...(payload !== undefined && { planned: true }) };
}

export function lookTask({ path, step }: StepStanding): UndoTask | undefined {
  return step.find && { path, action: step.find.action, step: step.position, find: step.find.action };
}

/** The questions to ask before a plan is made, a step is cleared or a person is woken. */
export function lookTasks(steps: readonly StepStanding[], round: number): UndoTask[] {
  return unsettled(steps, round)
    .slice(0, MOST_LOOKS)
    .flatMap((begun) => lookTask(begun) ?? []);
}

/** What is left to do of a round's plan. */
export function pendingTasks({ manifest, steps }: Standing, plan: Plan, round: number): UndoTask[] {
  const byPath = new Map(steps.map((begun) => [begun.path, begun]));
  const goesOn = !haltsOnFailure(manifest, plan);
  return reachedEntries(manifest, plan).flatMap(({ path, kind, action, payload }) => {
    const begun = byPath.get(path);
    if (!begun || kind === 'blocked') return [];
    const { step, state, fate, isStillSeen } = begun;
    const isSeenInRound = isStillSeen && (!action || contradictedUndo(step, state)?.begin.round === round);
    // Where the rollback halts, an effect that is still there must halt this execution too.
    if (fate !== 'live' || isSeenInRound)
      return nextLook(begun, round).to === 'look' || (isSeenInRound && !goesOn) ? (lookTask(begun) ?? []) : [];
    if (!action) return kind === 'covered' ? (lookTask(begun) ?? []) : [];
    const call = undoCalls(step).find((each) => each.action === action) as Call;
    if (goesOn && (gaveUp(call, presentUndos(state), round) ?? unrepeatableUndo(manifest, call, state))) return [];
    return undoTask(begun, action, payload);
  });
}
