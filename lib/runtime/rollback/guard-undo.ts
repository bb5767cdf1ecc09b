import type { Json } from '../../contract/data/json';
import { stepKey, undoKey } from '../../contract/data/keys';
import { Errors, SagaError, Steering, StepFailed } from '../../contract/errors';
import { type ActionEvent, CLEARING, type RoundRef, type UndoTask, VERIFICATION } from '../../contract/events';
import type { Undoing } from '../../contract/handler';
import { stepOf, undoCalls } from '../../contract/manifest/lookup';
import type { ActionStep, Call } from '../../contract/manifest/manifest';
import { parsePath } from '../../contract/manifest/paths';
import { FactKeys } from '../../ledger/fact-keys';
import type { AttemptResult, Begin, PlanAdopted } from '../../ledger/facts';
import { type Attempt, advancedStep, type StepState } from '../../ledger/fold';
import { type AttemptRequest, makeAttempt } from '../attempts/attempt';
import { stopIfHandedOver } from '../attempts/handover';
import { pauseAfterJob } from '../attempts/job-leases';
import { awaitLeases, awaitTime } from '../attempts/leases';
import { awaitPause, type Spacing, spacingAfter } from '../attempts/retry-pauses';
import { blaming, stepFailed } from '../core/failures';
import type { GuardRuntime } from '../core/ports';
import { type Run, runOf } from '../core/run';
import { deployObstacle } from '../protocol/authored-plan';
import { effectOf, lastCalled, lateCount, recordedOutput, succeeded, takeOf, wasCalled } from '../protocol/effects';
import { closedFence } from '../protocol/fences';
import { failUndo } from '../protocol/transitions/attempts';
import { gaveUp, nextUndoMove, remedyOf, type UndoMove } from '../protocol/undos';
import { TOP_LEVEL, Variables } from '../values/variables';
import type { Gap } from './naming';
import { gapIn } from './naming';

/** Thrown where an undo cannot begin, so that the ledger has no attempt to say why. */
const NEVER_BEGAN: readonly string[] = [
  Errors.expressionFailed,
  Errors.inputTooLarge,
  Errors.invalidRequest,
  Errors.definitionChanged,
  Errors.forgotten,
];

/** One undo, mitigation or verification, as one invocation has it. */
interface Undo {
  readonly run: Run<GuardRuntime>;
  readonly of: RoundRef;
  readonly task: UndoTask;
  readonly call: Call;
  readonly variables: Variables;
}

/** Takes an undo, a mitigation or a verification one attempt further. */
export async function guardUndo(
  ports: GuardRuntime,
  { of, task, retries }: Extract<ActionEvent, { op: 'undo' }>,
): Promise<null> {
  if (!task) return null;
  const run = await runOf(ports, of.run);
  // The chain may go on past an undo that was handed over, and this one must not overtake it.
  if (!of.halt) await stopIfHandedOver(run);
  try {
    await blaming(task.path, () => (task.step === VERIFICATION ? verify : undo)(run, of, task, retries));
  } catch (error) {
    if (error instanceof StepFailed && NEVER_BEGAN.includes(error.failure.error))
      await failUndo(run, task.path, of.round, error.failure);
    throw error;
  }
  return null;
}

async function readSettled(run: Run, path: string): Promise<StepState> {
  const state = await run.ledger.readStep(path);
  return advancedStep(state, await awaitLeases(run, state.undos));
}

function failed(path: string, result: AttemptResult | undefined): StepFailed {
  return stepFailed(path, result?.error ?? 'Error', result?.message ?? '');
}

/** Returns the state with the attempt in it. */
async function attempt(
  { run, of, task: { path, planned }, call, variables }: Undo,
  state: StepState,
  begin: Pick<Begin, 'key' | 'input' | 'undoes' | 'lateSeen' | 'lacks'>,
  context?: AttemptRequest['context'],
): Promise<StepState> {
  const made = await makeAttempt(run, {
    call,
    begin: { path, phase: 'undo', round: of.round, ...begin },
    earlier: state.undos,
    isPlanned: planned,
    context: { ...context, failure: of.failure },
    vars: () => variables.vars(),
    fence: () => closedFence(run, of.round, path),
  });
  if (!made) throw new SagaError(Steering.wait, `Another invocation is at work on ${path}.`);
  return advancedStep(state, [made.begin, made.end, made.late]);
}

function tryAgain({ call, task }: Undo, last: Attempt | undefined): SagaError {
  return new SagaError(Steering.retry, `${call.action} will be tried again for ${task.path} (${last?.end?.error}).`);
}

function spacingIn({ undos }: StepState, { round }: RoundRef, { retry }: Call): Spacing | undefined {
  const own = undos.filter(({ begin }) => begin.round === round);
  return spacingAfter(own, retry, Steering.retry);
}

async function undo(run: Run<GuardRuntime>, of: RoundRef, task: UndoTask, retries?: number): Promise<void> {
  const { path } = task;
  const { id, indices } = parsePath(path);
  const step = stepOf<ActionStep>(run.manifest, id);
  const call = undoCalls(step).find(({ action }) => action === task.action);
  if (!call) throw stepFailed(path, Errors.definitionChanged, `"${task.action}" is not declared for this step.`);
  const state = await readSettled(run, path);
  const [status, done] = [effectOf(state), lastCalled(state)?.begin];
  const isStale = task.take !== undefined && task.take !== takeOf(state);
  if (isStale || status === 'not-done' || !done || remedyOf(step, state)) return;
  const obstacle = deployObstacle(run.manifest, run.ports.deployed, { step, state }, call);
  if (obstacle) throw stepFailed(path, Errors.definitionChanged, obstacle);

  const move = nextUndoMove(run.manifest, step, call, state, of.round);
  if (move.to === 'finish') return;
  if (move.to === 'fail') throw failed(path, move.result);
  await pauseAfterJob(run, move.repeats, Steering.retry);
  awaitPause(run, retries, move.repeats && spacingIn(state, of, call));
  const waiting = `${path} is undone once its target allows it, and no request of it can still arrive.`;
  awaitTime(run, move.notBeforeMs, waiting);

  const items = indices.map((index) => ({ index }));
  const job = { run, of, task, call, variables: new Variables(run, step, items) };
  const undoing: Undoing = { key: done.key, status, output: recordedOutput(state) };
  const { key, input, lacks } = move.repeats?.begin ?? (await newPass(job, step, state, move, done, undoing));
  const after = await attempt(
    job,
    state,
    { key, input, lacks, undoes: done.key, lateSeen: lateCount(state) },
    { undoing },
  );
  const next = nextUndoMove(run.manifest, step, call, after, of.round);
  if (next.to === 'fail') throw failed(path, next.result);
  if (next.to === 'attempt') throw next.repeats ? tryAgain(job, next.repeats) : new SagaError(Steering.wait, waiting);
}

/** One key, one input: this is the only place where an undo's input is made, and each time it gets a new key. */
async function newPass(
  { run, of, task, call, variables }: Undo,
  step: ActionStep,
  state: StepState,
  { pass }: Extract<UndoMove, { to: 'attempt' }>,
  done: Begin,
  undoing: Undoing,
): Promise<Pick<Begin, 'key' | 'input' | 'lacks'>> {
  const key = undoKey(done.key, call.action, pass);
  if (task.planned) return { key, input: await plannedPayload(run, of, state) };
  const local = { key, output: undoing.output, undoing, failure: of.failure };
  const template = call.with;
  const input = template ? await variables.inputFrom(template, local) : done.input;
  const gap = await gapIn(run.manifest, step, call, recordedOutput(state), async (value) =>
    variables.evaluate({ uses: [], steps: [], ...template, value }, local),
  );
  if (!gap?.isTotal) return { key, input, lacks: gap?.lacks };
  const whys: Record<Gap['lacks'], string> = {
    $output: `Its request names the effect only by $output, and ${task.path} has none. Find out what happened, and resolve the step: as done, with its output, or as not-done.`,
    '$undoing.key': `Its request goes by $key, which is the undo's own. Write $undoing.key in the saga; for this run, undo ${task.path} by hand and resolve it as undone.`,
  };
  throw stepFailed(task.path, Errors.invalidRequest, whys[gap.lacks]);
}

async function plannedPayload(run: Run, { round }: RoundRef, { path, undoPlan }: StepState): Promise<Json> {
  if (round === CLEARING) return undoPlan?.payload ?? null;
  const plan = await run.ledger.get<PlanAdopted>(FactKeys.round(round, 'plan'));
  return plan?.entries.find((entry) => entry.path === path)?.payload ?? null;
}

async function verify(run: Run<GuardRuntime>, of: RoundRef, task: UndoTask, retries?: number): Promise<void> {
  const { path } = task;
  const call = run.manifest.rollback.verify[Number(path.split(':').at(-1))] as Call;
  const job = { run, of, task, call, variables: new Variables(run, TOP_LEVEL, []) };
  const isOver = ({ undos }: StepState): boolean => {
    const last = gaveUp(call, undos, of.round);
    if (last) throw failed(path, last);
    return undos.some(succeeded);
  };
  const state = await readSettled(run, path);
  if (isOver(state)) return;
  const previous = state.undos.findLast(wasCalled);
  await pauseAfterJob(run, previous, Steering.retry);
  awaitPause(run, retries, spacingIn(state, of, call));
  const key = stepKey(run.ports.scope, run.ref.id, path, 0);
  const input = previous
    ? previous.begin.input
    : await job.variables.inputFrom(call.with, { key, failure: of.failure });
  const after = await attempt(job, state, { key, input });
  if (!isOver(after)) throw tryAgain(job, after.undos.at(-1));
}
