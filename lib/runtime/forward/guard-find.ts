import { Errors, SagaError, Steering, StepFailed } from '../../contract/errors';
import { type ActionEvent, CLEARING, indicesAt } from '../../contract/events';
import { stepOf } from '../../contract/manifest/lookup';
import type { ActionStep, Find } from '../../contract/manifest/manifest';
import { parsePath, pathOf } from '../../contract/manifest/paths';
import { type Attempt, advancedStep, emptyStep, type StepState } from '../../ledger/fold';
import { makeAttempt } from '../attempts/attempt';
import { pauseAfterJob } from '../attempts/job-leases';
import { awaitLeases, awaitTime } from '../attempts/leases';
import { awaitPause, spacingAfter } from '../attempts/retry-pauses';
import { blaming, stepFailed } from '../core/failures';
import type { GuardRuntime } from '../core/ports';
import { type Run, runOf } from '../core/run';
import { deployObstacle } from '../protocol/authored-plan';
import { lastCalled, lateCount } from '../protocol/effects';
import { closedFence, forwardFence } from '../protocol/fences';
import { type LookMove, nextLook } from '../protocol/inquiries';
import { stepStandings } from '../protocol/step-standing';
import { refuseAttempt } from '../protocol/transitions/attempts';
import { readWithCovers } from '../values/outputs';
import { Variables } from '../values/variables';

type FindEvent = Extract<ActionEvent, { op: 'find' | 'look' }>;

/** These keep a question from being asked at all. They are recorded as its failure, so that the run goes on without it. */
const UNASKABLE: readonly string[] = [
  Errors.expressionFailed,
  Errors.inputTooLarge,
  Errors.definitionChanged,
  Errors.forgotten,
];

/** Takes a step's `find` one attempt further. What the answer means is for whoever reads the ledger next. */
export async function guardFind(ports: GuardRuntime, event: FindEvent): Promise<null> {
  const isForward = event.op === 'find';
  const run = await runOf(ports, isForward ? event.at.run : event.of.run);
  const round = isForward ? CLEARING : event.of.round;
  const { id, indices } = isForward ? { id: event.step, indices: indicesAt(event.at) } : parsePath(event.task.path);
  const step = stepOf<ActionStep>(run.manifest, id);
  const path = pathOf(step, indices);
  const states = await readWithCovers(run, step, indices);
  const moveAt = (state: StepState): LookMove => {
    const standings = stepStandings(run.manifest, new Map([...states, [path, state]]));
    return nextLook(
      standings.find((each) => each.path === path),
      round,
    );
  };
  const read = states.get(path) ?? emptyStep(path);
  const state = advancedStep(read, await awaitLeases(run, [...read.attempts, ...read.undos, ...read.looks]));

  let move = moveAt(state);
  if (move.to === 'look') {
    const forbidden = await fence(run, round, path);
    if (forbidden) throw new StepFailed(forbidden);
    await pauseAfterJob(run, move.retries, Steering.retry);
    const { inquiry } = move.look;
    const asked = move.retries ? state.looks.filter(({ begin }) => begin.look?.inquiry === inquiry) : [];
    awaitPause(run, event.retries, spacingAfter(asked, (step.find as Find).retry, Steering.retry));
    awaitTime(run, move.notBeforeMs, `${path} is looked for once no request of it can still arrive.`);
    const made = await look(run, step, state, move, round);
    if (!made) throw new SagaError(Steering.wait, `Another invocation is looking for ${path}.`);
    move = moveAt(advancedStep(state, [made.begin, made.end]));
  }
  if (move.to === 'look')
    throw new SagaError(move.retries ? Steering.retry : Steering.wait, `${path} will be looked for again.`);
  if (move.isStillThere)
    throw stepFailed(path, Errors.stillThere, `${step.find?.action} still finds it after its undo.`);
  return null;
}

function fence(run: Run, round: number, path: string): ReturnType<typeof forwardFence> {
  return round === CLEARING ? forwardFence(run, path) : closedFence(run, round, path);
}

async function look(
  run: Run<GuardRuntime>,
  step: ActionStep,
  state: StepState,
  move: Extract<LookMove, { to: 'look' }>,
  round: number,
): Promise<Attempt | undefined> {
  const { path } = state;
  const call = step.find as Find;
  const { key, input: stepInput } = (lastCalled(state) as Attempt).begin;
  const variables = Variables.ofFind(run, step, parsePath(path).indices);
  const isQuiet = run.ports.now() >= move.quietAtMs;
  const begin = {
    path,
    phase: 'find',
    key,
    round,
    lateSeen: lateCount(state),
    look: { ...move.look, isQuiet },
  } as const;
  try {
    // A find that points elsewhere would miss, and that would pass for proof.
    const obstacle = deployObstacle(run.manifest, run.ports.deployed, { step, state }, call);
    if (obstacle) throw stepFailed(path, Errors.definitionChanged, obstacle);
    const input = call.with ? await blaming(path, () => variables.inputFrom(call.with, { key })) : stepInput;
    return await makeAttempt(run, {
      call,
      begin: { ...begin, input },
      earlier: state.looks,
      vars: () => variables.vars(),
      fence: () => fence(run, round, path),
    });
  } catch (error) {
    if (!(error instanceof StepFailed && UNASKABLE.includes(error.failure.error))) throw error;
    return refuseAttempt(run, { ...begin, action: call.action, attempt: state.looks.length + 1 }, error.failure);
  }
}
