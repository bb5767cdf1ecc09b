import { setTimeout as pause } from 'node:timers/promises';
import { formatDuration } from '../contract/data/durations';
import { wholeSeconds } from '../contract/limits';
import type { Manifest } from '../contract/manifest/manifest';
import { actionStepAt } from '../contract/manifest/paths';
import type { CallAction, CallRequest } from '../runtime/core/ports';
import { wasNeverSent } from '../targets/never-sent';
import { realTime } from './engine/clock';

/** A real request of a step, or of its undo, that may still reach its target. */
export interface Flight {
  readonly path: string;
  /** By the computer's clock, not the run's. */
  readonly untilMs: number;
}

/** Makes a call, and calls `sending` before anything of it leaves this process. */
export type LocalCall = (request: CallRequest, sending: () => void) => Promise<unknown>;

/** The longest delay that a timer takes. */
const MAX_PAUSE_MS = 2 ** 31 - 1;

export function settleMsAt(manifest: Manifest, path: string): number {
  return actionStepAt(manifest, path)?.settleMs ?? 0;
}

export function lastToLand(flights: Iterable<Flight> = []): Flight | undefined {
  return [...flights].filter(({ untilMs }) => untilMs > realTime()).sort((a, b) => b.untilMs - a.untilMs)[0];
}

/**
 * A run's real requests in flight. They do not say how long the run waits, which the machine decides; they say until
 * when its clock may not skip. So each lasts as long as its attempt could possibly need to become quiet.
 */
export class InFlight {
  private readonly flights: Set<Flight>;
  private announcedUntilMs = 0;

  constructor(
    private readonly manifest: Manifest,
    saved: readonly Flight[] | undefined,
    private readonly save: (flights: readonly Flight[]) => void,
    private readonly warn?: (message: string) => void,
  ) {
    this.flights = new Set(saved);
  }

  watching(call: LocalCall): CallAction {
    return async (request) => {
      // A find changes nothing, whenever it arrives.
      if (request.ref.phase === 'find') return call(request, () => {});
      let sent: Flight | undefined;
      let isUnanswered = false;
      try {
        // Saved ahead, as if the call were to time out, because the command may be killed at any moment.
        return await call(request, () => {
          sent = this.flightOf(request, request.timeoutMs);
          this.replace(undefined, sent);
        });
      } catch (error) {
        isUnanswered = request.isUnknown(error) && !wasNeverSent(error);
        throw error;
      } finally {
        if (sent) this.replace(sent, isUnanswered ? this.flightOf(request, 0) : undefined);
      }
    };
  }

  /** Lets as much of a wait pass in real time as a request may be in flight for. */
  async outwait(waitMs: number): Promise<void> {
    const flight = lastToLand(this.flights);
    if (!flight) return;
    const endMs = Math.min(realTime() + waitMs, flight.untilMs);
    if (endMs > this.announcedUntilMs) {
      this.announcedUntilMs = flight.untilMs;
      const left = formatDuration(wholeSeconds(flight.untilMs - realTime()) * 1000);
      this.warn?.(`A request of ${flight.path} may still reach its target, so waits take real time for up to ${left}.`);
    }
    while (realTime() < endMs) await pause(Math.min(endMs - realTime(), MAX_PAUSE_MS));
  }

  private flightOf({ ref: { path }, action, ...call }: CallRequest, endsInMs: number): Flight {
    const timeoutMs = call.timeoutMs + (action.callback?.timeoutMs ?? 0);
    return { path, untilMs: realTime() + endsInMs + timeoutMs + settleMsAt(this.manifest, path) };
  }

  private replace(old: Flight | undefined, next: Flight | undefined): void {
    for (const flight of this.flights) if (flight === old || flight.untilMs < realTime()) this.flights.delete(flight);
    if (next) this.flights.add(next);
    this.save([...this.flights]);
  }
}
