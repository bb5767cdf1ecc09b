import { AGENT_FUNCTION, agentFunctionTimeoutMs } from '../contract/agent';
import { MINUTE_MS } from '../contract/data/durations';
import type { JsonObject } from '../contract/data/json';
import { Steering } from '../contract/errors';
import { Functions } from '../contract/events';
import { CONTROL_TIMEOUT_MS, leaseMs, PLANNER_TIMEOUT_MS, taskTimeoutMs, wholeSeconds } from '../contract/limits';
import { awaitsExecution, heartbeatMsOf, isJob, longestAttemptMs, longestCallMs } from '../contract/manifest/jobs';
import { actionOf } from '../contract/manifest/lookup';
import type { Action, ActionStep, AgentStep, Call, Manifest } from '../contract/manifest/manifest';
import { EXECUTION_LOOKS, JOB_ANSWERED, MAX_RETRY_AFTER_MS } from '../contract/targets';
import { expression, PAYLOAD, RESULT, RETRY_COUNT, type Retrier, type State, TOKEN_SUFFIX } from './asl';
import { NOT_STARTED, policyRetrier, retriers, waitRetrier } from './retries';

const INVOKE = 'arn:aws:states:::lambda:invoke';
const CONTROL_CRASHES = 5;
/** The sweeper expires a gate on time; the Task's own timeout only backs it up. */
const GATE_MARGIN_MS = 120_000;
/** A Task's heartbeat counts from its own start, and the worker's silence only from when the job is sent. */
const HEARTBEAT_MARGIN_MS = 10_000;
const SHORTEST_LOOK_MS = 5 * MINUTE_MS;
const TOKEN = expression('$states.context.Task.Token');

function invoke(name: string, payload: JsonObject, timeoutMs: number, retry: Retrier[]): State {
  const Arguments = { FunctionName: name, Payload: payload };
  return {
    Type: 'Task',
    Resource: INVOKE,
    Arguments,
    TimeoutSeconds: wholeSeconds(timeoutMs),
    Retry: retry,
    Output: PAYLOAD,
  };
}

/** The silence after which a job's Task runs its guard again. For an execution that stands in for a lost event. */
function longestSilenceMs(action: Action, timeoutMs: number): number {
  if (awaitsExecution(action)) return Math.max(SHORTEST_LOOK_MS, timeoutMs / EXECUTION_LOOKS);
  const heartbeatMs = heartbeatMsOf(action);
  return heartbeatMs === undefined ? timeoutMs : heartbeatMs + (action.callback ? longestCallMs(action) : 0);
}

const longestLeases = new WeakMap<Manifest, number>();

function leaseWait(manifest: Manifest): Retrier {
  const longest =
    longestLeases.get(manifest) ?? leaseMs(Math.max(0, ...manifest.actions.map((action) => longestAttemptMs(action))));
  longestLeases.set(manifest, longest);
  return waitRetrier(longest, 3);
}

export function controlTask(payload: JsonObject, own: readonly Retrier[] = []): State {
  return invoke(Functions.control, payload, taskTimeoutMs(CONTROL_TIMEOUT_MS), retriers(own, CONTROL_CRASHES));
}

/** A control Task that may have to wait for attempts in flight. */
export function settlingTask(manifest: Manifest, payload: JsonObject): State {
  return controlTask(payload, [leaseWait(manifest), NOT_STARTED]);
}

export function plannerTask(manifest: Manifest, payload: JsonObject): State {
  return invoke(
    Functions.planner,
    payload,
    taskTimeoutMs(PLANNER_TIMEOUT_MS),
    retriers([leaseWait(manifest), NOT_STARTED], CONTROL_CRASHES),
  );
}

/** One visit to the agent's function, which asks the model at most one question. */
export function turnTask(manifest: Manifest, agent: AgentStep, at: JsonObject): State {
  return invoke(
    AGENT_FUNCTION,
    { op: 'turn', step: agent.id, at },
    taskTimeoutMs(agentFunctionTimeoutMs(manifest)),
    retriers(policyRetrier(Steering.retry, agent.retry), CONTROL_CRASHES),
  );
}

/** When it times out it runs again, with a new token, and then finds the gate expired or its decision waiting. */
export function gateTask(payload: JsonObject, timeoutMs: number): State {
  return {
    ...controlTask({ ...payload, token: TOKEN }),
    Resource: INVOKE + TOKEN_SUFFIX,
    TimeoutSeconds: wholeSeconds(timeoutMs + GATE_MARGIN_MS),
  };
}

function guardedTask(
  manifest: Manifest,
  call: Call,
  given: JsonObject,
  own: Retrier[],
  attempts: number,
  settleMs = 0,
  polls = 1,
): State {
  const action = actionOf(manifest, call.action);
  const name = Functions.actionPrefix + action.name;
  const payload: JsonObject = given.op === 'do' || manifest.express ? { ...given, retries: RETRY_COUNT } : given;
  const longestMs = leaseMs(longestAttemptMs(action)) + settleMs;
  const waiting = [...own, waitRetrier(longestMs, attempts + 1, MAX_RETRY_AFTER_MS)];
  if (!isJob(action)) {
    return invoke(name, payload, taskTimeoutMs(action.timeoutMs), retriers(waiting, attempts + 2));
  }
  // Neither an answer nor a timeout decides anything: each only runs the guard again, which reads the ledger.
  const again: Retrier = {
    ErrorEquals: [JOB_ANSWERED, 'States.Timeout'],
    MaxAttempts: 2 * (attempts * polls + 1) + (awaitsExecution(action) ? EXECUTION_LOOKS * attempts * polls : 0),
    IntervalSeconds: 1,
    BackoffRate: 1,
  };
  // The recovery machine has one state for all of an action's undos.
  const timeoutMs = taskTimeoutMs(longestAttemptMs(action, payload.op === 'do' ? call.timeoutMs : action.timeoutMs));
  const heartbeatSeconds = wholeSeconds(longestSilenceMs(action, timeoutMs) + HEARTBEAT_MARGIN_MS);
  return {
    ...invoke(name, { ...payload, token: TOKEN }, timeoutMs, retriers([...waiting, again], attempts + 2)),
    Resource: INVOKE + TOKEN_SUFFIX,
    ...(heartbeatSeconds < wholeSeconds(timeoutMs) && { HeartbeatSeconds: heartbeatSeconds }),
    Output: RESULT,
  };
}

export function mostAttempts(step: ActionStep): number {
  return Math.max(step.call.retry.attempts, ...step.onError.map((rule) => rule.retry?.attempts ?? 0));
}

export function stepTask(manifest: Manifest, step: ActionStep, payload: JsonObject): State {
  const polls = step.until?.maxPolls ?? 1;
  const own = [
    ...policyRetrier(Steering.retry, step.call.retry, polls),
    ...step.onError.flatMap((rule, index) =>
      rule.retry ? policyRetrier(`${Steering.retry}.${index}`, rule.retry, polls) : [],
    ),
  ];
  if (step.until)
    own.push({
      ErrorEquals: [Steering.poll],
      MaxAttempts: polls,
      IntervalSeconds: wholeSeconds(step.until.everyMs),
      BackoffRate: 1,
    });
  if (step.find) own.push({ ErrorEquals: [Steering.find], MaxAttempts: 0 });
  return guardedTask(manifest, step.call, payload, own, mostAttempts(step), 0, polls);
}

/** The longest that a miss of the step's `find` can have to wait for quiet. */
export function longestQuietMs(manifest: Pick<Manifest, 'actions'>, step: ActionStep): number {
  return leaseMs(longestAttemptMs(actionOf(manifest, step.call.action))) + step.settleMs;
}

/** An inquiry may use its attempts twice: at once, and when the step is quiet. */
export function findTask(manifest: Manifest, call: Call, quietMs: number, payload: JsonObject): State {
  return guardedTask(
    manifest,
    call,
    payload,
    [...policyRetrier(Steering.retry, call.retry, 2), NOT_STARTED],
    2 * call.retry.attempts,
    quietMs,
  );
}

export function undoTask(manifest: Manifest, call: Call, settleMs: number, payload: JsonObject): State {
  const passes = settleMs > 0 ? 2 : 1;
  const own = [...policyRetrier(Steering.retry, call.retry, passes), NOT_STARTED];
  return guardedTask(
    manifest,
    call,
    payload,
    own,
    call.retry.attempts * passes,
    settleMs &&
      settleMs + Math.max(...manifest.actions.map(({ timeoutMs, callback }) => timeoutMs + (callback?.timeoutMs ?? 0))),
  );
}
