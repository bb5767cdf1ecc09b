import type { Failure } from '../contract/errors';
import type { Manifest } from '../contract/manifest/manifest';
import type { Leftover, Plan } from '../ledger/facts';
import type { RunState } from '../ledger/fold';
import { maskerFor } from '../ledger/masker';
import type { Runtime } from '../runtime/core/ports';
import type { Run } from '../runtime/core/run';
import { type Standing, standingOf } from '../runtime/protocol/standing';

export type Hide = ReturnType<typeof maskerFor>;

/** A run at one moment, not yet masked. It stays in this folder: what is made of it passes through `hide`. */
export interface Seen extends Standing {
  readonly run: Run;
  readonly nowMs: number;
  readonly hide: Hide;
}

/** What is deployed now, where the caller knows. */
export function deployedManifest(run: Run): Manifest | undefined {
  return (run.ports as Partial<Runtime>).deployed;
}

export function see(run: Run, state: RunState): Seen {
  const hide = maskerFor(run.manifest.sensitive, state);
  return { run, nowMs: run.ports.now(), hide, ...standingOf(run.manifest, state) };
}

export function maskedFailure(failure: Failure, hide: Hide): Failure {
  return { ...failure, message: hide(failure.message) };
}

export function maskedLeftovers(leftovers: readonly Leftover[], hide: Hide): Leftover[] {
  return leftovers.map((leftover) => ({ ...leftover, reason: hide(leftover.reason) }));
}

/** Masks a plan's data and leaves its structure, which a sensitive field may be named like. */
export function maskedPlan(plan: Plan, hide: Hide): Plan {
  return {
    source: plan.source,
    order: plan.order,
    entries: plan.entries.map((entry) => ({ ...entry, payload: hide(entry.payload), note: hide(entry.note) })),
    halted: hide(plan.halted),
    needsApproval: hide(plan.needsApproval),
    modelProblem: hide(plan.modelProblem),
    differences: plan.differences?.map(({ path, authored, planned }) => ({
      path,
      authored: hide(authored),
      planned: hide(planned),
    })),
    assertions: hide(plan.assertions),
    stateToRestore: plan.stateToRestore?.map(({ path, key, previousValue }) => ({
      path,
      key: hide(key),
      // Masking goes by field name, and here the name is a value.
      previousValue: Object.values(hide({ [key]: previousValue }))[0] ?? null,
    })),
  };
}
