import { Steering } from '../contract/errors';
import { Functions } from '../contract/events';
import type { JsonObject } from '../contract/json';
import { CONTROL_TIMEOUT_MS, leaseMs, PLANNER_TIMEOUT_MS, taskTimeoutMs, wholeSeconds } from '../contract/limits';
import { actionOf } from '../contract/lookup';
import type { ActionStep, Call, Manifest } from '../contract/manifest';
import { expression, PAYLOAD, type Retrier, type State } from './asl';
import { policyRetrier, retriers, waitRetrier } from './retries';

const INVOKE = 'arn:aws:states:::lambda:invoke';
const CONTROL_CRASHES = 5;
/** The sweeper expires a gate on time; the Task's own timeout only backs it up. */
const GATE_MARGIN_MS = 120_000;
/** The longest Retry-After that is waited out. */
const RETRY_AFTER_MS = 15 * 60_000;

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

const longestLeases = new WeakMap<Manifest, number>();

function leaseWait(manifest: Manifest): Retrier {
  const longest =
    longestLeases.get(manifest) ?? leaseMs(Math.max(0, ...manifest.actions.map((action) => action.timeoutMs)));
  longestLeases.set(manifest, longest);
  return waitRetrier(longest, 3);
}

export function controlTask(payload: JsonObject, own: readonly Retrier[] = []): State {
  return invoke(Functions.control, payload, taskTimeoutMs(CONTROL_TIMEOUT_MS), retriers(own, CONTROL_CRASHES));
}

/** A control Task that may have to wait for attempts in flight. */
export function settlingTask(manifest: Manifest, payload: JsonObject): State {
  return controlTask(payload, [leaseWait(manifest)]);
}

export function plannerTask(manifest: Manifest, payload: JsonObject): State {
  return invoke(
    Functions.planner,
    payload,
    taskTimeoutMs(PLANNER_TIMEOUT_MS),
    retriers([leaseWait(manifest)], CONTROL_CRASHES),
  );
}

/** When it times out it runs again, with a new token, and then finds the gate expired or its decision waiting. */
export function gateTask(payload: JsonObject, timeoutMs: number): State {
  const token = expression('$states.context.Task.Token');
  return {
    ...controlTask({ ...payload, token }),
    Resource: `${INVOKE}.waitForTaskToken`,
    TimeoutSeconds: wholeSeconds(timeoutMs + GATE_MARGIN_MS),
  };
}

function guardedTask(
  manifest: Manifest,
  call: Call,
  payload: JsonObject,
  own: Retrier[],
  attempts: number,
  settleMs = 0,
): State {
  const action = actionOf(manifest, call.action);
  const longestMs = leaseMs(action.timeoutMs) + settleMs + (action.target.kind === 'http' ? RETRY_AFTER_MS : 0);
  const retry = retriers([...own, waitRetrier(longestMs, attempts + 1)], attempts + 2);
  return invoke(Functions.actionPrefix + action.name, payload, taskTimeoutMs(action.timeoutMs), retry);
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
  return guardedTask(manifest, step.call, payload, own, mostAttempts(step));
}

export function undoTask(manifest: Manifest, call: Call, settleMs: number, payload: JsonObject): State {
  const passes = settleMs > 0 ? 2 : 1;
  const own = policyRetrier(Steering.retry, call.retry, passes);
  return guardedTask(
    manifest,
    call,
    payload,
    own,
    call.retry.attempts * passes,
    settleMs && settleMs + Math.max(...manifest.actions.map((action) => action.timeoutMs)),
  );
}
