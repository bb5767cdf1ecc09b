import { canonicalJson } from '../../contract/data/json';
import { PLAN_PATH } from '../../contract/manifest/paths';
import { actionStepAt } from '../world';
import type { Observed } from './observed';

export function approvalsBefore({ events }: Observed, path: string, gate: string, index: number): number {
  return events.filter(
    (event) =>
      event.is === 'person' &&
      event.did === 'approve' &&
      event.path === path &&
      event.gate === gate &&
      event.index < index,
  ).length;
}

/** Whether people really said yes to a round's plan before the event at `index`. */
export function isPlanApproved(observed: Observed, round: number, index: number): boolean {
  return approvalsBefore(observed, PLAN_PATH, `plan-${round}`, index) > 0;
}

/** G6: a gated action runs only after enough people approved that very input, or with a waiver; and both are recorded. */
export function* gated(observed: Observed): Iterable<string> {
  const { manifest, calls, state } = observed;
  for (const { path, phase, request, index, round } of calls) {
    const step = actionStepAt(manifest, path);
    if (step && round && manifest.rollback.alwaysAsk && !isPlanApproved(observed, round, index))
      yield `${path} was undone without the approval that the saga asks for every plan.`;
    if (!step || phase !== 'do') continue;
    const { approval } = step;
    if (!approval) {
      if (step.effect.kind === 'irreversible' && step.waiver === undefined)
        yield `${path} is irreversible, and ran with no gate.`;
      continue;
    }
    const decision = observed
      .facts('decision')
      .findLast(({ fact, index: at }) => fact.path === path && fact.gate.startsWith('approval') && at < index)?.fact;
    const isGranted =
      decision?.choice === 'waived'
        ? approval.when !== undefined
        : decision?.choice === 'approve' && approvalsBefore(observed, path, decision.gate, index) >= approval.quorum;
    const shown = decision && state?.steps.get(path)?.gates.get(decision.gate)?.opened?.input;
    if (!isGranted) yield `${path} ran without a recorded approval or waiver.`;
    else if (canonicalJson(shown ?? null) !== canonicalJson(request.input))
      yield `${path} ran with another input than the one that was approved.`;
  }
}
