import { DAY_MS } from '../contract/data/durations';
import type { Action, RetryPolicy } from '../contract/manifest/manifest';
import { actionSpec } from './calls';
import { durationMs } from './duration';
import type { ActionSpec, CallSpec, RetrySpec, StepSpec } from './schema';
import type { SagaFile } from './tree';

// Settings with their defaults applied. The rules judge by the same numbers that the compiler writes.

const DEFAULT_RETRY: RetryPolicy = { attempts: 3, intervalMs: 1000, backoff: 2, jitter: false };
const DEFAULT_TIMEOUT_MS = 30_000;
/** Of an execution, and of the work behind a callback. */
const DEFAULT_JOB_MS = DAY_MS;
/** For an approval, and for a signal. */
export const DEFAULT_GATE_MS = DAY_MS;
export const DEFAULT_POLL_MS = 10_000;
/** Between two attempts, unless `maxDelay` or the first interval is longer. */
export const LONGEST_DELAY_MS = DAY_MS;

/** Later settings override earlier ones, field by field. */
export function retryPolicy(
  layers: readonly (RetrySpec | undefined)[],
  base: RetryPolicy = DEFAULT_RETRY,
): RetryPolicy {
  return layers.reduce<RetryPolicy>(
    (policy, spec) => ({
      attempts: spec?.attempts ?? policy.attempts,
      intervalMs: durationMs(spec?.interval, policy.intervalMs),
      backoff: spec?.backoff ?? policy.backoff,
      maxDelayMs: durationMs(spec?.maxDelay) ?? policy.maxDelayMs,
      jitter: spec?.jitter === undefined ? policy.jitter : /^(true|full)$/i.test(String(spec.jitter)),
    }),
    base,
  );
}

/** The policy of one use of an action. */
export function retryOf(file: SagaFile, name: string, call: Pick<CallSpec, 'retry'>): RetryPolicy {
  return retryPolicy([file.spec.defaults?.retry, actionSpec(file, name).retry, call.retry]);
}

/** The time allowed for one use of an action, without its callback's. */
export function timeoutMsOf(file: SagaFile, name: string, call: Pick<CallSpec, 'timeout'>): number {
  const action = actionSpec(file, name);
  const usual = action.stateMachine !== undefined && !action.callback ? DEFAULT_JOB_MS : DEFAULT_TIMEOUT_MS;
  return durationMs(call.timeout ?? action.timeout ?? file.spec.defaults?.timeout, usual);
}

export function callbackOf({ callback }: ActionSpec): Action['callback'] {
  return (
    callback && { timeoutMs: durationMs(callback.timeout, DEFAULT_JOB_MS), heartbeatMs: durationMs(callback.heartbeat) }
  );
}

export function settleMsOf(file: SagaFile, { settle }: Pick<StepSpec, 'settle'>): number {
  return durationMs(settle ?? file.spec.defaults?.settle, 0);
}

/** An outside agent's turn is one call, so it gets more of them. */
export function turnsOf(agent: StepSpec['agent']): number {
  return agent?.maxTurns ?? (agent?.external ? 100 : 10);
}
