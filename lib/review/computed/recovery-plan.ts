import { isHighRisk, ruleFor } from '../../check/step-traits';
import { limitsOf } from '../../check/worst-case';
import { Errors } from '../../contract/errors';
import type { Design } from '../design';
import { computed, type RecoveryPlan, type RecoveryReply } from '../formats';
import { onErrorYaml } from '../on-error';
import { callsAction, type OutlineStep } from '../outline';
import { rolledBackSteps } from './coverage';
import { injectionOf } from './failure-analysis';
import type { Trace } from './trace';

type Strategy = RecoveryReply['strategies'][number];

interface Mode {
  readonly mode: string;
  readonly impact: string;
  /** Absent: any error that no other mode names. */
  readonly errors?: string[];
  readonly mayHaveEffect?: boolean;
}

/** Only a failure history can say, and only a model reads one. */
const NOT_ESTIMATED = 'not estimated';

function modesOf(step: OutlineStep): Mode[] {
  const { rejects, reversible, spec, isGated, kind } = step;
  const effect =
    reversible === 'none'
      ? 'No effect.'
      : step.undos.length > 0 && reversible !== 'no' && !step.pastPivot
        ? 'Its effect may exist, and can be undone.'
        : 'Its effect may exist, and cannot be undone.';
  const modes: (Mode | false | undefined)[] = [
    kind === 'signal' && { mode: 'The signal never comes', impact: 'No effect.', errors: [Errors.signalExpired] },
    kind === 'agent' && {
      mode: 'The model fails, or runs out of turns',
      impact: 'The calls that it made are live.',
      mayHaveEffect: true,
    },
    isGated && {
      mode: 'Rejected or unanswered at the gate',
      impact: 'It does not run.',
      errors: [Errors.rejected, Errors.approvalExpired],
    },
    rejects.length > 0 && { mode: `Refused: ${rejects.join(', ')}`, impact: 'No effect.', errors: [...rejects] },
    spec.check !== undefined && {
      mode: 'Wrong output',
      impact: effect.replace('may exist', 'exists'),
      errors: [Errors.checkFailed],
      mayHaveEffect: true,
    },
    spec.until !== undefined && { mode: 'The condition never holds', impact: 'No effect.', errors: [Errors.pollLimit] },
    callsAction(step) && { mode: 'Error, timeout or lost reply', impact: effect, mayHaveEffect: true },
  ];
  return modes.filter((mode) => typeof mode === 'object');
}

const SUCCESS: Record<Strategy['strategy'], string> = {
  retry: 'an attempt succeeds under the same key.',
  skip: 'the run commits without the step.',
  rollback: 'the earlier steps are undone.',
  compensate: 'it is undone, with the earlier steps.',
  escalate: 'a person finds out what happened, and picks the way on.',
};

/** What the saga already does where it has a rule; otherwise what suits the step. */
function strategyOf(design: Design, step: OutlineStep, { mode, errors, mayHaveEffect }: Mode): Strategy {
  const rule = ruleFor(step.spec, errors?.[0]);
  const hasEffect = mayHaveEffect && step.reversible !== 'none';
  const mustAsk = (step.pastPivot && (hasEffect || !step.spec.pivot)) || (hasEffect && step.reversible === 'no');
  const usual = mustAsk && step.kind !== 'agent' ? 'escalate' : hasEffect ? 'compensate' : 'rollback';
  const then = rule?.then === 'skip' || rule?.then === 'escalate' ? rule.then : usual;
  const { attempts } = limitsOf(step.file, step.spec, rule?.retry);
  const retry =
    !errors && callsAction(step) && step.isIdempotent ? { attempts: attempts > 1 ? attempts : 3 } : undefined;
  const isWatched = step.spec.critical === true || (design.file !== undefined && isHighRisk(design.file));
  const notify = isWatched && then !== 'escalate' && !errors ? design.file?.spec.escalation?.to : undefined;
  const fallback = typeof rule?.then === 'object' ? rule.then.fallback.id : undefined;
  const ending = fallback ? `${fallback} runs in its place.` : SUCCESS[then];
  return {
    step_id: step.id,
    mode,
    strategy: fallback ? 'skip' : then,
    parameters: { errors, retry, notify, fallback },
    success_criteria: retry ? `An attempt succeeds; or else ${ending}` : `Then ${ending}`,
  };
}

function rollbackProcedure(design: Design): RecoveryReply['rollback_procedure'] {
  const { rollback, planner } = design.file?.spec ?? {};
  const steps = rolledBackSteps(design);
  const idsOf = (some: readonly OutlineStep[]): string[] => some.map(({ id }) => id);
  const parts = [
    {
      steps: idsOf(steps.filter(({ undos }) => undos.length > 0)).reverse(),
      description: `Once attempts in flight have ended, those that are done or unknown are undone ${rollback?.order === 'parallel' ? 'all at once' : 'in this order'}${planner ? ', by a validated plan from the model or else the authored one' : ''}. A failing undo ${rollback?.onUndoFailure === 'continue' ? 'does not stop the others' : 'stops the rest'}.`,
    },
    {
      steps: idsOf(steps.filter(({ reversible }) => reversible === 'no' || reversible === 'partial')),
      description: 'These stay, in whole or in part, and are listed as leftovers.',
    },
    {
      steps: idsOf(design.outline.filter((step) => step.pastPivot && callsAction(step))),
      description: 'Once the pivot may have happened, nothing is rolled back.',
    },
  ];
  return parts.filter((part) => part.steps.length > 0);
}

function escalations({ file, outline }: Design): RecoveryReply['escalations'] {
  if (!file) return [];
  const to = file.spec.escalation?.to ?? null;
  const asking = outline.filter(
    (step) => (step.pastPivot && callsAction(step)) || step.spec.onError?.some(({ then }) => then === 'escalate'),
  );
  return [
    { when: 'A run ends needs-attention.', to, with: 'The run, its first failure and its leftovers.' },
    ...(file.spec.rto
      ? [{ when: `A rollback takes more than ${file.spec.rto}.`, to, with: 'The run, and how long it has taken.' }]
      : []),
    ...asking.map(({ id }) => ({
      when: `${id} has used its attempts, and no rule or rollback applies.`,
      to,
      with: 'The error, and the ways on.',
    })),
    ...outline
      .filter(({ isGated }) => isGated)
      .map(({ id, spec }) => ({
        when: `${id} is about to run.`,
        to: spec.approval?.by ?? to,
        with: 'Its input, to approve or reject.',
      })),
  ];
}

export function recoveryPlanOf(design: Design, traces: readonly Trace[]): RecoveryPlan {
  const modes = design.outline.flatMap((step) => modesOf(step).map((mode) => ({ step, mode })));
  const undoable = rolledBackSteps(design).filter(({ undos }) => undos.length > 0);
  const strategies = modes.map(({ step, mode }) => {
    const strategy = strategyOf(design, step, mode);
    // A tool takes no rules, and a fallback is in the spec already.
    return { ...strategy, on_error: step.kind === 'tool' || strategy.parameters.fallback ? '' : onErrorYaml(strategy) };
  });
  const UNDO_FAILS = 'Its undo keeps failing';
  return {
    failure_modes: computed([
      ...modes.map(({ step, mode: { mode, impact } }) => ({
        step_id: step.id,
        mode,
        likelihood: NOT_ESTIMATED,
        impact,
      })),
      ...undoable.map(({ id }) => ({
        step_id: id,
        mode: UNDO_FAILS,
        likelihood: NOT_ESTIMATED,
        impact: 'Its effect stays, and the run ends needs-attention.',
      })),
    ]),
    strategies: computed([
      ...strategies,
      ...undoable.map(({ id }) => ({
        step_id: id,
        mode: UNDO_FAILS,
        strategy: 'escalate' as const,
        parameters: {},
        success_criteria: '"saga resume" finishes the rollback.',
        on_error: '',
      })),
    ]),
    compensating_actions: computed(
      undoable.map(({ id, undos, reversible }) => ({
        step_id: id,
        action: undos.join(' or '),
        fires_when: `It is done or unknown, and the run rolls back${reversible === 'no' ? '; this only mitigates it' : ' or goes on without it'}.`,
      })),
    ),
    rollback_procedure: computed(rollbackProcedure(design)),
    escalations: computed(escalations(design)),
    tests: computed(
      traces.flatMap((trace) =>
        trace.step
          ? [
              {
                step_id: trace.step,
                mode: trace.title,
                how: `Inject ${injectionOf(trace)}, and expect ${trace.outcome}.`,
              },
            ]
          : [],
      ),
    ),
  };
}
