import type { Design } from '../design';
import { computed, type RecoveryPlan, type RecoveryReply } from '../formats';
import { callsAction, type OutlineStep } from '../outline';
import { rolledBackSteps } from './coverage';
import { modesOf, strategyOf } from './strategies';
import type { Trace } from './trace';
import { injectionOf } from './trace-words';

/** Only a failure history can say, and only a model reads one. */
const NOT_ESTIMATED = 'not estimated';

function rollbackProcedure(design: Design): RecoveryReply['rollback_procedure'] {
  const { rollback, planner } = design.file?.spec ?? {};
  const steps = rolledBackSteps(design);
  const idsOf = (some: readonly OutlineStep[]): string[] => some.map(({ id }) => id);
  const parts = [
    {
      steps: idsOf(steps.filter(({ undos }) => undos.length > 0)).reverse(),
      description: `Once attempts in flight have ended and unknown steps are quiet, those that are done or unknown are undone ${rollback?.order === 'parallel' ? 'all at once' : 'in this order'}${planner ? ', by a validated plan from the model or else the authored one' : ''}. A failing undo ${rollback?.onUndoFailure === 'continue' ? 'does not stop the others' : 'stops the rest'}.`,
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
      .map(({ id, spec, file: own }) => ({
        when: `${id} is about to run.`,
        to: spec.approval?.by ?? own.spec.escalation?.to ?? to,
        with: 'Its input, to approve or reject.',
      })),
  ];
}

function undoFailureOf({ undoHonoursKeys }: OutlineStep): string {
  return undoHonoursKeys ? 'Its undo keeps failing' : 'Its undo ends unknown, and is not repeated';
}

export function recoveryPlanOf(design: Design, traces: readonly Trace[]): RecoveryPlan {
  const modes = design.outline.flatMap((step) => modesOf(step).map((mode) => ({ step, mode })));
  const undoable = rolledBackSteps(design).filter(({ undos }) => undos.length > 0);
  const strategies = modes.map(({ step, mode }) => strategyOf(design, step, mode));
  return {
    failure_modes: computed([
      ...modes.map(({ step, mode: { mode, impact } }) => ({
        step_id: step.id,
        mode,
        likelihood: NOT_ESTIMATED,
        impact,
      })),
      ...undoable.map((step) => ({
        step_id: step.id,
        mode: undoFailureOf(step),
        likelihood: NOT_ESTIMATED,
        impact: 'Its effect stays, and the run ends needs-attention.',
      })),
    ]),
    strategies: computed([
      ...strategies,
      ...undoable.map((step) => ({
        step_id: step.id,
        mode: undoFailureOf(step),
        strategy: 'escalate' as const,
        parameters: {},
        success_criteria: step.undoHonoursKeys
          ? '"saga resume" finishes the rollback.'
          : 'A person finds out what the undo did, and records it with "saga resolve".',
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
