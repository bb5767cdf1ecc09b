import { findStep, stepOf } from '../../contract/manifest/lookup';
import type { ActionStep, Manifest } from '../../contract/manifest/manifest';
import { comparePositions, parsePath, pathOf, positionOf } from '../../contract/manifest/paths';
import type { StepState } from '../../ledger/fold';
import { effectOf, lateCount, quietAtMs } from '../../ledger/step-status';
import type { StepStates } from '../values/outputs';

/** A step that has, or may have, had an effect. */
export interface BegunStep {
  readonly path: string;
  readonly step: ActionStep;
  readonly state: StepState;
  readonly status: 'done' | 'unknown';
  /** The done step whose undo also covers this one. */
  coveredBy?: BegunStep;
}

/** Latest first, which is the order of undoing. Steps that were undone since are included. */
export function begunSteps(manifest: Manifest, states: StepStates): BegunStep[] {
  const found: { begun: BegunStep; indices: number[]; position: number[] }[] = [];
  for (const state of states.values()) {
    const { id, indices } = parsePath(state.path);
    const step = findStep(manifest, id);
    const status = effectOf(state);
    if (step?.kind !== 'action' || step.effect.kind === 'read-only' || status === 'not-done') continue;
    found.push({
      begun: { path: state.path, step, state, status },
      indices,
      position: positionOf(manifest, step, indices),
    });
  }
  found.sort((a, b) => comparePositions(b.position, a.position));

  const byPath = new Map(found.map(({ begun }) => [begun.path, begun]));
  for (const { begun, indices } of found) {
    if (!begun.step.supersedes || begun.status !== 'done') continue;
    const earlier = byPath.get(pathOf(stepOf(manifest, begun.step.supersedes), indices));
    // A request that may still land, or did land late, is not what the later step built on.
    if (earlier && lateCount(earlier.state) === 0 && quietAtMs(earlier.state, earlier.step.settleMs) === 0) {
      earlier.coveredBy = begun.coveredBy ?? begun;
    }
  }
  return found.map(({ begun }) => begun);
}
