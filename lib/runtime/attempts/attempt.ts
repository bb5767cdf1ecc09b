import { fitsIn, type Json, type JsonObject, toJson } from '../../contract/data/json';
import { Errors, type Failure, messageOf, SagaError, Steering } from '../../contract/errors';
import { leaseMs, MAX_VALUE_BYTES } from '../../contract/limits';
import { actionOf, findAction } from '../../contract/manifest/lookup';
import type { Call } from '../../contract/manifest/manifest';
import { InvalidRequest, SEND_JOB_MS } from '../../contract/targets';
import { keyOf } from '../../ledger/fact-keys';
import type { AttemptResult, Begin } from '../../ledger/facts';
import type { Attempt } from '../../ledger/fold';
import { wasCalled } from '../../ledger/step-status';
import { clip, isListed, stepFailed } from '../core/failures';
import type { CallRequest, GuardRuntime } from '../core/ports';
import type { Run } from '../core/run';
import { sagaInputAt } from '../values/saga-input';
import { AwaitsWorker, JOB_SENT, jobStatus, restartSilence } from './job-leases';

export interface AttemptRequest {
  readonly call: Call;
  readonly begin: Omit<Begin, 'type' | 'attempt' | 'action' | 'timeoutMs' | 'leaseEndsAtMs'>;
  /** Every earlier attempt of this phase. */
  readonly earlier: readonly Attempt[];
  readonly context?: Pick<CallRequest['context'], 'undoing' | 'failure'>;
  vars(): Promise<JsonObject>;
  /** Reads whatever may forbid the call, and says why it does. */
  fence(): Promise<Failure | undefined>;
}

/**
 * The fence: write `begin`, then read what forbids, then act, then write `end`. Whoever forbids writes first and reads
 * the begins after, so one of the two always sees the other. Returns nothing if another invocation has this attempt.
 */
export async function makeAttempt(run: Run<GuardRuntime>, request: AttemptRequest): Promise<Attempt | undefined> {
  const { ports, ledger } = run;
  const { call, earlier } = request;
  const { path, phase, input, key } = request.begin;
  if (!fitsIn(MAX_VALUE_BYTES, input)) {
    throw stepFailed(
      path,
      Errors.inputTooLarge,
      `The input is over ${MAX_VALUE_BYTES} bytes. Pass a reference to the data.`,
    );
  }
  if (ledger.vault.isErased) throw stepFailed(path, Errors.forgotten, "The run's sensitive data has been erased.");
  const action = findAction(ports.deployed, call.action) ?? actionOf(run.manifest, call.action);
  const id = { path, phase, attempt: earlier.length + 1 };
  const { target } = action;
  const { rejects, tolerates } = call;
  const job = target.kind === 'queue' ? { heartbeatMs: target.heartbeatMs, rejects, tolerates } : undefined;
  const leaseEndsAtMs = ports.now() + leaseMs(Math.max(job ? SEND_JOB_MS : action.timeoutMs, call.timeoutMs));
  const { fact: begin, won } = await ledger.write<Begin>({
    type: 'begin',
    ...request.begin,
    ...id,
    action: action.name,
    timeoutMs: call.timeoutMs,
    leaseEndsAtMs,
    ...(job && { job }),
  });
  if (!won) return undefined;

  try {
    const forbidden = await request.fence();
    if (forbidden) throw stepFailed(forbidden.step, forbidden.error, forbidden.message);
    if (ports.now() + call.timeoutMs > leaseEndsAtMs)
      throw new SagaError(Steering.wait, 'Too little of the lease is left.');
  } catch (error) {
    await ledger.write({ type: 'end', ...id, outcome: 'fenced' });
    throw error;
  }

  const attempt = earlier.filter((each) => wasCalled(each) && each.begin.key === key).length + 1;
  const context = {
    run: run.ref.id,
    step: path,
    key,
    attempt,
    correlationId: run.ref.correlationId,
    ...request.context,
  };
  let result: AttemptResult | undefined;
  try {
    const output = await ports.call({
      action,
      input,
      context,
      ref: { saga: ports.scope, run: run.ref.id, ...id },
      timeoutMs: call.timeoutMs,
      isUnknown: (error) => resultOfError(call, error, 0).outcome === 'unknown',
      vars: request.vars,
      sagaInput: () => sagaInputAt(run, path),
    });
    if (output !== JOB_SENT) result = resultOfOutput(output);
  } catch (error) {
    result = resultOfError(call, error, ports.now());
  }
  if (!result) {
    await restartSilence(run, begin);
    throw new AwaitsWorker(run, begin);
  }
  run.log('attempt', { step: path, phase, attempt, action: action.name, outcome: result.outcome, error: result.error });
  return endAttempt(run, { begin }, result);
}

/** Records a result. One that comes after the attempt was given up for dead is a late effect, which the sweeper undoes. */
export async function endAttempt(run: Run, { begin }: Attempt, raw: AttemptResult): Promise<Attempt> {
  // A message travels on through the machine, so it is masked for good.
  const result = raw.message ? { ...raw, message: run.ledger.vault.hide(raw.message) } : raw;
  const id = { path: begin.path, phase: begin.phase, attempt: begin.attempt };
  const { fact: end, won } = await run.ledger.write({ type: 'end' as const, ...id, ...result });
  // A worker may also answer twice, or answer a job whose sending seemed to fail.
  const isNews = end.outcome !== 'done' && (result.outcome === 'done' || result.error !== end.error);
  if (won || result.outcome === 'rejected' || !isNews) return { begin, end };
  const late = { ...id, ...result, type: 'late' as const };
  if (begin.phase === 'do')
    await run.work.put({ kind: 'late', run: run.ref.id, path: id.path, fact: keyOf(late), sinceMs: run.ports.now() });
  return { begin, end, late: (await run.ledger.write(late)).fact };
}

export function resultOfOutput(output: unknown): AttemptResult {
  let json: Json;
  try {
    json = toJson(output);
  } catch (error) {
    return {
      outcome: 'done',
      error: Errors.invalidOutput,
      message: clip(`The output is not JSON: ${messageOf(error)}`),
    };
  }
  if (fitsIn(MAX_VALUE_BYTES, json)) return { outcome: 'done', output: json };
  const message = `The output is over ${MAX_VALUE_BYTES} bytes. Store the data elsewhere and return a reference.`;
  return { outcome: 'done', error: Errors.outputTooLarge, message };
}

export function resultOfError(
  call: Pick<Call, 'rejects' | 'tolerates'>,
  thrown: unknown,
  nowMs: number,
): AttemptResult {
  if (thrown instanceof InvalidRequest)
    return { outcome: 'rejected', error: thrown.name, message: clip(thrown.message) };
  const { name, code, retryAfterMs } = (thrown ?? {}) as { name?: unknown; code?: unknown; retryAfterMs?: unknown };
  const [own, coded] = [name, code].map((each) =>
    typeof each === 'string' || typeof each === 'number' ? String(each).slice(0, 200) : undefined,
  );
  // A plain Error with a code is known by its code.
  const error = (own === 'Error' ? coded : own) || coded || 'Error';
  const named = { error, code: error === coded ? own : coded };
  const outcome = isListed(call.tolerates, named) ? 'done' : isListed(call.rejects, named) ? 'rejected' : 'unknown';
  const notBeforeMs = typeof retryAfterMs === 'number' ? nowMs + retryAfterMs : undefined;
  return { outcome, ...named, message: clip(messageOf(thrown)), notBeforeMs };
}

/** Gives up attempts whose lease has ended, in place. Makes the machine wait if one is still alive. */
export async function awaitLeases(run: Run, attempts: readonly Attempt[]): Promise<void> {
  for (const attempt of attempts) {
    if (attempt.end) continue;
    const { path, phase, attempt: number, leaseEndsAtMs } = attempt.begin;
    const job = await jobStatus(run, attempt.begin);
    if (job === 'alive') throw new AwaitsWorker(run, attempt.begin);
    if (!job && run.ports.now() < leaseEndsAtMs)
      throw new SagaError(Steering.wait, `An attempt of ${path} is still running.`);
    const message = 'The attempt never reported back: it crashed or ran out of time.';
    const end = {
      type: 'end',
      path,
      phase,
      attempt: number,
      outcome: 'unknown',
      error: Errors.leaseExpired,
      message,
      ...job,
    } as const;
    attempt.end = (await run.ledger.write(end)).fact;
  }
}

export function awaitTime(run: Run, notBeforeMs: number | undefined, why: string): void {
  if (notBeforeMs !== undefined && run.ports.now() < notBeforeMs) throw new SagaError(Steering.wait, why);
}
