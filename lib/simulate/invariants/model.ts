import { isObject } from '../../contract/data/json';
import { undoCalls } from '../../contract/manifest/lookup';
import { actionStepAt, PLAN_PATH } from '../../contract/manifest/paths';
import { MODEL_MARK } from '../stand-ins/planner';
import type { Traced } from '../trace';
import { approvalsBefore, isPlanApproved } from './gated';
import type { Observed } from './observed';

function isValidAnswer(event: Traced, path: string, before: number): boolean {
  return event.is === 'model' && event.isValid && event.occasion.path === path && event.index < before;
}

/** G7: only a valid plan runs, with declared actions, and it changes no authored undo. */
export function* modelOnlyProposes(observed: Observed): Iterable<string> {
  const { manifest, calls, events } = observed;
  const isRisky = manifest.risk === 'high' || manifest.risk === 'critical';
  for (const { fact, index } of observed.facts('plan')) {
    if (fact.source !== 'model') continue;
    // A plan is also the model's where it is made of the undos that were planned before an agent's calls.
    const paths = [PLAN_PATH, ...fact.entries.map(({ path }) => path)];
    if (!events.some((event) => paths.some((path) => isValidAnswer(event, path, index))))
      yield "A model's plan was adopted, and the model gave no valid one.";
    const first = calls.find((call) => call.round === fact.round && call.phase !== 'verify');
    if (first && isRisky && !isPlanApproved(observed, fact.round, first.index))
      yield `A model's plan for a saga of ${manifest.risk} risk ran without approval.`;
  }
  for (const { path, phase, request, index } of calls) {
    const step = actionStepAt(manifest, path);
    if (!step) continue;
    const declared = phase === 'do' ? [step.call] : undoCalls(step);
    if (!declared.some(({ action }) => action === request.action.name))
      yield `${request.action.name} was called for ${path}, which does not declare it.`;
    if (phase === 'do' && step.tool?.isPlanned) {
      const isStored = observed.facts('undo-plan').some((plan) => plan.fact.path === path && plan.index < index);
      const isSound = events.some((event) => isValidAnswer(event, path, index));
      if (!isStored || (!isSound && approvalsBefore(observed, path, 'approval-0', index) === 0))
        yield `${path} ran with neither a valid plan for its undo nor an approval.`;
    }
    if (isObject(request.input) && MODEL_MARK in request.input)
      yield `The authored undo of ${path} ran with a payload that the model wrote.`;
  }
}
