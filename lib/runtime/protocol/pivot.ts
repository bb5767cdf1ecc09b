import { stepOf, stepsWithin } from '../../contract/manifest/lookup';
import type { Manifest, Step } from '../../contract/manifest/manifest';
import type { PivotAttempt } from '../../ledger/facts';
import { type RunState, roundOf, type StepState } from '../../ledger/fold';
import { resolutionOf } from './effects';
import type { StepStanding } from './step-standing';

const known = new WeakMap<readonly Step[], ReadonlySet<Step>>();

/** The steps that are marked as pivots, and all that can run in place of one. */
export function pivotsOf(manifest: Manifest): ReadonlySet<Step> {
  const cached = known.get(manifest.steps);
  if (cached) return cached;
  const pivots = new Set(manifest.steps.filter((step) => step.kind === 'action' && step.pivot));
  for (const { onError } of pivots) {
    const fallbacks = onError.flatMap(({ fallback }) => (fallback ? [stepOf(manifest, fallback)] : []));
    for (const step of fallbacks.flatMap((fallback) => stepsWithin(manifest, fallback))) pivots.add(step);
  }
  known.set(manifest.steps, pivots);
  return pivots;
}

/**
 * The one answer to "is the run past its pivot?": the first step that may have happened and allows no way back. Where
 * the run went on without its pivot, that is the first step after it that has no undo.
 */
export function pivotAmong(manifest: Manifest, steps: readonly StepStanding[]): StepStanding | undefined {
  const pivots = steps.filter(({ step }) => pivotsOf(manifest).has(step));
  const held = pivots.findLast(({ fate }) => fate !== 'undone');
  // Whoever has reversed the pivot by hand means the rollback to go as far as it can.
  if (held || pivots.some(({ state }) => resolutionOf(state)?.as === 'undone')) return held;
  return steps.findLast(({ step, fate }) => step.effect.kind === 'unstated' && fate !== 'undone');
}

function isSpent(step: StepState | undefined, { take, attempt }: Omit<PivotAttempt, 'path'>): boolean {
  return step !== undefined && (step.attempts.length >= attempt || step.seals.some((seal) => seal.take === take));
}

/** Whether an attempt of a pivot has won its turn, and may be about to begin. */
export function isCrossing(manifest: Manifest, state: RunState): boolean {
  const { forward } = roundOf(state, 1);
  const pivot = (state.crossing ?? forward)?.pivot;
  if (pivot) return !isSpent(state.steps.get(pivot.path), pivot);
  // The first release did not say which attempt had won the verdict.
  const hasBegun = ({ id }: Step): boolean => isSpent(state.steps.get(id), { take: 0, attempt: 1 });
  return forward !== undefined && !state.crossing && ![...pivotsOf(manifest)].some(hasBegun);
}
