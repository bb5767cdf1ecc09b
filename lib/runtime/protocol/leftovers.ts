import { findStep } from '../../contract/manifest/lookup';
import type { Manifest } from '../../contract/manifest/manifest';
import { PLAN_PATH, parsePath, verificationPath } from '../../contract/manifest/paths';
import type { Leftover, PlanEntry } from '../../ledger/facts';
import { type RoundState, type RunState, roundOf } from '../../ledger/fold';
import { hasStrayEffect, isUndone, presentUndos, resolutionOf, resultOf, wasCalled } from '../../ledger/step-status';
import { gateId } from '../gates/gates';
import { type BegunStep, begunSteps } from './begun-steps';

/** Whether all that can be done for a step has been: its undo, its mitigation, or the undo of the step that covers it. */
export function isDealtWith({ step, state, coveredBy }: BegunStep): boolean {
  return isUndone(state, step.settleMs) || (coveredBy !== undefined && isDealtWith(coveredBy));
}

function residueAt(path: string, residue: string | undefined): Leftover {
  return { path, reason: `Undone only in part: ${residue}`, declared: true };
}

/** What stays of takes that were undone for a retry, whatever became of the take after them. */
export function earlierResidues(manifest: Manifest, state: RunState): Leftover[] {
  return [...state.steps.values()].flatMap((each) => {
    const step = findStep(manifest, parsePath(each.path).id);
    if (step?.kind !== 'action' || step.residue === undefined || resolutionOf(each)?.as === 'undone') return [];
    const wasUndoneInPart = each.undos.length > presentUndos(each).length;
    return wasUndoneInPart ? [residueAt(each.path, step.residue)] : [];
  });
}

export function declaredLeftover({ path, step, status }: BegunStep, mitigatedBy?: string): Leftover {
  const { effect } = step;
  const happened = status === 'done' ? 'It happened' : 'It may have happened';
  if (effect.kind === 'unstated') return { path, reason: `${happened}, and has no undo.`, declared: true };
  if (effect.kind !== 'irreversible') return residueAt(path, step.residue);
  const instead = mitigatedBy ? ` (mitigated by ${mitigatedBy})` : '';
  return { path, reason: `${happened}, and cannot be undone${instead}: ${effect.reason}`, declared: true };
}

/** Why a round's plan may not run; nothing if it may. */
export function planObstacle(state: RunState, { plan, number }: RoundState): string | undefined {
  if (!plan?.needsApproval || plan.halted) return plan ? plan.halted : 'no plan was adopted';
  const decision = state.steps.get(PLAN_PATH)?.gates.get(gateId('plan', number))?.decision;
  if (decision?.choice === 'approve') return undefined;
  return decision?.choice === 'reject' ? `${decision.by} rejected the plan` : 'the plan was not approved in time';
}

function whyStillLive(begun: BegunStep, entry: PlanEntry | undefined, round: number, obstacle?: string): string {
  const last = presentUndos(begun.state).findLast((undo) => undo.begin.round === round && wasCalled(undo));
  const result = last && resultOf(last);
  if (result && result.outcome !== 'done') return `${last.begin.action} failed with ${result.error}: ${result.message}`;
  if (last) return `${last.begin.action} began, but the effect is not known to be gone.`;
  if (entry?.kind === 'blocked') return `Not undone: ${entry.note}.`;
  if (obstacle) return `Not undone: ${obstacle}.`;
  if (entry?.kind === 'manual') return `Needs a person: ${entry.note}`;
  if (begun.coveredBy) return `Not undone: the undo of ${begun.coveredBy.path} covers it, and has not succeeded.`;
  return begun.state.undoFailure?.round === round
    ? `${entry?.action} could not run: ${begun.state.undoFailure.failure.message}`
    : 'Not undone: the rollback stopped before it was.';
}

/** What the ledger cannot prove gone. It asks the facts and not the machine, so a skipped undo state cannot hide. */
export function leftoversOf(manifest: Manifest, state: RunState, roundNumber: number): Leftover[] {
  const round = roundOf(state, roundNumber);
  const entries = new Map(round.plan?.entries.map((entry) => [entry.path, entry]));
  const obstacle = planObstacle(state, round);
  const leftovers = begunSteps(manifest, state.steps).flatMap((begun): Leftover[] => {
    const { path, step } = begun;
    const entry = entries.get(path);
    if (resolutionOf(begun.state)?.as === 'undone') return [];
    if (isDealtWith(begun)) {
      const stays = !begun.coveredBy && (step.effect.kind === 'irreversible' || step.residue !== undefined);
      return stays ? [declaredLeftover(begun, presentUndos(begun.state).at(-1)?.begin.action)] : [];
    }
    if (entry?.kind === 'remains' && !obstacle) return [declaredLeftover(begun)];
    return [{ path, reason: whyStillLive(begun, entry, roundNumber, obstacle), declared: false }];
  });
  leftovers.push(...strayEffects(state));
  leftovers.push(...earlierResidues(manifest, state).filter(({ path }) => !leftovers.some((own) => own.path === path)));
  return leftovers.every((leftover) => leftover.declared)
    ? [...leftovers, ...unverified(manifest, state, roundNumber)]
    : leftovers;
}

export function strayEffects(state: RunState): Leftover[] {
  const reason = 'An attempt under an earlier key took effect after its undo.';
  return [...state.steps.values()].filter(hasStrayEffect).map(({ path }) => ({ path, reason, declared: false }));
}

function unverified(manifest: Manifest, state: RunState, round: number): Leftover[] {
  return manifest.rollback.verify.flatMap(({ action }, index) => {
    const last = state.steps.get(verificationPath(round, index))?.undos.findLast(wasCalled);
    const result = last && resultOf(last);
    if (result?.outcome === 'done' && result.output === true) return [];
    const what = result?.error
      ? `failed with ${result.error}: ${result.message}`
      : result
        ? 'did not return true.'
        : 'did not run.';
    return [{ path: action, reason: `The verification ${action} ${what}`, declared: false }];
  });
}
