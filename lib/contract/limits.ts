import { DAY_MS, MINUTE_MS } from './data/durations';

const KIB = 1024;

/** The largest input or output of one step that the ledger keeps. */
export const MAX_VALUE_BYTES = 256 * KIB;
/** A run's result travels through the machine, so it leaves room for its envelope. */
export const MAX_RESULT_BYTES = 240 * KIB;
/** How much data rides from state to state. The rest is read from the ledger. */
export const MAX_CARRIED_BYTES = 32 * KIB;
export const MAX_MESSAGE_CHARS = 1000;
export const MAX_KEY_CHARS = 256;
/** Levels of maps and lists, in a saga and in an input. */
export const MAX_DEPTH = 100;

/** The processor time and the memory of one expression, or of one validation against a schema. */
export const MAX_EVALUATION_MS = 5000;
export const MAX_EVALUATION_BYTES = 200 * KIB * KIB;
/** The characters and items of any one value that an expression builds, beyond those that it was given. */
export const MAX_BUILT_SIZE = 4_000_000;

/** Lambda ends a function then, whatever its timeout. */
export const LONGEST_FUNCTION_MS = 15 * MINUTE_MS;
/** Time for the guard's own ledger calls, on top of the action's timeout. */
const GUARD_OVERHEAD_MS = 5_000;
const CLOCK_SKEW_MS = 5_000;
const INVOKE_LATENCY_MS = 10_000;
export const MAX_ACTION_TIMEOUT_MS = LONGEST_FUNCTION_MS - GUARD_OVERHEAD_MS;

/** How long a start waits for the undos of its key's last run to be quiet. It is refused if they take longer. */
export const LONGEST_AGAIN_WAIT_MS = 90_000;

/** The table's stream keeps a fact for a day, so its readers and the archive may need that long. */
export const SHORTEST_RETENTION_MS = DAY_MS;

export const CONTROL_TIMEOUT_MS = 60_000;
export const PLANNER_TIMEOUT_MS = 180_000;

export function wholeSeconds(ms: number): number {
  return Math.max(1, Math.ceil(ms / 1000));
}

// Function timeout < lease < Task timeout. So an attempt whose lease has ended is dead,
// and a Task that timed out leaves no live lease behind.
export function functionTimeoutMs(actionTimeoutMs: number): number {
  return wholeSeconds(actionTimeoutMs) * 1000 + GUARD_OVERHEAD_MS;
}

export function leaseMs(actionTimeoutMs: number): number {
  return functionTimeoutMs(actionTimeoutMs) + CLOCK_SKEW_MS;
}

export function taskTimeoutMs(actionTimeoutMs: number): number {
  return leaseMs(actionTimeoutMs) + INVOKE_LATENCY_MS;
}
