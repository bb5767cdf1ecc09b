import { undoCalls } from '../contract/lookup';
import type { Plan } from '../ledger/facts';
import { lastCalled, recordedOutput } from '../ledger/step-status';
import { ask } from '../model/ask';
import type { Converse } from '../model/converse';
import { renderPrompt } from '../model/prompts';
import { isUncovered, liveSteps } from '../runtime/authored-plan';
import { maskerFor, tell } from '../runtime/notices';
import type { Planner, PlanRequest } from '../runtime/rollback';
import { validatePlan } from './validate-plan';

const MODEL_TIMEOUT_MS = 90_000;

/** Asks the model for a plan, with one repair. Without a valid one, a person is told and the authored plan stands. */
export function modelPlanner(converse: Converse): Planner {
  return async (request: PlanRequest): Promise<Plan> => {
    const { run, round, state, failure, authored } = request;
    const { manifest } = run;
    const settings = manifest.planner;
    const steps = liveSteps(manifest, state).filter((begun) => !begun.coveredBy);
    const isOpen = steps.some(({ step }) => step.effect.kind === 'choose' || undoCalls(step).length === 0);
    const isPastPivot = authored.halted !== undefined && !steps.some(isUncovered);
    if (!settings || steps.length === 0 || isPastPivot || (settings.when === 'needed' && !isOpen)) return authored;

    const hide = maskerFor(manifest.sensitive, state);
    const recorded = steps.toReversed().map(({ path, step, status, state: own }) => {
      const { key, input } = lastCalled(own)?.begin ?? {};
      return hide({
        step_id: path,
        action: step.call.action,
        status,
        key,
        input,
        output: recordedOutput(own),
        effect: step.effect,
      });
    });
    const values = {
      run: hide({
        workflow_id: run.ref.id,
        input: state.opening?.input,
        risk: manifest.risk,
        order: manifest.rollback.order,
      }),
      definition: manifest.steps,
      failure: hide(failure),
      steps: recorded,
      actions: manifest.actions.map(({ name, description, input }) => ({ name, description, input })),
      constraints: settings.constraints,
    };
    const result = await ask({
      converse,
      model: settings.model,
      prompt: renderPrompt('rollback-plan', values),
      repairs: 1,
      timeoutMs: MODEL_TIMEOUT_MS,
      validate: (reply) =>
        validatePlan(reply, { manifest, run: run.ref.id, authored, steps, evidence: [values.run, recorded] }),
      record: async (call) =>
        void (await run.ledger.write({ ...call, type: 'model-call', topic: `rollback-plan/${round}` })),
    });
    if ('value' in result) return result.value;

    const modelProblem = result.problems.slice(0, 5).join(' ');
    const halted = authored.halted ?? (settings.onFailure === 'halt' ? 'the model gave no valid plan' : undefined);
    const text = `${modelProblem}\n${halted ? 'The rollback has halted.' : 'The authored plan runs instead.'}`;
    await tell(run, {
      id: `planner/${round}`,
      kind: 'planner',
      subject: `${manifest.saga}: the model gave no valid plan`,
      text,
    });
    return { ...authored, halted, modelProblem };
  };
}
