import { undoCalls } from '../contract/manifest/lookup';
import type { PlannerSettings } from '../contract/manifest/manifest';
import { PLAN_PATH } from '../contract/manifest/paths';
import type { Plan } from '../ledger/facts';
import { ask, type Question, type Validation } from '../model/ask';
import type { Converse } from '../model/converse';
import { recordedIn } from '../model/recorded';
import { clip } from '../runtime/core/failures';
import { tell } from '../runtime/gates/notices';
import { standingOf } from '../runtime/protocol/standing';
import type { StepStanding } from '../runtime/protocol/step-standing';
import { triedUndo } from '../runtime/protocol/undos';
import type { Planner } from '../runtime/rollback/plan';
import type { Briefing, Situation } from './briefing';
import { readBriefing } from './read-briefing';
import { validatePlan } from './validate-plan';

/** The longest that a hung model keeps a rollback waiting which could do without it. */
const BRIEF_WAIT_MS = 25_000;
/** Leaves the planner's function time to adopt a plan. */
const LONGEST_WAIT_MS = 150_000;

function isOpen(begun: StepStanding): boolean {
  const { step, state } = begun;
  return step.effect.kind === 'choose'
    ? !triedUndo(step, state) && !state.undoPlan?.action
    : undoCalls(step).length === 0;
}

/** Why no model is asked for this rollback, if none is. */
export function reasonNotToAsk({ manifest, state }: Situation): string | undefined {
  const { live, pivot } = standingOf(manifest, state);
  const steps = live.filter((begun) => !begun.coveredBy);
  if (!manifest.planner) return 'the saga has no planner';
  if (steps.length === 0) return 'there is nothing to undo';
  if (pivot) return 'the run is past its pivot';
  return manifest.planner.when === 'needed' && !steps.some(isOpen)
    ? 'the authored plan leaves nothing to decide'
    : undefined;
}

export type Consultation = Pick<Question<Plan>, 'converse' | 'record' | 'claim'> &
  Pick<PlannerSettings, 'model' | 'guardrail' | 'maxTokens' | 'timeoutMs'> & {
    /** Nothing would run without the model's plan, so it is worth waiting for. */
    readonly isNeeded: boolean;
  };

/** How a reply's text is judged, wherever it came from. */
export function planJudge(briefing: Briefing): Pick<Question<Plan>, 'validate' | 'answerFields'> {
  return { answerFields: ['decisions', 'rollback_plan'], validate: (reply) => validatePlan(reply, briefing) };
}

/** Asks for a plan, and once more with what was wrong. */
export async function askForPlan(briefing: Briefing, consultation: Consultation): Promise<Validation<Plan>> {
  const { isNeeded, timeoutMs = isNeeded ? LONGEST_WAIT_MS : BRIEF_WAIT_MS } = consultation;
  if (!briefing.prompt) return { problems: ['The run is too long to send to the model, even with its data cut.'] };
  return ask({
    ...consultation,
    occasion: { task: 'rollback-plan', path: PLAN_PATH },
    prompt: briefing.prompt,
    repairs: 1,
    timeoutMs: Math.min(timeoutMs, LONGEST_WAIT_MS),
    isPatient: isNeeded,
    ...planJudge(briefing),
  });
}

/** What stands when the model gave no valid plan. */
export function fallbackPlan({ manifest, authored }: Situation, problems: readonly string[]): Plan {
  const halted =
    authored.halted ?? (manifest.planner?.onFailure === 'halt' ? 'the model gave no valid plan' : undefined);
  return { ...authored, halted, modelProblem: problems.slice(0, 5).map(clip).join(' ') };
}

/** Without a valid plan from the model, a person is told and the authored plan stands. */
export function modelPlanner(converse: Converse): Planner {
  return async ({ run, round, state, failure, authored }): Promise<Plan> => {
    const { manifest } = run;
    const situation = { run: run.ref.id, manifest, deployed: run.ports.deployed, state, failure, authored };
    if (!manifest.planner || reasonNotToAsk(situation)) return authored;
    const result = await askForPlan(await readBriefing(run.ledger, situation), {
      ...manifest.planner,
      ...recordedIn(run, `rollback-plan/${round}`),
      converse,
      isNeeded: fallbackPlan(situation, []).halted !== undefined,
    });
    if ('value' in result) return result.value;

    const plan = fallbackPlan(situation, result.problems);
    await tell(run, {
      id: `planner/${round}`,
      kind: 'planner',
      subject: `${manifest.saga}: the model gave no valid plan`,
      text: `${plan.modelProblem}\n${plan.halted ? 'The rollback has halted.' : 'The authored plan runs instead.'}`,
    });
    return plan;
  };
}
