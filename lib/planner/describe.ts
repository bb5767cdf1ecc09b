import { undoCalls } from '../contract/lookup';
import type { Action, ActionStep, Call, Manifest, Step } from '../contract/manifest';

function callOf({ action, with: template }: Call): object {
  return { action, with: template?.value };
}

/** What a step leaves behind and what may be done about it, in the words of the spec. */
export function effectOf({ effect, residue, supersedes }: ActionStep): object {
  switch (effect.kind) {
    case 'read-only':
      return { readOnly: true };
    case 'undo':
      return { undo: callOf(effect.undo), residue, supersedes };
    case 'choose':
      return { choose: effect.options.map(callOf), default: effect.default, residue, supersedes };
    case 'irreversible':
      return { irreversible: effect.reason, mitigate: effect.mitigate && callOf(effect.mitigate), supersedes };
    case 'unstated':
      return { irreversible: 'It follows the pivot, and states no undo.' };
  }
}

function stepOf(step: Step): object {
  const common = { id: step.id, description: step.description, when: step.when?.value };
  if (step.kind === 'action')
    return { ...common, do: callOf(step.call), ...effectOf(step), pivot: step.pivot || undefined };
  const own = {
    forEach: step.kind === 'loop' ? step.items.value : undefined,
    goal: step.kind === 'agent' ? step.goal.value : undefined,
  };
  return { ...common, kind: step.kind, ...own, steps: 'steps' in step ? step.steps : undefined };
}

/** The saga as a model reads it: what the author wrote, without addresses, targets and the compiler's bookkeeping. */
export function definitionOf({ saga, description, steps }: Manifest): object {
  return { saga, description, steps: steps.map(stepOf) };
}

/** The actions that a plan may name for these steps. */
export function undoActionsOf(manifest: Manifest, steps: readonly Step[]): Omit<Action, 'target' | 'timeoutMs'>[] {
  const names = new Set(steps.flatMap(undoCalls).map((call) => call.action));
  return manifest.actions
    .filter(({ name }) => names.has(name))
    .map(({ name, description, input, blastRadius }) => ({ name, description, input, blastRadius }));
}
