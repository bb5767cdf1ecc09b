import { Errors, type Failure, StepFailed } from '../../contract/errors';
import type { Caught, RoundRef, UndoTask } from '../../contract/events';
import { asksAfterPivot, authoredUndo, stepOf, stepsWithin } from '../../contract/manifest/lookup';
import type { ErrorRule, Step } from '../../contract/manifest/manifest';
import { pathOf } from '../../contract/manifest/paths';
import type { Choice, Leftover } from '../../ledger/facts';
import { emptyStep, type StepState } from '../../ledger/fold';
import { effectOf, isUndone, resolutionOf, resultOf, takeOf } from '../../ledger/step-status';
import { awaitLeases } from '../attempts/attempt';
import { failureOf, ruleIndex } from '../core/failures';
import type { Runtime } from '../core/ports';
import { type Run, runOf } from '../core/run';
import { gateId, waitAtGate, withdrawGates } from '../gates/gates';
import { tell } from '../gates/notices';
import { begunSteps } from '../protocol/begun-steps';
import { declaredLeftover } from '../protocol/leftovers';
import { clearingUndo } from '../protocol/stored-undo';
import { contendVerdict, forwardFence, isPastPivot } from '../protocol/verdicts';
import { readWithin, type StepStates } from '../values/outputs';
import { expiryOf } from './step-gates';

/** Where the machine goes after a step with `onError` failed. A rollback is thrown instead. */
export interface Handled extends Caught {
  /** `ask`, `undo`, `retry`, `skip`, or `fallback-<rule index>`. */
  readonly route: string;
  readonly of: RoundRef;
  readonly tasks: readonly UndoTask[];
}

interface Failed {
  readonly run: Run;
  readonly step: Step;
  readonly path: string;
  readonly indices: readonly number[];
  readonly take: number;
  readonly failure: Failure;
}

/** Seals the failed take, so that no straggling attempt can start once its fate is being decided. */
async function sealFailed(ports: Runtime, caught: Caught): Promise<Failed> {
  const run = await runOf(ports, caught.at.run);
  const step = stepOf(run.manifest, caught.step as string);
  const indices = caught.at.items.map((item) => item.index);
  const path = pathOf(step, indices);
  const failure = failureOf(run.manifest, caught);
  const forbidden = await forwardFence(run, path);
  if (forbidden) throw new StepFailed(forbidden.error === Errors.aborted ? failure : forbidden);
  const take = caught.take ?? takeOf(await run.ledger.readStep(path));
  const { fact: seal } = await run.ledger.write({ type: 'seal' as const, path, take, failure });
  return { run, step, path, indices, take, failure: seal.failure };
}

export async function handleFailure(ports: Runtime, caught: Caught): Promise<Handled> {
  const failed = await sealFailed(ports, caught);
  const { run, step, path, take, failure } = failed;
  const go = (route: string, tasks: UndoTask[] = []): Handled => {
    const of = { run: run.ref, round: 0, failure, halt: true };
    return { at: caught.at, step: caught.step, error: caught.error, take, route, of, tasks };
  };
  const states = await readWithin(run, step, failed.indices);
  const own = states.get(path) ?? emptyStep(path);
  if (takeOf(own) > take) return go('retry');
  await withdrawGates(run, { steps: states }, (gate) => gate.path !== path || gate.kind !== 'escalation');
  await awaitLeases(
    run,
    [...states.values()].flatMap((state) => state.attempts),
  );

  const code = states
    .get(failure.step ?? '')
    ?.attempts.map(resultOf)
    .findLast((result) => result?.error === failure.error)?.code;
  const index = ruleIndex(step.onError, { error: failure.error, code });
  const rule = step.onError[index];
  await notifyOf(failed, rule);
  let then: ErrorRule['then'] | 'retry' = rule?.then ?? 'rollback';
  const decision = own.gates.get(gateId('escalation', take))?.decision;
  if (decision) then = decision.choice === 'retry' || decision.choice === 'skip' ? decision.choice : 'rollback';
  else if (then === 'escalate' || (then === 'rollback' && asksAfterPivot(step) && (await isPastPivot(run))))
    return go('ask');
  // A person's rollback is of the run, so no rule of an enclosing block may go on without the step.
  if (decision?.choice === 'rollback') await contendVerdict(run, { round: 1, direction: 'rollback', failure });
  if (then === 'rollback') throw new StepFailed(failure);

  // A late report can overtake a decision to retry. What cannot be cleared keeps its key, and the guard judges it.
  const mustUndo = then !== 'retry' || (needsNewKey(step, own) && canClear(step, own));
  const { tasks, leftovers } = mustUndo ? cleanUp(failed, states) : { tasks: [], leftovers: [] };
  if (tasks.length > 0) return go('undo', tasks);
  if (then === 'retry') {
    await run.ledger.write({
      type: 'retake',
      path,
      take: take + 1,
      afterAttempt: own.attempts.length,
      undone: mustUndo,
    });
    return go('retry');
  }
  await run.ledger.write({ type: 'skipped', path, failure, leftovers });
  return go(then === 'skip' ? 'skip' : `fallback-${index}`);
}

async function notifyOf({ run, path, take, failure }: Failed, rule: ErrorRule | undefined): Promise<void> {
  if (!rule?.notify) return;
  await tell(run, {
    id: `${path}/failed/${take}`,
    kind: 'step-failed',
    subject: `${run.manifest.saga}: ${path} failed`,
    text: `${failure.step} failed with ${failure.error}: ${failure.message}\nWhat follows: ${rule.then}.`,
    group: rule.notify === true ? undefined : rule.notify,
  });
}

/** A retry can reuse the key only while the target would still act on it once. */
export function needsNewKey(step: Step, state: StepState): boolean {
  const found = resolutionOf(state)?.as;
  if (step.kind !== 'action' || found === 'done') return false;
  const effect = effectOf(state);
  return found === 'undone' || effect === 'done' || (effect === 'unknown' && !step.idempotent);
}

/** What must be undone before the run goes on without these steps, and what will stay. */
function cleanUp(
  { run, failure, step: dropped }: Failed,
  states: StepStates,
): { tasks: UndoTask[]; leftovers: Leftover[] } {
  const tasks: UndoTask[] = [];
  const leftovers: Leftover[] = [];
  for (const begun of begunSteps(run.manifest, states)) {
    const { step, state } = begun;
    if (resolutionOf(state)?.as === 'undone' || begun.coveredBy) continue;
    // Its undo would take with it an earlier step that the run still relies on, so the whole run rolls back.
    const covered = begun.status === 'done' ? step.supersedes : undefined;
    if (covered && !stepsWithin(run.manifest, dropped).some(({ id }) => id === covered)) throw new StepFailed(failure);
    const undo = clearingUndo(run.manifest, begun);
    if (undo && !isUndone(state, step.settleMs)) tasks.push({ ...undo, take: takeOf(state) });
    // Only a plan can choose this step's undo, so the whole run rolls back.
    else if (!undo && step.effect.kind === 'choose') throw new StepFailed(failure);
    else if (!undo || step.residue) leftovers.push(declaredLeftover(begun));
  }
  return { tasks, leftovers };
}

function canClear(step: Step, state: StepState): boolean {
  return (
    step.kind !== 'action' ||
    step.effect.kind === 'read-only' ||
    resolutionOf(state)?.as === 'undone' ||
    (step.effect.kind !== 'irreversible' && authoredUndo(step) !== undefined)
  );
}

/** What a person may answer at an escalation, as things stand now. */
export async function escalationChoices(run: Run, step: Step, state: StepState): Promise<Choice[]> {
  const choices: Choice[] = canClear(step, state) || !needsNewKey(step, state) ? ['retry', 'skip'] : ['skip'];
  return (await isPastPivot(run)) ? choices : [...choices, 'rollback'];
}

export async function openEscalation(ports: Runtime, caught: Caught, token: string): Promise<void> {
  const { run, path, take, failure } = await sealFailed(ports, caught);
  const { to: group, timeoutMs } = run.manifest.escalation;
  const expiresAtMs = expiryOf(run, timeoutMs, await isPastPivot(run));
  const gate = gateId('escalation', take);
  await waitAtGate(
    run,
    { type: 'gate', kind: 'escalation', path, gate, expiresAtMs, group, quorum: 1, exclude: [], failure },
    token,
  );
}
