import { PLAN_PATH, parsePath } from '../contract/manifest/paths';
import type { Plan, PlanEntry } from '../ledger/facts';
import type { PlanDifference } from '../ledger/model-facts';
import type { Validation } from '../model/ask';
import { clip } from '../runtime/core/failures';
import type { StepStanding } from '../runtime/protocol/step-standing';
import type { Briefing } from './briefing';
import { orderProblems } from './check-order';
import { checkStep } from './check-step';
import { differencesFrom } from './differences';
import { type ModelPlan, parseReply, planSchema } from './plan-schema';

/** The model's words are kept in the plan's own fact, which must fit one item of the table. */
const KEPT_CLAIMS = 50;

function coverageProblems(name: string, given: readonly string[], wanted: readonly StepStanding[]): string[] {
  const paths = wanted.map(({ path }) => path);
  return [
    ...paths.filter((path) => !given.includes(path)).map((path) => `${name} leaves out the step "${path}".`),
    ...given
      .filter((path) => !paths.includes(path))
      .map((path) => `${name} has ${JSON.stringify(path)}, which is not a step that has or may have an effect.`),
    ...given
      .filter((path, at) => given.indexOf(path) < at)
      .map((path) => `${name} has the step ${JSON.stringify(path)} twice.`),
  ];
}

/** It changes nothing that runs, so it is no reason to refuse a plan; but the approver should know. */
function misreadFailure({ failed_step_id: named }: ModelPlan, { failure: { step } }: Briefing): PlanDifference[] {
  if (step === null || named === step || named === parsePath(step).id) return [];
  return [
    { path: PLAN_PATH, authored: `${step} failed`, planned: clip(`the model takes ${named} for the step that failed`) },
  ];
}

function claimsOf(plan: ModelPlan): Pick<Plan, 'assertions' | 'stateToRestore'> {
  const stateToRestore = plan.compensation_steps.flatMap(({ step_id: path, required_state_rollback: state }) => {
    if (!state) return [];
    const text = JSON.stringify(state.previous_value);
    return [{ path, key: clip(state.key), previousValue: clip(text) === text ? state.previous_value : clip(text) }];
  });
  return {
    assertions: plan.final_state_assertions.slice(0, KEPT_CLAIMS).map(clip),
    stateToRestore: stateToRestore.slice(0, KEPT_CLAIMS),
  };
}

/** A model's reply as a plan that may run, or all that is wrong with it. */
export function validatePlan(reply: unknown, briefing: Briefing): Validation<Plan> {
  const parsed = parseReply(planSchema, reply);
  if ('problems' in parsed) return parsed;
  const plan = parsed.value.rollback_plan;
  const { manifest, authored, steps, run, shownRun } = briefing;
  const listed = plan.compensation_steps.map((step) => step.step_id);
  // A step that another's undo covers has nothing of its own to run, so a plan may leave it out.
  const wantedBy = (paths: readonly string[]): StepStanding[] =>
    steps.filter(({ path, coveredBy }) => !coveredBy || paths.includes(path));
  const ordered = wantedBy(plan.execution_order);
  const unordered = coverageProblems('execution_order', plan.execution_order, ordered);
  const isThisRun = plan.workflow_id === run || plan.workflow_id === shownRun;
  const problems = [
    ...(isThisRun
      ? []
      : [`workflow_id is ${JSON.stringify(plan.workflow_id)}, and this run is ${JSON.stringify(shownRun)}.`]),
    ...coverageProblems('compensation_steps', listed, wantedBy(listed)),
    ...(unordered.length > 0 ? unordered : orderProblems(plan, manifest, ordered)),
  ];
  const entries = steps.map((begun, at) => {
    const own = authored.entries[at] as PlanEntry;
    const given = plan.compensation_steps[listed.indexOf(begun.path)];
    const result = given ? checkStep({ given, begun, authored: own, briefing }) : { value: own };
    if ('value' in result) return result.value;
    problems.push(...result.problems);
    return own;
  });
  if (problems.length > 0) return { problems };
  const adopted: Plan = {
    source: 'model',
    order: plan.rollback_ordering_constraint === 'parallel' ? 'parallel' : 'reverse',
    entries,
  };
  const differences = [...differencesFrom(authored, adopted), ...misreadFailure(plan, briefing)];
  return { value: { ...adopted, differences, ...claimsOf(plan) } };
}
