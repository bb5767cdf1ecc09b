import { canonicalJson, type Json } from '../../contract/data/json';
import { Errors, SagaError } from '../../contract/errors';
import { FactKeys } from '../../ledger/fact-keys';
import type { AttemptResult, Begin, Fact } from '../../ledger/facts';
import { type Attempt, attemptsIn } from '../../ledger/fold';
import { isKnownEnding, resultOfEnding } from '../attempts/executions';
import { jobByHandle } from '../attempts/job-handles';
import {
  hasEnded,
  jobStatus,
  noteTakenUp,
  restartSilence,
  tokensWaitingFor,
  wake,
  wasTakenUp,
} from '../attempts/job-leases';
import { resultOfReply } from '../attempts/replies';
import { doubtBefore, resultOfError } from '../attempts/results';
import { hiddenName } from '../core/error-names';
import type { CallContext, ExecutionEnding, JobRef, Ports } from '../core/ports';
import { findRun, type Run } from '../core/run';
import { forwardFence } from '../protocol/fences';
import { giveUpAttempt, reportAttempt } from '../protocol/transitions/attempts';

/** The body of a queue target's message. */
export interface Job<Input = Json> {
  readonly action: string;
  readonly input: Input;
  readonly context: CallContext;
  readonly ref: JobRef;
}

/** A job, or its message's body as it came. */
export type JobLike = string | Pick<Job, 'ref'>;

function refIn(job: JobLike): JobRef {
  let ref: Partial<JobRef> | undefined;
  try {
    ref = (typeof job === 'string' ? JSON.parse(job) : job)?.ref;
  } catch {
    // Refused below, like any other value that is no job.
  }
  const hasNames = [ref?.saga, ref?.run, ref?.path, ref?.phase].every((part) => typeof part === 'string');
  if (hasNames && Number.isInteger(ref?.attempt)) return ref as JobRef;
  throw new SagaError(Errors.unknownJob, "This is not a job. Pass the body of the queue's message, parsed or not.");
}

export async function findJob(ports: Ports, job: JobLike): Promise<{ run: Run; begin: Fact<Begin> }> {
  const { saga, run: id, path, phase, attempt } = refIn(job);
  if (saga !== ports.scope) {
    throw new SagaError(
      Errors.unknownJob,
      `The job is from ${saga}, and this client has the address of ${ports.scope}.`,
    );
  }
  const run = await findRun(ports, id);
  const begin = await run.ledger.get<Begin>(FactKeys.attempt({ path, phase, attempt }, 'begin'));
  if (!begin?.job) throw new SagaError(Errors.unknownJob, `Run ${JSON.stringify(id)} sent no such job for ${path}.`);
  return { run, begin };
}

/** `late`: the attempt had been given up, and the run deals with the effect all the same. `ignored`: it was no news. */
export type Taken = 'recorded' | 'late' | 'ignored';

/** A target that honours keys does the work once, and may well tell only the URL of the first attempt that it got. */
async function openRetries(run: Run, begin: Begin): Promise<Attempt[]> {
  if (begin.job?.callbackMs === undefined) return [];
  const attempts = attemptsIn(await run.ledger.readStep(begin.path), begin.phase);
  return attempts.filter((each) => !each.end && each.begin.key === begin.key && each.begin.attempt > begin.attempt);
}

/** They stay unknown, since each may have a worker of its own. */
async function endRetries(run: Run, begin: Begin): Promise<void> {
  const message = 'An earlier attempt under this key has answered.';
  for (const retry of await openRetries(run, begin)) {
    await giveUpAttempt(run, retry.begin, { outcome: 'unknown', error: Errors.leaseExpired, message });
    await wakeAll(run, retry.begin);
  }
}

/** Safe to repeat, and worth repeating after an error: a second call wakes a machine that the first did not. */
async function answer(run: Run, begin: Fact<Begin>, given: AttemptResult): Promise<Taken> {
  // A queue may deliver its job again. A callback's word ends the work, but for a request that it may have lost.
  const { callbackMs } = begin.job ?? {};
  const isOwnWord = given.outcome === 'unknown' || undefined;
  const result =
    callbackMs === undefined
      ? given
      : { ...given, isOwnWord, overAtMs: run.ports.now() + begin.timeoutMs - callbackMs };
  await run.ledger.learnSecrets(FactKeys.opening);
  const { end, late } = await reportAttempt(run, begin, result);
  run.log('job', { step: begin.path, phase: begin.phase, outcome: result.outcome, isLate: late !== undefined });
  if (late?.outcome === 'done') await endRetries(run, begin);
  await wakeAll(run, begin);
  const says = ({ outcome, output, error }: AttemptResult): string =>
    canonicalJson([outcome, output, error && hiddenName(run, error)]);
  return late ? 'late' : end && says(end) === says(result) ? 'recorded' : 'ignored';
}

export async function wakeAll(run: Run, begin: Begin): Promise<void> {
  for (const token of await tokensWaitingFor(run, begin)) await wake(run.ports, token);
}

/**
 * The attempt is unknown, because an earlier delivery may have acted; but only one that a heartbeat let begin is waited
 * for. An attempt that has ended is left as it is.
 */
export async function declineJob(ports: Ports, job: JobLike): Promise<void> {
  const { run, begin } = await findJob(ports, job);
  const result = { outcome: 'unknown', error: Errors.jobDeclined, message: 'The worker declined the job.' } as const;
  await giveUpAttempt(run, begin, (await wasTakenUp(run, begin)) ? result : { ...result, isQuiet: true });
  await wakeAll(run, begin);
}

export async function completeJob(ports: Ports, job: JobLike, output: unknown): Promise<Taken> {
  const { run, begin } = await findJob(ports, job);
  return answer(run, begin, await resultOfReply(run, begin, output));
}

/** `error` is what a handler would have thrown, or just its name. */
export async function failJob(ports: Ports, job: JobLike, error: unknown): Promise<Taken> {
  const { run, begin } = await findJob(ports, job);
  const thrown = typeof error === 'string' ? { name: error, message: 'The worker reported a failure.' } : error;
  const doubt = doubtBefore(run.manifest, begin, attemptsIn(await run.ledger.readStep(begin.path), begin.phase));
  return answer(run, begin, resultOfError({ rejects: [], tolerates: [], ...begin.job }, thrown, doubt, ports.now()));
}

/** Ends the attempt that started an execution, if this saga did and it has ended. Without `told`, Step Functions is asked. */
export async function collectExecution(ports: Ports, execution: string, told?: ExecutionEnding): Promise<void> {
  const ref = await jobByHandle(ports, execution);
  const ending = ref && (told ?? (await ports.executions?.describe(execution)));
  if (!ref || !ending || ending === 'running') return;
  const { run, begin } = await findJob(ports, { ref });
  const attempt = attemptsIn(await run.ledger.readStep(begin.path), begin.phase)[begin.attempt - 1];
  const result = await resultOfEnding(run, begin, ending);
  await (isKnownEnding(attempt, result) ? wakeAll(run, begin) : answer(run, begin, result));
}

/** Keeps the attempt alive, and says whether the run still wants its work. */
export async function heartbeatJob(ports: Ports, job: JobLike): Promise<boolean> {
  const { run, begin: own } = await findJob(ports, job);
  const begin = (await openRetries(run, own)).at(-1)?.begin ?? own;
  const isGivenUp = typeof (await jobStatus(run, begin)) === 'object';
  // A rollback waits for this worker only until its own time is up, whatever a retry has been given.
  if (isGivenUp || ports.now() >= own.atMs + own.timeoutMs || (await hasEnded(run, begin))) return false;
  await restartSilence(run, begin);
  for (const token of await tokensWaitingFor(run, begin)) await ports.machines.heartbeat?.(token);
  const isWanted = begin.phase !== 'do' || !(await forwardFence(run, begin.path));
  if (isWanted) await noteTakenUp(run, begin);
  return isWanted;
}
