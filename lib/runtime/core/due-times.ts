import { DAY_MS, MINUTE_MS } from '../../contract/data/durations';
import { TAKEOVER_AFTER_MS } from '../../contract/express';
import type { Fact, GateOpened, Opening } from '../../ledger/facts';

// When an item of the worklist next needs the sweeper. The times follow from the facts, so two sweeps name the same one.

/** Nothing should hang on this look at a run that only waits. It is there for an ending that no listing showed. */
const WEEK_MS = 7 * DAY_MS;
const LONGEST_NOTICE_PAUSE_MS = 15 * MINUTE_MS;

function nextBeat(sinceMs: number, everyMs: number, nowMs: number): number {
  return sinceMs + (Math.floor((nowMs - sinceMs) / everyMs) + 1) * everyMs;
}

/** After one minute, two, four and so on, until the pauses are `longestMs` long. */
function backedOff(sinceMs: number, longestMs: number, nowMs: number): number {
  const minutes = 2 ** Math.max(0, Math.floor(Math.log2(Math.max(1, nowMs - sinceMs) / MINUTE_MS)) + 1);
  return Math.min(
    sinceMs + minutes * MINUTE_MS,
    nowMs - sinceMs < longestMs ? Infinity : nextBeat(sinceMs, longestMs, nowMs),
  );
}

/** Of a run that is going forward. `express` is left out once a Standard execution has it. */
export function forwardDueAtMs(
  { deadlineAtMs, express }: Pick<Opening, 'deadlineAtMs' | 'express'>,
  sinceMs: number,
  nowMs: number,
): number {
  const own = express ? express.untilMs + TAKEOVER_AFTER_MS : nextBeat(sinceMs, WEEK_MS, nowMs);
  if (deadlineAtMs === null) return own;
  // Past a pivot the deadline does not count, but the pivot may yet prove not to have happened.
  return Math.min(own, nowMs < deadlineAtMs ? deadlineAtMs : backedOff(deadlineAtMs, WEEK_MS, nowMs));
}

export function gateDueAtMs({ atMs, remindMs, expiresAtMs }: Fact<GateOpened>, nowMs: number): number {
  return Math.min(expiresAtMs, nextBeat(atMs, remindMs ?? WEEK_MS, nowMs));
}

export function noticeDueAtMs(sinceMs: number, nowMs: number): number {
  return backedOff(sinceMs, LONGEST_NOTICE_PAUSE_MS, nowMs);
}
