import { undoCalls } from '../contract/manifest/lookup';
import type { PlanEntry } from '../ledger/facts';
import type { Validation } from '../model/ask';
import type { StepStanding } from '../runtime/protocol/step-standing';
import type { Briefing } from './briefing';
import { checkStep } from './check-step';
import { cannotBeUndone, needsDecision, usableUndos } from './open-steps';
import type { Decision, ModelStep } from './plan-schema';

/** The step of a full plan that says the same. A mitigation runs whatever is decided, so it need not be named. */
function inFull({ step_id, tool_name, payload, task, is_reversible }: Decision, { step }: StepStanding): ModelStep {
  const isFinal = cannotBeUndone(step);
  const action = tool_name ?? (isFinal ? undoCalls(step)[0]?.action : undefined);
  return {
    step_id,
    original_action: step.call.action,
    compensation_action: task ?? action ?? '',
    compensation_type: task ? 'manual' : isFinal ? 'irreversible' : 'automatic',
    is_reversible: is_reversible ?? !isFinal,
    compensation_actions: action === undefined ? [] : [{ tool_name: action, payload }],
  };
}

/** What will be done for a step. What the model decided passes the checks of a full plan, and the rest is authored. */
export function checkDecision(
  decision: Decision | undefined,
  begun: StepStanding,
  authored: PlanEntry,
  briefing: Briefing,
): Validation<PlanEntry> {
  const { path, step } = begun;
  const isDecided = Boolean(decision?.tool_name ?? decision?.task);
  if (!isDecided && decision?.payload != null && JSON.stringify(decision.payload) !== '{}')
    return { problems: [`Step "${path}": it has a payload and no tool_name.`] };
  if (!isDecided && needsDecision(briefing, begun, authored)) {
    const names = usableUndos(briefing, begun).map((action) => `"${action}"`);
    const orTask = authored.action ? '' : ', or a task for a person';
    return { problems: [`Step "${path}": it needs a decision. Give the tool_name ${names.join(' or ')}${orTask}.`] };
  }
  const isChecked = isDecided || cannotBeUndone(step) || authored.kind === 'blocked';
  if (!isChecked) return { value: authored };
  return checkStep({ given: inFull(decision ?? { step_id: path }, begun), begun, authored, briefing });
}
