import { undoObstacle } from '../../contract/manifest/changes';
import { authoredUndo, isHighRisk } from '../../contract/manifest/lookup';
import type { Manifest } from '../../contract/manifest/manifest';
import type { Plan, PlanEntry } from '../../ledger/facts';
import type { RunState } from '../../ledger/fold';
import { presentUndos, wasCalled } from '../../ledger/step-status';
import { type BegunStep, begunSteps } from './begun-steps';
import { isDealtWith, planObstacle } from './leftovers';
import { authorshipOf } from './stored-undo';
import { holdsRun, pivotsOf } from './verdicts';

/** The steps that a round still has to deal with, in the order of undoing. */
export function liveSteps(manifest: Manifest, state: RunState): BegunStep[] {
  return begunSteps(manifest, state.steps).filter((begun) => !isDealtWith(begun));
}

/** Whether nothing but a model's choice can undo the step. */
export function isUncovered({ step, state, coveredBy }: BegunStep): boolean {
  const isChosen = authoredUndo(step) || state.undoPlan || presentUndos(state).some(wasCalled);
  return step.effect.kind === 'choose' && !coveredBy && !isChosen;
}

function entryFor(manifest: Manifest, deployed: Manifest, begun: BegunStep): PlanEntry {
  const { path, step, coveredBy } = begun;
  if (coveredBy) return { path, kind: 'covered', coveredBy: coveredBy.path };
  if (isUncovered(begun)) return { path, kind: 'blocked', note: 'no plan chose its undo' };
  // A chosen undo that was tried may have worked, so a later round keeps to it.
  const tried = step.effect.kind === 'choose' ? presentUndos(begun.state).findLast(wasCalled)?.begin : undefined;
  const { undoPlan } = begun.state;
  const action = tried?.action ?? undoPlan?.action ?? authoredUndo(step)?.action;
  if (!action && undoPlan) return { path, kind: 'manual', note: 'the call was approved with no plan for undoing it.' };
  const isIrreversible = step.effect.kind === 'irreversible';
  if (!action)
    return isIrreversible ? { path, kind: 'remains' } : { path, kind: 'blocked', note: 'the step states no undo' };
  const note = undoObstacle(manifest, deployed, step.call.action, action);
  if (note) return { path, kind: 'blocked', action, note };
  return { path, kind: isIrreversible ? 'mitigate' : 'undo', action, payload: tried ? tried.input : undoPlan?.payload };
}

/** The plan that the spec itself gives, from the ledger alone. */
export function authoredPlan(manifest: Manifest, deployed: Manifest, state: RunState): Plan {
  const live = liveSteps(manifest, state);
  const entries = live.map((begun) => entryFor(manifest, deployed, begun));
  const plan: Plan = { ...authorshipOf(live), order: manifest.rollback.order, entries };
  const pivot = pivotsOf(manifest).find(({ id }) => holdsRun(state.steps.get(id)));
  if (pivot) return { ...plan, halted: `the run is past its pivot, ${pivot.id}` };
  const uncovered = live.find(isUncovered);
  return uncovered ? { ...plan, halted: `no plan chose an undo for ${uncovered.path}` } : plan;
}

/** Why a person must see the plan before it runs, if one must. */
export function approvalReason(manifest: Manifest, state: RunState, plan: Plan): string | undefined {
  if (plan.halted || plan.entries.length === 0) return undefined;
  if (plan.source === 'model' && isHighRisk(manifest.risk)) {
    return `A model wrote this plan, and the saga's risk is ${manifest.risk}.`;
  }
  const accepted = new Set(
    state.rounds.flatMap((round) =>
      planObstacle(state, round) ? [] : (round.plan?.entries.map(({ path }) => path) ?? []),
    ),
  );
  const crossed = plan.entries.find(
    ({ kind, path }) => (kind === 'remains' || kind === 'manual') && !accepted.has(path),
  );
  if (crossed) return `The rollback crosses ${crossed.path}, which cannot be undone.`;
  return manifest.rollback.alwaysAsk ? 'The saga asks for approval of every rollback.' : undefined;
}
