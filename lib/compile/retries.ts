import { Errors, START_REFUSALS, Steering } from '../contract/errors';
import { wholeSeconds } from '../contract/limits';
import type { RetryPolicy } from '../contract/manifest/manifest';
import { LONGEST_DELAY_MS } from '../spec/defaults';
import type { Retrier } from './asl';

/** Trying these again would give the same answer. */
const FINAL: Retrier = {
  ErrorEquals: [Steering.stepFailed, Errors.definitionChanged, 'States.DataLimitExceeded'],
  MaxAttempts: 0,
};

/** Safe even for an irreversible step: the guard, not the retrier, decides whether the action is called. */
const LAMBDA_SERVICE: Retrier = {
  ErrorEquals: [
    'Lambda.TooManyRequestsException',
    'Lambda.ServiceException',
    'Lambda.AWSLambdaException',
    'Lambda.SdkClientException',
    'Lambda.ClientExecutionTimeoutException',
  ],
  MaxAttempts: 8,
  IntervalSeconds: 1,
  BackoffRate: 2,
  MaxDelaySeconds: 60,
  JitterStrategy: 'FULL',
};

/**
 * Lambda did not start the function. One in a VPC that has been idle for two weeks takes minutes to return, and those of a
 * rollback are the idle ones. This waits about an hour, since an undo that never began has not failed.
 */
export const NOT_STARTED: Retrier = {
  ErrorEquals: [
    'Lambda.TooManyRequestsException',
    'Lambda.ResourceNotReadyException',
    'Lambda.ResourceConflictException',
    'Lambda.ENINotReadyException',
    'Lambda.EC2ThrottledException',
  ],
  MaxAttempts: 35,
  IntervalSeconds: 1,
  BackoffRate: 2,
  MaxDelaySeconds: 120,
};

/** Open's own. */
export const REFUSED_START: Retrier = { ErrorEquals: [Errors.duplicate, ...START_REFUSALS], MaxAttempts: 0 };

/** `series` is how many times the policy's count can start again within one state. */
export function policyRetrier(error: string, policy: RetryPolicy, series = 1): Retrier[] {
  if (policy.attempts === 1) return [];
  const interval = wholeSeconds(policy.intervalMs);
  // A retrier keeps counting from one series to the next, so its delay is held to the policy's own longest.
  const longest = Math.min(
    Math.ceil(interval * policy.backoff ** (policy.attempts - 2)),
    Math.max(interval, wholeSeconds(LONGEST_DELAY_MS)),
  );
  return [
    {
      ErrorEquals: [error],
      MaxAttempts: (policy.attempts - 1) * series,
      IntervalSeconds: interval,
      BackoffRate: policy.backoff,
      MaxDelaySeconds: policy.maxDelayMs === undefined ? longest : wholeSeconds(policy.maxDelayMs),
      ...(policy.jitter && { JitterStrategy: 'FULL' }),
    },
  ];
}

function waitDelaySeconds(longestMs: number): number {
  return Math.max(15, wholeSeconds(longestMs / 10));
}

/** How many polls, doubling from a second, outlast a wait. */
export function pollsToOutlast(longestMs: number): number {
  const delay = waitDelaySeconds(longestMs);
  return Math.ceil(Math.log2(delay)) + Math.ceil(wholeSeconds(longestMs) / delay);
}

/** Polls until a wait of `longestMs` has run out, `times` times. `rareMs` adds polls without making them any slower. */
export function waitRetrier(longestMs: number, times: number, rareMs = 0): Retrier {
  const MaxAttempts = (pollsToOutlast(longestMs) + Math.ceil(rareMs / 1000 / waitDelaySeconds(longestMs))) * times;
  return {
    ErrorEquals: [Steering.wait],
    MaxAttempts,
    IntervalSeconds: 1,
    BackoffRate: 2,
    MaxDelaySeconds: waitDelaySeconds(longestMs),
  };
}

/** A Task's retriers: its own first, then those of every Task. `crashes` covers a function that dies or a ledger that fails. */
export function retriers(own: readonly Retrier[], crashes: number): Retrier[] {
  const rest = { ErrorEquals: ['States.ALL'], IntervalSeconds: 1, BackoffRate: 2, MaxDelaySeconds: 30 };
  // A definition's size limits a saga's steps, so no Task names Lambda's errors twice.
  return own.includes(NOT_STARTED)
    ? [...own, FINAL, { ...rest, MaxAttempts: crashes + LAMBDA_SERVICE.MaxAttempts }]
    : [...own, FINAL, LAMBDA_SERVICE, { ...rest, MaxAttempts: crashes }];
}
