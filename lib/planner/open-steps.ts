import { undoCalls } from '../contract/manifest/lookup';
import type { ActionStep, Manifest } from '../contract/manifest/manifest';
import type { PlanEntry } from '../ledger/facts';
import { obstacleTo } from '../runtime/protocol/authored-plan';
import type { StepStanding } from '../runtime/protocol/step-standing';
import { triedUndo } from '../runtime/protocol/undos';

// What a step leaves for a model to decide.

/** The manifest that the run opened with, and the one that is deployed now. */
export interface Manifests {
  readonly manifest: Manifest;
  readonly deployed: Manifest;
}

/** It is irreversible, or follows the pivot and states no undo. */
export function cannotBeUndone({ effect }: ActionStep): boolean {
  return effect.kind === 'irreversible' || effect.kind === 'unstated';
}

/** By action, why an undo of this step may not be sent. */
export function obstaclesOf({ manifest, deployed }: Manifests, begun: StepStanding): Map<string, string> {
  return new Map(
    undoCalls(begun.step).flatMap((undo) => {
      const obstacle = obstacleTo(undo, begun, manifest, deployed);
      return obstacle ? [[undo.action, obstacle] as const] : [];
    }),
  );
}

/** The actions that a plan may name for a step. One that was tried may have worked, and so rules out the others. */
export function usableUndos(manifests: Manifests, begun: StepStanding): string[] {
  const obstacles = obstaclesOf(manifests, begun);
  const tried = triedUndo(begun.step, begun.state)?.begin.action;
  return undoCalls(begun.step)
    .map(({ action }) => action)
    .filter((action) => !obstacles.has(action) && (tried === undefined || action === tried));
}

/** Something could undo the step, and nothing will unless a model chooses it. */
export function needsDecision(manifests: Manifests, begun: StepStanding, authored: PlanEntry | undefined): boolean {
  return authored?.kind === 'blocked' && usableUndos(manifests, begun).length > 0;
}
