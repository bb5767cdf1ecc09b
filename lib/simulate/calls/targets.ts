import { MINUTE_MS } from '../../contract/data/durations';
import { Errors } from '../../contract/errors';
import { MAX_VALUE_BYTES } from '../../contract/limits';
import { NotTaken } from '../../contract/targets';
import type { Execution } from '../../local/engine/execution';
import { JOB_SENT, JOB_UNSURE } from '../../runtime/attempts/job-leases';
import type { CallRequest } from '../../runtime/core/ports';
import { completeJob, failJob } from '../../runtime/operate/jobs';
import { faultOfCall, placeOfCall } from '../faults/call-faults';
import type { Stage } from '../stage';
import type { CallEvent } from '../trace';
import { InFlight, type Lingering } from '../world/in-flight';
import { callOf, endpointOf, errorText, phaseOf, verdictOn } from './endpoints';
import { SimulatedExecutions } from './executions';
import { arrive, failure } from './services';
import { bareRequest, detached, isBare, withContext, withoutCallbackSecret } from './wire';

const OVERSIZE = 'x'.repeat(MAX_VALUE_BYTES);
const THROTTLED_FOR_MS = { busy: 2000, 'busy-long': 10 * MINUTE_MS };
const CALL_WITHIN_MS = 3000;
const LONGEST_TASK_MS = 15 * MINUTE_MS;

/** The Task behind a call. */
export interface Caller {
  readonly execution?: Execution;
  readonly round?: number;
  /** Ends the function that makes the call. */
  die?(): never;
}

/** How long a call may be silent. A worker that misses its heartbeat has had its time. */
function patienceMs({ action, timeoutMs }: CallRequest): number {
  const { target, callback } = action;
  if (callback) return Math.min(callback.timeoutMs, callback.heartbeatMs ?? callback.timeoutMs);
  return Math.min(reachMs({ action, timeoutMs }), (target.kind === 'queue' && target.heartbeatMs) || timeoutMs);
}

/** How long after it is made, or after its execution has ended, a call can still act. */
function reachMs({ action: { target, callback }, timeoutMs }: Pick<CallRequest, 'action' | 'timeoutMs'>): number {
  if (callback) return callback.timeoutMs;
  return target.kind === 'stateMachine' ? Math.min(timeoutMs, LONGEST_TASK_MS) : timeoutMs;
}

/** The faults that strike the call which starts a callback's work. Any other strikes the work. */
const OF_START: readonly unknown[] = [
  'error',
  'outage',
  'error-late',
  'outage-late',
  'in-use',
  'dies',
  'busy',
  'busy-long',
];

/** What a target calls it when a key is in use: by the spec's own word, if it has one. */
function conflictName({ request, endpoint }: CallEvent): string {
  const listed = [...(endpoint?.call.rejects ?? []), ...(endpoint?.call.tolerates ?? [])];
  const usual = request.action.target.kind === 'http' ? 'Http.409' : 'SimulatedConflict';
  return listed.find((name) => /conflict|in.?progress/i.test(name)) ?? usual;
}

/** The way to the systems behind a saga's actions and back, with all that can go wrong on it. */
export class Targets {
  private travelling = 0;
  private readonly inFlight: InFlight<Lingering & { readonly event: CallEvent }>;

  readonly executions: SimulatedExecutions;

  constructor(private readonly stage: Stage) {
    this.executions = new SimulatedExecutions(stage);
    this.inFlight = new InFlight(stage.clock);
  }

  /** Whether every request that is sure to arrive has arrived. */
  get isQuiet(): boolean {
    return this.travelling === 0 && !this.inFlight.hasCertain;
  }

  /** How many requests have a timer for their arrival. A copy sets these again. */
  get timers(): number {
    return this.inFlight.all().filter(({ isCertain }) => isCertain).length;
  }

  copyFrom(other: Targets): void {
    this.executions.copyFrom(other.executions);
    for (const request of other.inFlight.all())
      this.inFlight.add({ ...request, arrive: () => this.land(request.event) });
  }

  async call(given: CallRequest, caller: Caller): Promise<unknown> {
    const { manifest, trace, setup } = this.stage;
    const request = withoutCallbackSecret(setup.real.has(given.action.name) ? await detached(given) : given);
    const { execution } = request;
    if (execution && this.executions.has(execution)) return JOB_UNSURE;
    const { step: path } = request.context;
    const phase = phaseOf(manifest, request);
    if (phase === 'do') setup.coverage.calledPaths.add(path);
    const endpoint = endpointOf(manifest, request);
    const isBuilt = endpoint && isBare(request) && !setup.real.has(request.action.name);
    const sent = isBuilt ? await bareRequest(request, endpoint) : withContext(request);
    for (const lingering of this.inFlight.all())
      if (this.stage.injector.visit(`request:${lingering.at}`, ['lands'])) await this.inFlight.land(lingering);
    const isConflict = this.inFlight.isInUse(sent.key);
    const { fault, error: name = '' } = isConflict ? {} : faultOfCall(this.stage, request, phase, endpoint);
    const { round } = caller;
    const event = trace.add<CallEvent>({
      is: 'call',
      path,
      phase,
      request,
      endpoint,
      sent,
      round,
      fault,
      isConflict,
      verdict: 'unknown',
    });
    const { target, callback } = request.action;
    if (execution) return this.startExecution(execution, event, caller, name);
    const isOfStart = isConflict || OF_START.includes(fault);
    if (callback ? isOfStart : target.kind !== 'queue') return this.serve(event, caller, name);
    // The work is started, and its worker answers, or falls silent.
    this.stage.clock.at(this.stage.clock.now(), () =>
      this.stage.act(({ ports }) =>
        this.serve(event, caller, name).then(
          (output) => completeJob(ports, request, callback ? this.calledBack(event, output) : output),
          (thrown: Error) => (thrown.name === Errors.timeout ? undefined : failJob(ports, request, thrown)),
        ),
      ),
    );
    return JOB_SENT;
  }

  /** Under `outage-after` the start's reply and the status event are both lost, and the execution succeeds. */
  private startExecution(execution: string, event: CallEvent, caller: Caller, error: string): symbol {
    const { fault } = event;
    if (fault === 'busy' || fault === 'busy-long') {
      event.verdict = 'rejected';
      throw new NotTaken('StateMachine.ThrottlingException', 'A simulated fault.');
    }
    if (fault === 'outage') return JOB_UNSURE;
    const isUnheard = fault === 'outage-after';
    this.executions.start(execution, !isUnheard, () =>
      this.serve(isUnheard ? Object.assign(event, { fault: undefined }) : event, caller, error).then(
        (output) => ({ output }),
        (thrown: Error) => (thrown.name === Errors.timeout ? undefined : Promise.reject(thrown)),
      ),
    );
    return isUnheard ? JOB_UNSURE : JOB_SENT;
  }

  /** What a real handler returns only says that it has started the work. */
  private calledBack({ request }: CallEvent, output: unknown): unknown {
    const { setup } = this.stage;
    return setup.real.has(request.action.name) ? setup.stubs.reply(request) : output;
  }

  private async serve(event: CallEvent, caller: Caller, error: string): Promise<unknown> {
    try {
      const output = await this.answer(event, caller, error);
      event.verdict = 'done';
      return output;
    } catch (thrown) {
      event.verdict = event.isConflict ? 'unknown' : verdictOn(callOf(this.stage.manifest, event.request), thrown);
      event.error = errorText(thrown);
      throw thrown;
    }
  }

  private async answer(event: CallEvent, caller: Caller, error: string): Promise<unknown> {
    const { stage } = this;
    const { request, fault, phase } = event;
    if (event.isConflict) throw failure(conflictName(event), 'The key is in use.');
    switch (fault) {
      case 'reject':
        throw failure(error);
      case 'named':
        // An error that is not listed under `rejects` proves nothing, so the worst case is an effect.
        if (!callOf(stage.manifest, request)?.rejects.includes(error)) await arrive(stage, event).catch(() => {});
        throw failure(error);
      case 'error':
      case 'outage':
      case 'error-late':
      case 'outage-late':
      case 'in-use':
        this.linger(event, fault !== 'error' && fault !== 'outage');
        throw failure('SimulatedError');
      case 'dies':
        this.linger(event, true);
        return caller.die?.();
      case 'busy':
      case 'busy-long':
        throw Object.assign(failure(error || 'SimulatedThrottle'), { retryAfterMs: THROTTLED_FOR_MS[fault] });
      case 'error-after':
      case 'outage-after':
      case 'gone':
        await arrive(stage, event).catch((thrown) => (event.sent.bare ? undefined : Promise.reject(thrown)));
        throw fault === 'gone' ? failure(error) : failure('SimulatedError', 'The reply was lost.');
      case 'timeout':
      case 'late':
        this.linger(event, fault === 'late');
        await this.travel(reachMs(request));
        throw failure(Errors.timeout, 'No answer came in time.');
      case 'stop':
      case 'cancel':
        stage.interrupt(fault, caller.execution);
        await this.travel(patienceMs(request) - 1);
        return arrive(stage, event);
      case 'oversize':
        await arrive(stage, event);
        return OVERSIZE;
      case 'miss':
      case 'never':
        return phase === 'verify' ? false : arrive(stage, event);
      default: {
        const ms = stage.durationMs(Math.min(patienceMs(request) - 1, CALL_WITHIN_MS));
        if (ms > 0) await this.travel(ms);
        return arrive(stage, event);
      }
    }
  }

  private async travel(ms: number): Promise<void> {
    this.travelling++;
    await this.stage.clock.sleep(ms);
    this.travelling--;
  }

  /** However early its caller gave up, a request may arrive until its timeout and `settle` have run out. */
  private linger(event: CallEvent, isCertain: boolean): void {
    const { clock } = this.stage;
    const { request, endpoint, phase } = event;
    if (!endpoint) return;
    this.inFlight.add({
      at: placeOfCall(request, phase),
      key: request.context.key,
      untilMs: clock.now() + reachMs(request) + endpoint.step.settleMs - 1,
      isCertain,
      holdsKey: event.fault === 'in-use',
      event,
      arrive: () => this.land(event),
    });
  }

  private async land(event: CallEvent): Promise<void> {
    this.stage.trace.add({ is: 'landing', path: event.path, phase: event.phase });
    await arrive(this.stage, event).catch(() => {});
  }
}
