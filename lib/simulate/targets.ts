import { Errors, messageOf } from '../contract/errors';
import type { Undoing } from '../contract/handler';
import { MAX_VALUE_BYTES } from '../contract/limits';
import type { Execution } from '../local/engine/execution';
import { JOB_SENT } from '../runtime/attempts/job-leases';
import type { CallRequest } from '../runtime/core/ports';
import { completeJob, failJob } from '../runtime/operate/jobs';
import { faultOfCall } from './faults/call-faults';
import type { Stage } from './stage';
import { missing } from './stand-ins/stubs';
import type { CallEvent } from './trace';
import { actionStepAt, callOf, phaseOf, verdictOn } from './world';

const OVERSIZE = 'x'.repeat(MAX_VALUE_BYTES);
const THROTTLED_FOR_MS = 2000;
const CALL_WITHIN_MS = 3000;

/** The Task behind a call. */
export interface Caller {
  readonly execution?: Execution;
  readonly round?: number;
}

/** How long a call may be silent. A worker that misses its heartbeat has had its time. */
function patienceMs({ action: { target }, timeoutMs }: CallRequest): number {
  return Math.min(timeoutMs, (target.kind === 'queue' && target.heartbeatMs) || timeoutMs);
}

/** The guard reads only an error's fields, and a stack costs more than the rest of a call. */
function failure(name: string, message = 'A simulated fault.'): Error {
  return { name, message };
}

function describe(error: unknown): string {
  return `${(error as Error | undefined)?.name ?? 'Error'}: ${messageOf(error)}`;
}

function circumstanceOf({ status, output }: Undoing): string {
  if (status === 'unknown') return 'when the step was unknown';
  return output === undefined ? "when the step's output was too large to keep" : 'with no fault in it';
}

/** The systems behind a saga's actions, with all that can go wrong on the way to them and back. */
export class Targets {
  private travelling = 0;
  /** By key, what loses the request that is still to arrive late. */
  private readonly lateRequests = new Map<string, () => void>();

  constructor(private readonly stage: Stage) {}

  /** Whether every request that was sent has arrived. */
  get isQuiet(): boolean {
    return this.travelling === 0 && this.lateRequests.size === 0;
  }

  async call(request: CallRequest, caller: Caller): Promise<unknown> {
    const { manifest, trace } = this.stage;
    const { coverage } = this.stage.setup;
    const { step: path } = request.context;
    const phase = phaseOf(manifest, request);
    if (phase === 'do') coverage.calledPaths.add(path);
    const { fault, error: name } = faultOfCall(this.stage, request, phase);
    const event = trace.add<CallEvent>({
      is: 'call',
      path,
      phase,
      request,
      round: caller.round,
      fault,
      verdict: 'unknown',
    });
    if (request.action.target.kind !== 'queue') return this.serve(event, caller, name);
    // The message is sent, and its worker answers through the client, or falls silent.
    this.stage.clock.at(this.stage.clock.now(), () =>
      this.stage.act(({ ports }) =>
        this.serve(event, caller, name).then(
          (output) => completeJob(ports, request, output),
          (thrown: Error) => (thrown.name === Errors.timeout ? undefined : failJob(ports, request, thrown)),
        ),
      ),
    );
    return JOB_SENT;
  }

  private async serve(event: CallEvent, caller: Caller, error: string): Promise<unknown> {
    try {
      const output = await this.answer(event, caller, error);
      event.verdict = 'done';
      return output;
    } catch (thrown) {
      event.verdict = verdictOn(callOf(this.stage.manifest, event.request), thrown);
      event.error = describe(thrown);
      throw thrown;
    }
  }

  private async answer(event: CallEvent, caller: Caller, error: string): Promise<unknown> {
    const { request, fault, phase } = event;
    switch (fault) {
      case 'reject':
        throw failure(error);
      case 'named':
        // An error that is not listed under `rejects` proves nothing, so the worst case is an effect.
        if (!callOf(this.stage.manifest, request)?.rejects.includes(error)) await this.arrive(event).catch(() => {});
        throw failure(error);
      case 'error':
      case 'outage':
        throw failure('SimulatedError');
      case 'busy':
        throw Object.assign(failure('SimulatedThrottle'), { retryAfterMs: THROTTLED_FOR_MS });
      case 'error-after':
      case 'outage-after':
      case 'gone':
        await this.arrive(event);
        throw fault === 'gone' ? failure(error) : failure('SimulatedError', 'The reply was lost.');
      case 'timeout':
      case 'late':
        return this.timeOut(event);
      case 'stop':
      case 'cancel':
        this.stage.interrupt(fault, caller.execution);
        await this.travel(patienceMs(request) - 1);
        return this.arrive(event);
      case 'miss':
      case 'never':
        return phase === 'verify' ? false : missing(await this.arrive(event));
      case 'oversize':
        await this.arrive(event);
        return OVERSIZE;
      default: {
        const ms = this.stage.durationMs(Math.min(patienceMs(request) - 1, CALL_WITHIN_MS));
        if (ms > 0) await this.travel(ms);
        return this.arrive(event);
      }
    }
  }

  private async travel(ms: number): Promise<void> {
    this.travelling++;
    await this.stage.clock.sleep(ms);
    this.travelling--;
  }

  private async timeOut(event: CallEvent): Promise<never> {
    const { clock, manifest, trace } = this.stage;
    const { request, path, phase } = event;
    if (event.fault === 'late') {
      const { key } = request.context;
      const settleMs = phase === 'do' ? (actionStepAt(manifest, path)?.settleMs ?? 0) : 0;
      // An earlier request that arrived would use up the key, and make this one harmless.
      this.lateRequests.get(key)?.();
      const cancel = clock.at(clock.now() + patienceMs(request) + settleMs - 1, () => {
        this.lateRequests.delete(key);
        trace.add({ is: 'landing', path, phase });
        clock.track(this.arrive(event).catch(() => {}));
      });
      this.lateRequests.set(key, cancel);
    }
    await this.travel(request.timeoutMs);
    throw failure(Errors.timeout, 'No answer came in time.');
  }

  /** The request reaches its target. */
  private async arrive({ request, path }: CallEvent): Promise<unknown> {
    const { world, manifest, trace } = this.stage;
    const { real, stubs } = this.stage.setup;
    const { action, context } = request;
    const handler = real.get(action.name);
    if (!handler) {
      world.apply(request);
      return stubs.reply(request);
    }
    const isFine = (error: unknown): boolean => verdictOn(callOf(manifest, request), error) === 'done';
    const complain = (when: string, error: unknown): void =>
      trace.breach('undo', `${action.name} failed for ${path} ${when}: ${describe(error)}`);
    let output: unknown;
    try {
      output = await handler(request);
    } catch (error) {
      if (isFine(error)) world.apply(request);
      else if (context.undoing) complain(circumstanceOf(context.undoing), error);
      throw error;
    }
    world.apply(request);
    if (!context.undoing) return output;
    try {
      await handler({ ...request, context: { ...context, attempt: context.attempt + 1 } });
    } catch (error) {
      if (!isFine(error)) complain('when it was called a second time', error);
    }
    return output;
  }
}
