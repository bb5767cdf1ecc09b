import { Errors, type Failure, StepFailed } from '../../contract/errors';
import {
  type Caught,
  CLEARING,
  FIRST_ROUND,
  indicesAt,
  type RoundRef,
  type UndoTask,
  type Waiter,
} from '../../contract/events';
import { stepOf } from '../../contract/manifest/lookup';
import type { ErrorRule, Step } from '../../contract/manifest/manifest';
import { pathOf } from '../../contract/manifest/paths';
import type { FailureRoute, Routed } from '../../contract/routes';
import { gateId } from '../../ledger/fact-keys';
import { advancedStep, emptyStep, everyAttempt, type StepState, type StepStates } from '../../ledger/fold';
import { stopExecutions } from '../attempts/executions';
import { handOver, hasTimeFor, isExpress, stopIfHandedOver } from '../attempts/handover';
import { awaitLeases, onceQuiet } from '../attempts/leases';
import { ruleIndex } from '../core/failures';
import type { Runtime } from '../core/ports';
import { type Run, runOf } from '../core/run';
import { waitAtGate, withdrawGates } from '../gates/gates';
import { tell } from '../gates/notices';
import { clearingOf, retryOf, sequelOf } from '../protocol/clearing';
import { resultOf, takeOf } from '../protocol/effects';
import { forwardFence, isPastPivot } from '../protocol/fences';
import { lookTasks } from '../protocol/tasks';
import { contendVerdict } from '../protocol/transitions/rounds';
import { dropStep, retake, sealTake } from '../protocol/transitions/steps';
import { troubleOf } from '../protocol/troubles';
import { mayBeUndone } from '../protocol/undos';
import { readWithin } from '../values/outputs';
import { failureBehind } from './causes';
import { gateExpiresAtMs } from './step-gates';

/** Where the machine goes after a step with `onError` failed. A rollback is thrown instead. */
export interface Handled extends Caught, Routed<FailureRoute> {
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

async function sealFailed(ports: Runtime, caught: Caught): Promise<Failed> {
  const run = await runOf(ports, caught.at.run);
  await stopIfHandedOver(run);
  const step = stepOf(run.manifest, caught.step as string);
  const indices = indicesAt(caught.at);
  const path = pathOf(step, indices);
  const cause = await failureBehind(run, caught);
  const forbidden = await forwardFence(run, path);
  if (forbidden) throw new StepFailed(forbidden.error === Errors.aborted ? cause : forbidden);
  const take = caught.take ?? takeOf(await run.ledger.readStep(path));
  return { run, step, path, indices, take, failure: await sealTake(run, path, take, cause) };
}

/** The states once nothing within the failed step is in flight. */
async function settled({ run, path }: Failed, states: StepStates): Promise<StepStates> {
  await withdrawGates(run, { steps: states }, (gate) => gate.path !== path || gate.kind !== 'escalation');
  const found = await stopExecutions(run, states);
  const ended = new Map<string, StepState>();
  for (const state of states.values()) {
    const late = found.filter((fact) => fact.path === state.path);
    ended.set(state.path, advancedStep(state, [...late, ...(await awaitLeases(run, everyAttempt(state)))]));
  }
  return ended;
}

/** What a person decided at the take's escalation, if it had one and the run goes on. */
async function choiceAt({ run, take, failure }: Failed, own: StepState): Promise<'retry' | 'skip' | undefined> {
  const choice = own.gates.get(gateId('escalation', take))?.decision?.choice;
  if (choice === undefined || choice === 'retry' || choice === 'skip') return choice;
  // The person was told that the run rolls back, so no rule of an enclosing block may go on without the step.
  if (choice !== 'withdrawn') await contendVerdict(run, { round: FIRST_ROUND, direction: 'rollback', failure });
  throw new StepFailed(failure);
}

export async function handleFailure(ports: Runtime, event: { readonly caught: Caught } & Waiter): Promise<Handled> {
  const { caught } = event;
  const failed = await sealFailed(ports, caught);
  const { run, step, path, take, failure } = failed;
  const go = async (route: FailureRoute, quietAtMs = 0, tasks: readonly UndoTask[] = []): Promise<Handled> => {
    if (route === 'ask' && isExpress(run)) await handOver(run, path, 'gate');
    if (quietAtMs > 0 && !hasTimeFor(run, quietAtMs - ports.now())) await handOver(run, path, 'wait');
    const of = { run: run.ref, round: CLEARING, failure, halt: route !== 'find' };
    const routed = onceQuiet(run, event, quietAtMs, route);
    return { at: caught.at, step: caught.step, error: caught.error, take, ...routed, of, tasks };
  };
  const read = await readWithin(run, step, failed.indices);
  if (takeOf(read.get(path) ?? emptyStep(path)) > take) {
    const { tasks, quietAtMs } = clearingOf(run.manifest, read, path);
    return go('retry', tasks.length > 0 ? 0 : quietAtMs);
  }
  const states = await settled(failed, read);
  const own = states.get(path) ?? emptyStep(path);
  const results = states.get(failure.step ?? '')?.attempts.map(resultOf);
  const index = ruleIndex(step.onError, results?.findLast((result) => result?.error === failure.error) ?? failure);
  await notifyOf(failed, step.onError[index]);
  const choice = await choiceAt(failed, own);
  // A late report can overtake a decision to retry. What cannot be cleared keeps its key, and the guard judges it.
  if (choice === 'retry' && retryOf(run.manifest, states, path) !== 'new-key' && !mayBeUndone(own)) {
    await retake(run, own, false);
    return go('retry');
  }

  const clearing = clearingOf(run.manifest, states, path);
  const { steps, obstacle, tasks, leftovers, quietAtMs } = clearing;
  const looks = caught.hasLooked ? [] : lookTasks(steps, CLEARING);
  if (looks.length > 0) return go('find', 0, looks);
  const next = choice ?? sequelOf(step, step.onError[index], clearing, step.pastPivot && (await isPastPivot(run)));
  if (next === 'ask') return go('ask');
  if (next === 'rollback' || obstacle) throw new StepFailed(failure);
  if (tasks.length > 0) return go('undo', quietAtMs, tasks);
  await (next === 'retry' ? retake(run, own, true) : dropStep(run, path, failure, leftovers));
  return go(next === 'fallback' ? `fallback-${index}` : next, quietAtMs);
}

async function notifyOf({ run, path, take, failure }: Failed, rule: ErrorRule | undefined): Promise<void> {
  if (!rule?.notify) return;
  await tell(run, {
    id: `${path}/failed/${take}`,
    kind: 'step-failed',
    cause: troubleOf(failure),
    subject: `${run.manifest.saga}: ${path} failed`,
    text: `${failure.step} failed with ${failure.error}: ${failure.message}\nWhat its rule says follows: ${rule.then}.`,
    group: rule.notify === true ? undefined : rule.notify,
  });
}

export async function openEscalation(ports: Runtime, caught: Caught, token: string): Promise<void> {
  const { run, path, take, failure } = await sealFailed(ports, caught);
  const { to: group, timeoutMs } = run.manifest.escalation;
  const expiresAtMs = await gateExpiresAtMs(run, timeoutMs);
  const gate = gateId('escalation', take);
  await waitAtGate(
    run,
    { type: 'gate', kind: 'escalation', path, gate, expiresAtMs, group, quorum: 1, exclude: [], failure },
    token,
  );
}
