import { STEP_TRAITS } from './kinds';
import type { Action, ActionStep, AgentStep, Call, Find, Manifest, Risk, Step } from './manifest';

/** The `model` of an agent that asks none, as manifests store it. */
export const NO_MODEL = '';

const indexes = new WeakMap<readonly object[], Map<string, unknown>>();

function find<T extends object>(list: readonly T[], nameOf: (item: T) => string, name: string): T | undefined {
  let index = indexes.get(list);
  if (!index) {
    index = new Map(list.map((item) => [nameOf(item), item]));
    indexes.set(list, index);
  }
  return index.get(name) as T | undefined;
}

export function findStep(manifest: Pick<Manifest, 'steps'>, id: string): Step | undefined {
  return find(manifest.steps, (step) => step.id, id);
}

export function findAction(manifest: Pick<Manifest, 'actions'>, name: string): Action | undefined {
  return find(manifest.actions, (action) => action.name, name);
}

/** For ids that the compiler wrote, where a miss is a bug. */
export function stepOf<T extends Step = Step>(manifest: Pick<Manifest, 'steps'>, id: string): T {
  const step = findStep(manifest, id);
  if (!step) throw new Error(`The manifest has no step "${id}".`);
  return step as T;
}

export function actionOf(manifest: Pick<Manifest, 'actions'>, name: string): Action {
  const action = findAction(manifest, name);
  if (!action) throw new Error(`The manifest has no action "${name}".`);
  return action;
}

/** A step and all that it contains, without its own fallbacks. */
export function stepsWithin(manifest: Pick<Manifest, 'steps'>, step: Step): Step[] {
  return [step, ...('steps' in step ? step.steps : []).flatMap((id) => withFallbacks(manifest, stepOf(manifest, id)))];
}

function withFallbacks(manifest: Pick<Manifest, 'steps'>, step: Step): Step[] {
  const fallbacks = step.onError.flatMap((rule) => (rule.fallback ? [stepOf(manifest, rule.fallback)] : []));
  return [...stepsWithin(manifest, step), ...fallbacks.flatMap((fallback) => withFallbacks(manifest, fallback))];
}

/** Its calls come from the user's own agent, and not from a model that the saga asks. */
export function isOutsideAgent({ idleMs }: AgentStep): boolean {
  return idleMs !== undefined;
}

/** For its turns, or for plans of undos. An outside agent with no undo to plan asks none. */
export function asksModel({ model }: AgentStep): boolean {
  return model !== NO_MODEL;
}

export function outsideAgentsOf(manifest: Pick<Manifest, 'steps'>): AgentStep[] {
  return agentsOf(manifest).filter(isOutsideAgent);
}

export function askingAgentsOf(manifest: Pick<Manifest, 'steps'>): AgentStep[] {
  return agentsOf(manifest).filter(asksModel);
}

export function agentsOf(manifest: Pick<Manifest, 'steps'>): AgentStep[] {
  return manifest.steps.filter((step) => step.kind === 'agent');
}

export function toolsOf(manifest: Pick<Manifest, 'steps'>, agent: AgentStep): ActionStep[] {
  return agent.steps.map((id) => stepOf<ActionStep>(manifest, id));
}

/** Every call that a rollback may make for a step. */
export function undoCalls(step: Step): readonly Call[] {
  if (step.kind !== 'action') return [];
  const { effect } = step;
  if (effect.kind === 'undo') return [effect.undo];
  if (effect.kind === 'choose') return effect.options;
  return effect.kind === 'irreversible' && effect.mitigate ? [effect.mitigate] : [];
}

export function findOf(step: Step): Find | undefined {
  return step.kind === 'action' ? step.find : undefined;
}

/** The calls that must reach the very system where the step acted: its undos, and its `find`. */
export function followUps(step: Step): readonly Call[] {
  const find = findOf(step);
  return find ? [...undoCalls(step), find] : undoCalls(step);
}

/** Every call that a step may make: its own, and its follow-ups. */
export function callsOf(step: Step): readonly Call[] {
  return step.kind === 'action' ? [step.call, ...followUps(step)] : [];
}

/** The call that the authored plan makes for a step. */
export function authoredUndo(step: ActionStep): Call | undefined {
  const { effect } = step;
  return effect.kind === 'choose' ? effect.options.find((call) => call.action === effect.default) : undoCalls(step)[0];
}

/** Whether an undo or a mitigation may be repeated while unknown. What a step says of its action holds for the undo too. */
export function undoHonoursKeys(manifest: Pick<Manifest, 'steps'>, call: Call): boolean {
  const ignoresKeys = (step: Step): boolean =>
    step.kind === 'action' && !step.idempotent && step.call.action === call.action;
  return call.idempotent ?? !manifest.steps.some(ignoresKeys);
}

/** A block cannot be tried again, so after a pivot it is the step within it that asks. */
export function asksAfterPivot({ kind, pastPivot }: Step): boolean {
  return pastPivot && STEP_TRAITS[kind].canFail;
}

export function canEscalate(step: Step): boolean {
  return asksAfterPivot(step) || step.onError.some((rule) => rule.then === 'escalate');
}

/** Whether a failure of the step can lead anywhere but straight to rollback. */
export function handlesFailure(step: Step): boolean {
  return canEscalate(step) || step.onError.some((rule) => rule.then !== 'rollback' || rule.notify);
}

/** Whether one execution may leave a run that is going forward to another. */
export function changesHands({ express, steps }: Pick<Manifest, 'express' | 'steps'>): boolean {
  return express === true || steps.some(isSliced);
}

export function isSliced(step: Step): boolean {
  return step.kind === 'loop' && step.slice !== undefined;
}

export function isHighRisk(risk: Risk | undefined): boolean {
  return risk === 'high' || risk === 'critical';
}

/** Who gets the alarms: the escalation group, or without one every approver. */
export function alarmedPeople({ approvers, escalation }: Pick<Manifest, 'approvers' | 'escalation'>): Set<string> {
  return new Set(escalation.to === undefined ? Object.values(approvers).flat() : approvers[escalation.to]);
}
