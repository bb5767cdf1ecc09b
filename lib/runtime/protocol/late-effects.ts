import { stepOf } from '../../contract/manifest/lookup';
import type { Manifest } from '../../contract/manifest/manifest';
import { parsePath, pathOf } from '../../contract/manifest/paths';
import type { Leftover } from '../../ledger/facts';
import { latestRound, type RunState } from '../../ledger/fold';
import { lateCount, presentAttempts, resultOf } from '../../ledger/step-status';
import { liveSteps } from './authored-plan';
import type { BegunStep } from './begun-steps';
import { strayEffects } from './leftovers';

function wasLeftBehind(manifest: Manifest, state: RunState, { path, step }: BegunStep): boolean {
  const { indices } = parsePath(path);
  return [step.id, ...step.sealedBy].some((id) => state.steps.get(pathOf(stepOf(manifest, id), indices))?.skipped);
}

/** A person found the step not done and retried it, on a target that does not merge the two by their key. */
function hasActedTwice({ step, state }: BegunStep): boolean {
  return (
    !step.idempotent && presentAttempts(state).filter((attempt) => resultOf(attempt)?.outcome === 'done').length > 1
  );
}

/** Effects that the latest closing does not know of, because they were reported after it. */
export function lateLeftovers(manifest: Manifest, state: RunState): Leftover[] {
  const { closing } = latestRound(state);
  if (!closing || !state.facts.some((fact) => fact.type === 'late')) return [];
  const reason = 'It took effect after its undo had run.';
  const known = new Map(closing.leftovers.map((leftover) => [leftover.path, leftover]));
  // A declared residue says that the rest of the effect is gone, which no longer holds.
  const isNews = ({ path, step }: BegunStep): boolean =>
    !known.has(path) || (known.get(path)?.declared === true && step.residue !== undefined);
  const live = liveSteps(manifest, state)
    .filter((begun) => lateCount(begun.state) > 0 && isNews(begun))
    .filter((begun) => closing.outcome !== 'committed' || wasLeftBehind(manifest, state, begun))
    .map(({ path }) => ({ path, reason, declared: false }));
  const strays = strayEffects(state).filter(({ path }) => known.get(path)?.declared !== false);
  const twice = (closing.outcome === 'committed' ? liveSteps(manifest, state) : [])
    .filter(hasActedTwice)
    .map(({ path }) => ({
      path,
      reason: 'An attempt that was taken for not done took effect, beside its retry.',
      declared: false,
    }));
  return [...live, ...strays, ...twice];
}
