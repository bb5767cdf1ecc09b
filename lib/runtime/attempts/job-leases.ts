import { formatDuration } from '../../contract/data/durations';
import { digest } from '../../contract/data/keys';
import { Errors, SagaError, Steering } from '../../contract/errors';
import { JOB_ANSWERED } from '../../contract/targets';
import { FactKeys } from '../../ledger/fact-keys';
import type { AttemptResult, Begin, Fact } from '../../ledger/facts';
import type { Attempt } from '../../ledger/fold';
import { SideList } from '../../ledger/side-list';
import type { Ports } from '../core/ports';
import type { Run } from '../core/run';
import { keptUntilSeconds } from './job-handles';

// The guard writes a job's `begin` and sends it. A worker's client, a callback or an execution's event writes its `end`.

/** What a call returns in place of an output, once it has sent the job. */
export const JOB_SENT = Symbol('job sent');
/** Likewise, where only Step Functions can say whether the execution has started, or how it has ended already. */
export const JOB_UNSURE = Symbol('job unsure');

/** To any state, an order to wait. A Task with a token waits on the token, and so need not poll. */
export class AwaitsWorker extends SagaError {
  constructor(
    readonly run: Run,
    readonly begin: Begin,
  ) {
    super(Steering.wait, `A worker has ${begin.path}.`);
  }
}

/** When the worker was last heard from, the token of a Task that waits for it, or that the pause after it has begun. */
interface JobItem {
  readonly id: string;
  readonly heardAtMs?: number;
  /** Of a callback, whose time counts from when the work was started. */
  readonly dueAtMs?: number;
  readonly token?: string;
  readonly expiresAt: number;
}

const HEARD = 'heard';
const TAKEN_UP = 'taken-up';

function itemsOf({ ports, ref }: Run, { path, phase, attempt }: Begin): SideList<JobItem> {
  const name = `job#${digest(ref.id, path, phase, attempt)}`;
  return new SideList<JobItem>(ports.store, ports.scope, name, (item) => item.id);
}

/** The worker's silence counts from now. */
export async function restartSilence(run: Run, begin: Begin): Promise<void> {
  const [items, heardAtMs, callbackMs] = [itemsOf(run, begin), run.ports.now(), begin.job?.callbackMs];
  const dueAtMs = callbackMs && ((await items.get(HEARD))?.dueAtMs ?? heardAtMs + callbackMs);
  await items.put({ id: HEARD, heardAtMs, dueAtMs, expiresAt: keptUntilSeconds(begin) });
}

export async function tokensWaitingFor(run: Run, begin: Begin): Promise<string[]> {
  return (await itemsOf(run, begin).list()).flatMap((item) => item.token ?? []);
}

/** Whether a worker has the attempt, or why it is given up. Nothing for an attempt that was not sent to a worker. */
export async function jobStatus(run: Run, begin: Fact<Begin>): Promise<'alive' | AttemptResult | undefined> {
  const heard = begin.job && (await itemsOf(run, begin).get<JobItem & { heardAtMs: number }>(HEARD));
  if (!heard) return undefined;
  const { heartbeatMs = Number.POSITIVE_INFINITY } = begin.job ?? {};
  const silentAtMs = heard.heardAtMs + heartbeatMs;
  const dueAtMs = Math.min(heard.dueAtMs ?? Number.POSITIVE_INFINITY, begin.leaseEndsAtMs);
  if (run.ports.now() < Math.min(silentAtMs, dueAtMs)) return 'alive';
  const [error, message] =
    silentAtMs < dueAtMs
      ? [Errors.heartbeatMissed, `The worker was silent for more than ${formatDuration(heartbeatMs)}.`]
      : [
          Errors.timeout,
          `The worker did not answer within ${formatDuration(begin.job?.callbackMs ?? begin.timeoutMs)}.`,
        ];
  return { outcome: 'unknown', error, code: Errors.leaseExpired, message, overAtMs: heard.dueAtMs };
}

export async function hasEnded(run: Run, begin: Begin): Promise<boolean> {
  return (await run.ledger.get(FactKeys.attempt(begin, 'end'))) !== undefined;
}

/** A worker was told that the run wants the job, so some delivery of it may be at work. */
export async function noteTakenUp(run: Run, begin: Begin): Promise<void> {
  await itemsOf(run, begin).add({ id: TAKEN_UP, expiresAt: keptUntilSeconds(begin) });
}

export async function wasTakenUp(run: Run, begin: Begin): Promise<boolean> {
  return (await itemsOf(run, begin).get(TAKEN_UP)) !== undefined;
}

/** The guard learns of a job's end in a later invocation, and must still let the retrier `via` space the next attempt. */
export async function pauseAfterJob(run: Run, last: Attempt | undefined, via: string): Promise<void> {
  if (!last?.begin.job || last.end?.outcome === 'fenced') return;
  const items = itemsOf(run, last.begin);
  const isFirst =
    (await items.get(HEARD)) && (await items.add({ id: 'paused', expiresAt: keptUntilSeconds(last.begin) }));
  if (isFirst) throw new SagaError(via, `${last.begin.path} will be tried again (${last.end?.error ?? 'not yet'}).`);
}

export function wake(ports: Ports, token: string): Promise<void> {
  return ports.machines.answer(token, { error: JOB_ANSWERED, cause: 'The ledger has the answer.' });
}

/**
 * Runs the guard for a Task that only its token can end. The token is stored before the end is read, and a worker
 * writes the end before it reads the tokens, so no answer is missed.
 */
export async function guardOnToken(ports: Ports, token: string, guard: () => Promise<object | null>): Promise<null> {
  try {
    await ports.machines.answer(token, { output: JSON.parse(JSON.stringify((await guard()) ?? {})) });
  } catch (error) {
    if (!(error instanceof AwaitsWorker)) throw error;
    await itemsOf(error.run, error.begin).put({ id: digest(token), token, expiresAt: keptUntilSeconds(error.begin) });
    if (await hasEnded(error.run, error.begin)) await wake(ports, token);
  }
  return null;
}
