import type { Json } from '../../contract/data/json';
import { stepKey, undoKey } from '../../contract/data/keys';
import { Errors, type Failure, SagaError, Steering, StepFailed } from '../../contract/errors';
import type { ActionEvent, RoundRef, UndoTask } from '../../contract/events';
import type { Undoing } from '../../contract/handler';
import { undoObstacle } from '../../contract/manifest/changes';
import { stepOf, undoCalls } from '../../contract/manifest/lookup';
import type { ActionStep, Call } from '../../contract/manifest/manifest';
import { parsePath } from '../../contract/manifest/paths';
import { FactKeys } from '../../ledger/fact-keys';
import type { AttemptResult, PlanAdopted } from '../../ledger/facts';
import type { Attempt, StepState } from '../../ledger/fold';
import * as status from '../../ledger/step-status';
import { awaitLeases, awaitTime, makeAttempt } from '../attempts/attempt';
import { pauseAfterJob } from '../attempts/job-leases';
import { blaming, stepFailed } from '../core/failures';
import type { GuardRuntime } from '../core/ports';
import { type Run, runOf } from '../core/run';
import { TOP_LEVEL, Variables } from '../values/variables';

const NEVER_BEGAN: readonly string[] = [
  Errors.expressionFailed,
  Errors.inputTooLarge,
  Errors.definitionChanged,
  Errors.forgotten,
];

/** The last failure of an undo that has used up this round's attempts. */
export function undoGaveUp(call: Call, undos: readonly Attempt[], round: number): AttemptResult | undefined {
  const results = undos.filter((undo) => undo.begin.round === round && status.wasCalled(undo)).map(status.resultOf);
  const failures = results.slice(results.findLastIndex((result) => result?.outcome === 'done') + 1);
  const last = failures.at(-1);
  return last?.outcome === 'rejected' || failures.length >= call.retry.attempts ? last : undefined;
}

/** Takes an undo, a mitigation or a verification one attempt further. */
export async function guardUndo(
  ports: GuardRuntime,
  { of, task }: Extract<ActionEvent, { op: 'undo' }>,
): Promise<null> {
  if (!task) return null;
  const run = await runOf(ports, of.run);
  try {
    await blaming(task.path, () => (task.step < 0 ? verify(run, of, task) : undo(run, of, task)));
  } catch (error) {
    if (error instanceof StepFailed && NEVER_BEGAN.includes(error.failure.error)) {
      await run.ledger.write({ type: 'undo-failure', path: task.path, round: of.round, failure: error.failure });
    }
    throw error;
  }
  return null;
}

async function closedFence(run: Run, of: RoundRef, path: string): Promise<Failure | undefined> {
  const isClosed = of.round > 0 && (await run.ledger.get(FactKeys.round(of.round, 'closing')));
  return isClosed ? { step: path, error: Errors.aborted, message: 'The round has closed.' } : undefined;
}

function failIfGivenUp(call: Call, undos: readonly Attempt[], of: RoundRef, path: string): void {
  const last = undoGaveUp(call, undos, of.round);
  if (last) throw stepFailed(path, last.error ?? 'Error', last.message ?? '');
}

/** `attempt` is nothing where another invocation has it. */
function retryUnlessDone(call: Call, undos: Attempt[], attempt: Attempt | undefined, of: RoundRef, path: string): void {
  if (!attempt) throw new SagaError(Steering.wait, `Another invocation is at work on ${path}.`);
  const result = status.resultOf(attempt);
  if (result?.outcome === 'done') return;
  failIfGivenUp(call, [...undos, attempt], of, path);
  throw new SagaError(Steering.retry, `${call.action} will be tried again for ${path} (${result?.error}).`);
}

async function undo(run: Run<GuardRuntime>, of: RoundRef, task: UndoTask): Promise<void> {
  const { path } = task;
  const { id, indices } = parsePath(path);
  const step = stepOf<ActionStep>(run.manifest, id);
  const call = undoCalls(step).find(({ action }) => action === task.action);
  if (!call) throw stepFailed(path, Errors.definitionChanged, `"${task.action}" is not declared for this step.`);
  const state = await run.ledger.readStep(path);
  if (task.take !== undefined && task.take !== status.takeOf(state)) return;
  const effect = status.effectOf(state);
  if (effect === 'not-done' || status.isUndone(state, step.settleMs)) return;
  const obstacle = undoObstacle(run.manifest, run.ports.deployed, step.call.action, call.action);
  if (obstacle) throw stepFailed(path, Errors.definitionChanged, obstacle);

  await awaitLeases(run, state.undos);
  const undos = status.presentUndos(state);
  const passes = undos.filter((each) => status.resultOf(each)?.outcome === 'done').length;
  if (status.isUndone(state, step.settleMs)) return;
  failIfGivenUp(call, undos, of, path);
  if (undos.at(-1)?.end?.outcome !== 'done') await pauseAfterJob(run, undos.at(-1), Steering.retry);
  awaitTime(run, undos.at(-1)?.end?.notBeforeMs, 'The target asked for more time before the next attempt.');
  // An undo runs at once and again after `settle`. A mitigation must act once, so it waits, and keeps one key.
  const settling = `${path} is undone once a late request can no longer arrive.`;
  if (passes > 0 || step.effect.kind === 'irreversible')
    awaitTime(run, status.quietAtMs(state, step.settleMs), settling);

  const done = status.lastCalled(state)?.begin;
  if (!done) return;
  const undoing: Undoing = { key: done.key, status: effect, output: status.recordedOutput(state) };
  const key = undoKey(done.key, call.action, step.effect.kind === 'irreversible' ? 0 : passes);
  const variables = new Variables(
    run,
    step,
    indices.map((index) => ({ index })),
  );
  const local = { key, output: undoing.output, undoing, failure: of.failure };
  const input = await undoInput(run, of, task, state, key, () =>
    call.with ? variables.inputFrom(call.with, local) : done.input,
  );
  const attempt = await makeAttempt(run, {
    call,
    begin: { path, phase: 'undo', key, input, round: of.round, undoes: done.key, lateSeen: status.lateCount(state) },
    earlier: state.undos,
    context: { undoing, failure: of.failure },
    vars: () => variables.vars(),
    fence: () => closedFence(run, of, path),
  });
  retryUnlessDone(call, undos, attempt, of, path);
  state.undos.push(attempt as Attempt);
  if (!status.isUndone(state, step.settleMs)) throw new SagaError(Steering.wait, settling);
}

/** One key, one input: within a round, a retry sends what the first attempt sent. */
async function undoInput(
  run: Run,
  of: RoundRef,
  task: UndoTask,
  state: StepState,
  key: string,
  authored: () => Promise<Json> | Json,
): Promise<Json> {
  const previous = state.undos.findLast(({ begin }) => begin.key === key && begin.round === of.round);
  if (previous) return previous.begin.input;
  if (!task.planned) return authored();
  if (of.round === 0) return state.undoPlan?.payload ?? null;
  const plan = await run.ledger.get<PlanAdopted>(FactKeys.round(of.round, 'plan'));
  return plan?.entries.find((entry) => entry.path === task.path)?.payload ?? null;
}

async function verify(run: Run<GuardRuntime>, of: RoundRef, { path }: UndoTask): Promise<void> {
  const call = run.manifest.rollback.verify[Number(path.split(':').at(-1))] as Call;
  const { undos } = await run.ledger.readStep(path);
  await awaitLeases(run, undos);
  if (undos.some((each) => status.resultOf(each)?.outcome === 'done')) return;
  failIfGivenUp(call, undos, of, path);
  await pauseAfterJob(run, undos.at(-1), Steering.retry);
  const variables = new Variables(run, TOP_LEVEL, []);
  const key = stepKey(run.ports.scope, run.ref.id, path, 0);
  const input = await variables.inputFrom(call.with, { key, failure: of.failure });
  const attempt = await makeAttempt(run, {
    call,
    begin: { path, phase: 'undo', key, input, round: of.round },
    earlier: undos,
    context: { failure: of.failure },
    vars: () => variables.vars(),
    fence: () => closedFence(run, of, path),
  });
  retryUnlessDone(call, undos, attempt, of, path);
}
