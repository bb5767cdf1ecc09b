import type { Json } from '../../../contract/data/json';
import type { Failure } from '../../../contract/errors';
import type { Boundary, Leftover, Resolution, Seal } from '../../../ledger/facts';
import type { StepState } from '../../../ledger/fold';
import type { UndoPlan } from '../../../ledger/model-facts';
import type { Run } from '../../core/run';
import { lateCount, takeOf } from '../effects';

/** Its `when` is false. */
export async function skipStep(run: Run, path: string): Promise<void> {
  await run.ledger.write({ type: 'skipped', path });
}

/** The run goes on without a step that failed. */
export async function dropStep(
  run: Run,
  path: string,
  failure: Failure,
  leftovers: readonly Leftover[],
): Promise<void> {
  await run.ledger.write({ type: 'skipped', path, failure, leftovers });
}

/** Keeps a straggling attempt from starting while the take's fate is decided. Returns the failure that stands. */
export async function sealTake(run: Run, path: string, take: number, failure: Failure): Promise<Failure> {
  return (await run.ledger.write<Seal>({ type: 'seal', path, take, failure })).fact.failure;
}

/** `undone`: the earlier attempts are gone, so the next ones get a new key. */
export async function retake(run: Run, step: StepState, undone: boolean): Promise<void> {
  const { path, attempts } = step;
  await run.ledger.write({ type: 'retake', path, take: takeOf(step) + 1, afterAttempt: attempts.length, undone });
}

/** Returns the value that stands, which steps and undos then all see. */
export async function enterStep(run: Run, path: string, value: Json): Promise<Json> {
  return (await run.ledger.write<Boundary>({ type: 'entered', path, value })).fact.value;
}

export async function leaveStep(run: Run, path: string, value: Json): Promise<Json> {
  return (await run.ledger.write<Boundary>({ type: 'left', path, value })).fact.value;
}

/** Says how much of the step the person had before them, so that whatever comes later overtakes their word. */
export async function resolveStep(
  run: Run,
  seen: StepState,
  word: Pick<Resolution, 'as' | 'output' | 'by' | 'via' | 'reason' | 'unverified'>,
): Promise<boolean> {
  const { won } = await run.ledger.write({
    ...word,
    type: 'resolution',
    path: seen.path,
    number: seen.resolutions.length + 1,
    afterAttempt: seen.attempts.length,
    afterUndos: seen.undos.length,
    lateSeen: lateCount(seen),
  });
  return won;
}

export async function storeUndoPlan(run: Run, plan: Omit<UndoPlan, 'type'>): Promise<void> {
  await run.ledger.write<UndoPlan>({ type: 'undo-plan', ...plan });
}
