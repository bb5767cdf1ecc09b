import type { Json } from '../contract/data/json';
import { undoCalls } from '../contract/manifest/lookup';
import type { Action, ActionStep, Call, Manifest, Step, Template } from '../contract/manifest/manifest';
import type { Hide } from '../view/masking';

/** A spec can hold a sensitive value too, as a literal. */
function written(template: Template | undefined, hide: Hide): Json | undefined {
  return template && hide(template.value);
}

function describeCall(call: Call, hide: Hide): object {
  return { action: call.action, with: written(call.with, hide) };
}

/** What a step leaves behind and what may be done about it, in the words of the spec. */
export function describeEffect({ effect, residue, supersedes }: ActionStep, hide: Hide): object {
  const described = (call: Call): object => describeCall(call, hide);
  switch (effect.kind) {
    case 'read-only':
      return { readOnly: true };
    case 'undo':
      return { undo: described(effect.undo), residue, supersedes };
    case 'choose':
      return { choose: effect.options.map(described), default: effect.default, residue, supersedes };
    case 'irreversible':
      return { irreversible: effect.reason, mitigate: effect.mitigate && described(effect.mitigate), supersedes };
    case 'unstated':
      return { irreversible: 'It follows the pivot, and states no undo.' };
  }
}

function describeStep(step: Step, hide: Hide): object {
  const common = { id: step.id, description: step.description, when: written(step.when, hide) };
  if (step.kind === 'action') {
    const own = { do: describeCall(step.call, hide), check: written(step.check, hide), pivot: step.pivot || undefined };
    return { ...common, ...own, ...describeEffect(step, hide) };
  }
  return {
    ...common,
    kind: step.kind,
    forEach: step.kind === 'loop' ? written(step.items, hide) : undefined,
    goal: step.kind === 'agent' ? written(step.goal, hide) : undefined,
    steps: 'steps' in step ? step.steps : undefined,
  };
}

/** The saga as a model reads it: what the author wrote, without addresses, targets and the compiler's bookkeeping. */
export function describeSaga({ saga, description, steps }: Manifest, hide: Hide): object {
  return { saga, description, steps: steps.map((step) => describeStep(step, hide)) };
}

/** The actions that a plan may name for these steps. */
export function undoActionsOf(manifest: Manifest, steps: readonly Step[]): Omit<Action, 'target' | 'timeoutMs'>[] {
  const names = new Set(steps.flatMap(undoCalls).map((call) => call.action));
  return manifest.actions
    .filter(({ name }) => names.has(name))
    .map(({ name, description, input, blastRadius }) => ({ name, description, input, blastRadius }));
}
