import { GATE_REFUSALS } from '../contract/errors';
import { actionSpec, type Effectful } from '../spec/calls';
import type { ActionSpec, ErrorRuleSpec, StepSpec } from '../spec/schema';
import { filesOf, type SagaFile, type SpecStep } from '../spec/tree';

export function labelOf({ spec, isTool }: Effectful): string {
  return isTool ? `The tool "${spec.do}"` : `"${spec.id}"`;
}

export function isGated(spec: Effectful['spec']): boolean {
  return Boolean(spec.irreversible || spec.approval) && !spec.approval?.waived && spec.approval?.when !== false;
}

/** Escalations go to the root saga's group or webhook, whichever file the step is in. */
export function hasEscalation({ spec }: SagaFile): boolean {
  return Boolean(spec.escalation?.to || spec.escalation?.webhook);
}

export function rejectsOf(file: SagaFile, spec: Effectful['spec']): string[] {
  return [...(actionSpec(file, spec.do ?? '').rejects ?? []), ...(spec.rejects ?? [])];
}

export function rulesOf(spec: Partial<StepSpec>): ErrorRuleSpec[] {
  return [...(spec.onError ?? []), ...(spec.critical === false ? [{ then: 'skip' as const }] : [])];
}

/** The rule that decides an error; without a name, one that no rule lists. */
export function ruleFor(spec: Partial<StepSpec>, error?: string): ErrorRuleSpec | undefined {
  return rulesOf(spec).find(({ errors }) =>
    errors ? errors.includes(error ?? '') : !GATE_REFUSALS.includes(error ?? ''),
  );
}

const includedPastPivot = new WeakMap<SagaFile, Set<SagaFile>>();

/** Whether the run only goes forward by the time that this step starts, in its own file or by an including one. */
export function followsPivot(step: SpecStep, file: SagaFile, root: SagaFile): boolean {
  if (step.pastPivot && !step.isPivot) return true;
  if (file === root) return false;
  if (!includedPastPivot.has(root)) {
    const late = filesOf(root).flatMap(({ steps }) => steps.filter((each) => each.pastPivot));
    includedPastPivot.set(root, new Set(late.flatMap(({ child }) => (child ? filesOf(child) : []))));
  }
  return includedPastPivot.get(root)?.has(file) ?? false;
}

/** Whether the target's method or operation says that it changes nothing. */
export function onlyReads({ http, aws }: ActionSpec): boolean {
  return (
    /^(GET|HEAD)$/i.test(http?.method ?? '') || /:(get|batchGet|list|describe|head|query|scan)(?![a-z])/.test(aws ?? '')
  );
}
