import { actionOf, undoCalls } from '../contract/lookup';
import type { Manifest } from '../contract/manifest';
import type { Plan, PlanEntry } from '../ledger/facts';
import type { Validation } from '../model/ask';
import type { BegunStep } from '../runtime/begun-steps';
import { clip } from '../runtime/failures';
import { schemaProblems } from '../runtime/schemas';
import { Evidence } from './grounding';
import { type ModelPlan, type ModelStep, planSchema } from './plan-schema';

export interface PlanFacts {
  readonly manifest: Manifest;
  readonly run: string;
  readonly authored: Plan;
  /** The steps that the plan must cover, in the order of undoing. */
  readonly steps: readonly BegunStep[];
  /** The recorded data and the spec, from which a payload may take its values. */
  readonly evidence: unknown;
}

function coverageProblems(name: string, given: readonly string[], wanted: readonly string[]): string[] {
  return [
    ...wanted.filter((path) => !given.includes(path)).map((path) => `${name} leaves out the step "${path}".`),
    ...given
      .filter((path) => !wanted.includes(path))
      .map((path) => `${name} has "${path}", which is not a step that has or may have an effect.`),
    ...given
      .filter((path, index) => given.indexOf(path) < index)
      .map((path) => `${name} has the step "${path}" twice.`),
  ];
}

function orderProblems(plan: ModelPlan, { manifest, steps }: PlanFacts): string[] {
  const wanted = steps.map((step) => step.path);
  const problems = coverageProblems('execution_order', plan.execution_order, wanted);
  if (plan.rollback_ordering_constraint === 'parallel') {
    return manifest.rollback.order === 'parallel'
      ? problems
      : [...problems, 'rollback_ordering_constraint is "parallel", and the saga allows only "strict_reverse".'];
  }
  const isReverse = wanted.every((path, index) => plan.execution_order[index] === path);
  return problems.length > 0 || isReverse
    ? problems
    : [`execution_order is ${JSON.stringify(plan.execution_order)}, and must be ${JSON.stringify(wanted)}.`];
}

function entryFor(given: ModelStep, { path, step }: BegunStep, facts: PlanFacts): Validation<PlanEntry> {
  const authored = facts.authored.entries.find((entry) => entry.path === path) as PlanEntry;
  const declared = undoCalls(step);
  const names = declared.map((call) => call.action);
  const isIrreversible = step.effect.kind === 'irreversible';
  const [chosen] = given.compensation_actions;
  const call = declared.find(({ action }) => action === chosen?.tool_name);
  const problems = given.compensation_actions
    .filter(({ tool_name }) => !names.includes(tool_name))
    .map(({ tool_name }) => `the tool "${tool_name}" is not declared for it; it has ${names.join(', ') || 'none'}`);
  if (isIrreversible && given.is_reversible) problems.push('is_reversible is true, and the step is irreversible');
  if (!isIrreversible && given.compensation_type !== 'automatic')
    problems.push(`compensation_type is "${given.compensation_type}", and the step has an undo that must run`);
  if (given.compensation_actions.length !== Math.min(1, declared.length)) {
    problems.push(
      `it has ${given.compensation_actions.length} compensation_actions, and needs ${Math.min(1, declared.length)}`,
    );
  }
  const payload = step.effect.kind === 'choose' && call && !call.with ? (chosen?.payload ?? null) : undefined;
  if (call && payload !== undefined) {
    problems.push(
      ...schemaProblems(actionOf(facts.manifest, call.action).input, payload).map(
        (problem) => `the payload misses its schema at ${problem}`,
      ),
    );
    problems.push(
      ...new Evidence(facts.evidence)
        .ungrounded(payload)
        .map((value) => `the payload's ${JSON.stringify(value)} is not in the recorded data or the spec`),
    );
  }
  if (problems.length > 0) return { problems: problems.map((problem) => clip(`Step "${path}": ${problem}.`)) };
  if (step.effect.kind === 'choose') return { value: { path, kind: 'undo', action: call?.action, payload } };
  const isManual = authored.kind === 'remains' && given.compensation_type === 'manual';
  return { value: isManual ? { path, kind: 'manual', note: clip(given.compensation_action) } : authored };
}

/** A model's reply as a plan that may run, or all that is wrong with it. */
export function validatePlan(reply: unknown, facts: PlanFacts): Validation<Plan> {
  const parsed = planSchema.safeParse(reply);
  if (!parsed.success)
    return { problems: parsed.error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`) };
  const plan = parsed.data.rollback_plan;
  const given = plan.compensation_steps;
  const problems = [
    ...coverageProblems(
      'compensation_steps',
      given.map((step) => step.step_id),
      facts.steps.map((step) => step.path),
    ),
    ...orderProblems(plan, facts),
  ];
  const entries = new Map<string, PlanEntry>();
  for (const begun of facts.steps) {
    const own = given.find((step) => step.step_id === begun.path);
    const result = own && entryFor(own, begun, facts);
    if (result && 'value' in result) entries.set(begun.path, result.value);
    else problems.push(...(result?.problems ?? []));
  }
  if (problems.length > 0) return { problems };
  return {
    value: {
      source: 'model',
      order: plan.rollback_ordering_constraint === 'parallel' ? 'parallel' : 'reverse',
      entries: facts.authored.entries.map((entry) => entries.get(entry.path) ?? entry),
      assertions: plan.final_state_assertions.map(clip),
      stateToRestore: given.flatMap(({ step_id: path, required_state_rollback: state }) =>
        state ? [{ path, key: state.key, previousValue: state.previous_value }] : [],
      ),
    },
  };
}
