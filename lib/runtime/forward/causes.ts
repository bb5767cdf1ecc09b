import { Errors, type Failure, isSteering } from '../../contract/errors';
import type { Caught } from '../../contract/events';
import { JOB_ANSWERED } from '../../contract/targets';
import { failureOf } from '../core/failures';
import type { Run } from '../core/run';
import { resultOf } from '../protocol/effects';

/**
 * Why a state failed. Where the machine ran out of retries before the guard had decided, what it caught is only the
 * guard's order to wait or to try again, and the cause is the step's own last error.
 */
export async function failureBehind(run: Run, caught: Caught): Promise<Failure> {
  const failure = failureOf(run.manifest, caught);
  if (!isSteering(failure.error) && failure.error !== JOB_ANSWERED) return failure;
  const { step } = failure;
  const attempts = step === null ? [] : (await run.ledger.readStep(step)).attempts;
  const last = attempts.map(resultOf).findLast((result) => result?.error);
  if (last?.error) return { step, error: last.error, message: last.message ?? '' };
  return { step, error: Errors.timeout, message: 'It came to no result in the time that the machine allows it.' };
}
