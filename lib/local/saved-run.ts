import type { JsonObject } from '../contract/data/json';
import { Errors } from '../contract/errors';
import type { ModelSource } from '../model/source';
import { realTime } from './engine/clock';
import type { Snapshot } from './engine/snapshot';
import { type Flight, lastToLand } from './in-flight';

/** What a later command needs to go on with a run: what Step Functions would hold. */
export interface Saved {
  readonly format: 1;
  readonly file: string;
  readonly vars: JsonObject;
  /** An agent cannot go on without its model, so a run keeps the one that it began with. */
  readonly model?: ModelSource;
  readonly realTargets?: boolean;
  /** A queue with no stand-in keeps its jobs for a SagaClient, as it does where one began the run. */
  readonly keepsJobs?: boolean;
  /** The actions that stand-ins answer for. Absent where the run began before this was kept. */
  readonly standIns?: readonly string[];
  /** Each run has its own clock, so that one run's skipped wait does not expire another's gate. */
  readonly skippedMs: number;
  readonly inFlight?: readonly Flight[];
  /** Where its callbacks' URLs lead. */
  readonly callbackPort?: number;
  readonly executions: readonly Snapshot[];
}

/** How much a run's clock must have skipped to be past a refusal that only time lifts, if it may skip now. */
export function skipPast(error: unknown, { inFlight, skippedMs }: Saved): number | undefined {
  const { name, quietAtMs } = (error ?? {}) as { name?: string; quietAtMs?: unknown };
  if (name !== Errors.refused || typeof quietAtMs !== 'number' || lastToLand(inFlight)) return undefined;
  return Math.max(skippedMs, Math.ceil(quietAtMs - realTime()));
}
