import { HANDED_OVER, isSteering, Steering } from '../../contract/errors';
import type { ActionEvent } from '../../contract/events';
import { indicesAt, runRefIn } from '../../contract/events';
import { HANDOVER_MS, nextOwnerOf } from '../../contract/express';
import { findStep, followUps } from '../../contract/manifest/lookup';
import type { Manifest } from '../../contract/manifest/manifest';
import { parsePath, pathOf } from '../../contract/manifest/paths';
import { FactKeys } from '../../ledger/fact-keys';
import type { Fact, Owner } from '../../ledger/facts';
import { stepFailed } from '../core/failures';
import type { Runtime } from '../core/ports';
import { type Run, runOf } from '../core/run';
import { changeOwner } from '../protocol/transitions/rounds';
import { delayMs } from './retry-pauses';

// An Express execution gives a run up by writing its next owner and failing. Its planner state then starts that owner.
// All of this only saves time: an execution that runs out of it is taken over by the sweeper.

/** The longest pause between two polls for a lease that fits an Express execution. */
const POLL_MS = 30_000;

export function isExpress({ ref }: Pick<Run, 'ref'>): boolean {
  return ref.expressUntilMs !== undefined;
}

/** A Standard execution has time for anything. */
export function hasTimeFor({ ref, ports }: Pick<Run, 'ref' | 'ports'>, ms: number): boolean {
  return ports.now() + ms + HANDOVER_MS <= (ref.expressUntilMs ?? Number.POSITIVE_INFINITY);
}

export async function handOver(run: Run, step: string | null, why: Owner['why']): Promise<never> {
  await changeOwner(run, { step, why });
  throw stepFailed(step, HANDED_OVER, 'A Standard execution goes on from here.');
}

/** Of an Express execution's run, once that execution is to do no more. */
export async function nextOwner(run: Run): Promise<Fact<Owner> | undefined> {
  return isExpress(run) ? run.ledger.get<Owner>(FactKeys.owner(nextOwnerOf(run.ref))) : undefined;
}

export async function stopIfHandedOver(run: Run): Promise<void> {
  const owner = await nextOwner(run);
  if (owner) await handOver(run, owner.step, owner.why);
}

/** At most how long the machine's retrier pauses after the guard has thrown this. */
function pauseMs(manifest: Manifest, event: ActionEvent, path: string, steering: string): number {
  const step = findStep(manifest, parsePath(path).id);
  if (!steering.startsWith(Steering.retry))
    return (steering === Steering.poll && step?.kind === 'action' && step.until?.everyMs) || POLL_MS;
  if (event.op === 'do' && step?.kind === 'action')
    return delayMs(step.onError[Number(steering.split('.')[2])]?.retry ?? step.call.retry, event.retries);
  const calls = step ? followUps(step) : manifest.rollback.verify;
  return Math.max(0, ...calls.map(({ retry }) => delayMs(retry, retry.attempts)));
}

/** Hands the run over where the guard asks for a pause that the execution would not live to see out. */
export async function unlessOutOfTime(ports: Runtime, event: ActionEvent, error: Error): Promise<never> {
  const ref = runRefIn(event);
  const isPause = isSteering(error.name) && error.name !== Steering.stepFailed && error.name !== Steering.find;
  if (!isPause || !isExpress({ ref })) throw error;
  const run = await runOf(ports, ref);
  const step = 'at' in event && findStep(run.manifest, event.step);
  const path = step ? pathOf(step, indicesAt(event.at)) : ('task' in event && event.task?.path) || '';
  if (hasTimeFor(run, pauseMs(run.manifest, event, path, error.name))) throw error;
  return handOver(run, path, 'pause');
}
