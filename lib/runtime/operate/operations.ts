import { byteSize, type Json } from '../../contract/data/json';
import { EVERY_FIELD } from '../../contract/data/mask';
import { Errors, type Failure, SagaError } from '../../contract/errors';
import { MAX_RESULT_BYTES } from '../../contract/limits';
import { findStep } from '../../contract/manifest/lookup';
import { parsePath } from '../../contract/manifest/paths';
import { FactKeys } from '../../ledger/fact-keys';
import type { Actor, Resolution } from '../../ledger/facts';
import { firstFailure, latestRound, openGates, type RunState } from '../../ledger/fold';
import { effectOf, lateCount } from '../../ledger/step-status';
import type { Ports } from '../core/ports';
import { findRun, ledgerOf, type Run, UNKNOWN_RUN } from '../core/run';
import { sweep } from '../entry/sweeper';
import { settleGate } from '../gates/gates';
import { liveSteps } from '../protocol/authored-plan';
import { holdsRun, pivotsOf } from '../protocol/verdicts';
import { abort, openNextRound } from '../rounds/recovery';
import { decide, REFUSED, trimmed } from './decisions';

function refuse(run: Run, why: string): SagaError {
  return new SagaError(REFUSED, `Run ${JSON.stringify(run.ref.id)} ${why}`);
}

function askedBy(error: string, verb: string, { by, reason }: Actor): Failure {
  return { step: null, error, message: `${verb} by ${by}${reason ? `: ${reason}` : ''}` };
}

function refusePastPivot(run: Run, state: RunState): void {
  const pivot = pivotsOf(run.manifest).find(({ id }) => holdsRun(state.steps.get(id)));
  if (!pivot) return;
  throw refuse(
    run,
    `is past its pivot, ${pivot.id}, so nothing is undone. If that step has been reversed, resolve it as undone first; if you have done the rest by hand, say so with "saga finish".`,
  );
}

/** Rolls back a run that is still going forward. Cancelling one that is already turning back changes nothing. */
export async function cancel(run: Run, who: Actor): Promise<void> {
  const actor = trimmed(who);
  const { direction } = await abort(run, askedBy(Errors.cancelled, 'Cancelled', actor), actor);
  if (direction === 'commit') throw refuse(run, 'has committed. "saga undo" rolls back a committed run.');
  if (direction === 'forward') throw refuse(run, 'has reached its pivot, and only goes forward.');
}

/** Why a run cannot be undone, if it cannot. A dry run asks this too. */
export function checkUndo(run: Run, state: RunState): 'undoable' | 'already-undone' {
  const { closing, number } = latestRound(state);
  if (closing?.outcome === 'needs-attention')
    throw refuse(run, 'needs attention. "saga resume" goes on with its rollback.');
  if (!closing && number === 1) throw refuse(run, 'is still open. "saga cancel" rolls back an open run.');
  if (closing?.outcome !== 'committed') return 'already-undone';
  refusePastPivot(run, state);
  if (run.ledger.vault.isErased) throw refuse(run, 'has been forgotten, so its undos would lack their data.');
  return 'undoable';
}

/** Rolls back a committed run, once. */
export async function undo(run: Run, who: Actor): Promise<void> {
  const actor = trimmed(who);
  const state = await run.ledger.read();
  if (checkUndo(run, state) === 'already-undone') return;
  await openNextRound(run, state, { ...actor, cause: 'undo', failure: askedBy(Errors.undoRequested, 'Undone', actor) });
}

/** Goes on with a rollback that halted, or with an open run that nothing is driving. */
export async function resume(run: Run, who: Actor): Promise<void> {
  const state = await run.ledger.read();
  const { closing } = latestRound(state);
  if (!closing) {
    await sweep(run.ports, (work) => work.run === run.ref.id);
    return;
  }
  if (closing.outcome === 'committed') throw refuse(run, 'has committed, so there is nothing to resume.');
  if (closing.outcome !== 'needs-attention') return;
  refusePastPivot(run, state);
  await openNextRound(run, state, { ...trimmed(who), cause: 'resume', failure: firstFailure(state) as Failure });
}

/** Closes as committed a run that halted past its pivot, once a person has done its remaining steps by hand. */
export async function finish(run: Run, who: Actor): Promise<void> {
  const state = await run.ledger.read();
  const isStranded = pivotsOf(run.manifest).some(({ id }) => holdsRun(state.steps.get(id)));
  if (latestRound(state).closing?.outcome !== 'needs-attention' || !isStranded) {
    throw refuse(
      run,
      'has not halted past a pivot. Only such a run is finished by hand; "saga show" says where this one is.',
    );
  }
  if (!who.reason?.trim())
    throw refuse(run, 'is finished on your word alone, so give a reason that says what you did.');
  await openNextRound(run, state, { ...trimmed(who), cause: 'finish', failure: firstFailure(state) as Failure });
}

/** Erases the sensitive data of a run that no longer needs it, by deleting its key. The facts stay, masked. */
export async function forget(run: Run, who: Actor): Promise<void> {
  const { closing } = latestRound(await run.ledger.read());
  if (!closing) throw refuse(run, 'is still open, and its undos may need its data. Forget it once it has closed.');
  if (closing.outcome === 'needs-attention') {
    throw refuse(run, 'needs attention, and its undos may need its data. Resume or resolve it first.');
  }
  await run.ledger.write({ ...trimmed(who), type: 'forgotten' });
  await run.ledger.vault.erase();
}

export interface Finding {
  readonly path: string;
  readonly as: Resolution['as'];
  /** With `done`: what the step would have returned, for later steps and its undo. */
  readonly output?: Json;
}

/** Records what a person found a step really did. Allowed only while nothing can be attempting that step. */
export async function resolve(run: Run, finding: Finding, who: Actor): Promise<void> {
  const { path, as, output } = finding;
  const actor = trimmed(who);
  const state = await run.ledger.read();
  const step = state.steps.get(path);
  if (!step || step.attempts.length === 0 || findStep(run.manifest, parsePath(path).id)?.kind !== 'action') {
    throw refuse(run, `has no step ${JSON.stringify(path)} that began. "saga show" lists its steps.`);
  }
  const escalation = openGates(state).find((gate) => gate.path === path && gate.kind === 'escalation');
  const { closing } = latestRound(state);
  if (!closing && !escalation)
    throw refuse(run, `is still at work. Resolve ${path} once it has escalated or the run has closed.`);
  if (closing && closing.outcome !== 'committed' && closing.outcome !== 'needs-attention' && as === 'done') {
    throw refuse(run, `is ${closing.outcome}, so ${path} cannot be marked as done.`);
  }
  if (as === 'not-done' && effectOf(step) === 'done' && step.resolutions.length === 0) {
    throw refuse(run, `has a record of ${path} succeeding. If you have reversed it, resolve it as undone.`);
  }
  if (byteSize(output) > MAX_RESULT_BYTES)
    throw refuse(run, `cannot keep an output of more than ${MAX_RESULT_BYTES} bytes.`);

  const number = step.resolutions.length + 1;
  const resolution = {
    ...actor,
    path,
    as,
    output,
    number,
    afterAttempt: step.attempts.length,
    lateSeen: lateCount(step),
  };
  if (!(await run.ledger.write({ ...resolution, type: 'resolution' })).won) {
    throw refuse(run, `had ${path} resolved by someone else just now. Look again before you overrule them.`);
  }
  if (escalation && as === 'done') await decide(run, { path, gate: escalation.gate, choice: 'retry' }, actor);
  // With the last leftover gone, a round that has nothing to undo makes the outcome say so.
  if (closing?.outcome === 'needs-attention' && liveSteps(run.manifest, await run.ledger.read()).length === 0)
    await resume(run, actor);
}

/** Refuses a signal that nothing would ever read. */
export async function checkSignal(run: Run, name: string): Promise<void> {
  const steps = run.manifest.steps.filter((step) => step.kind === 'signal');
  if (!steps.some((step) => step.signal === name || step.id === parsePath(name).id)) {
    throw refuse(
      run,
      `waits for no signal ${JSON.stringify(name)}. It has: ${steps.map((step) => step.signal).join(', ') || 'none'}.`,
    );
  }
  if ((await run.ledger.read(FactKeys.rounds)).rounds[0]?.verdict)
    throw refuse(run, 'has stopped going forward, so the signal comes too late.');
}

/** A signal is kept until its step asks for it, even if the run has not opened yet. The first of a name stands. */
export async function signal(ports: Ports, id: string, name: string, data: Json, who: Actor): Promise<boolean> {
  if (byteSize(data) > MAX_RESULT_BYTES)
    throw new SagaError(REFUSED, `A signal's data is limited to ${MAX_RESULT_BYTES} bytes.`);

  const opened = await findRun(ports, id).catch((error: Error) =>
    error.name === UNKNOWN_RUN ? undefined : Promise.reject(error),
  );
  // Before the run opens nothing says which fields are sensitive, so all of the data is sealed.
  const ledger = opened?.ledger ?? ledgerOf(ports, id, [EVERY_FIELD]);
  const { won } = await ledger.write({ ...trimmed(who), type: 'signal', name, data });
  const waiting = openGates(await ledger.read()).filter(
    (gate) => gate.signal === name || (gate.signal && gate.path === name),
  );
  for (const gate of waiting) await settleGate(await findRun(ports, id), gate);
  return won;
}
