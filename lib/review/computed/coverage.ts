import { longForm } from '../../spec/calls';
import type { Design } from '../design';
import { type AnalysisReply, computed, type FailureAnalysis } from '../formats';
import type { OutlineStep } from '../outline';

type Completeness = FailureAnalysis['analysis']['compensation_completeness'];
type Gap = Omit<AnalysisReply['analysis']['compensation_completeness']['missing_compensations'][number], 'step_id'>;

/** The steps that a rollback may have to deal with. Nothing is undone from the pivot on. */
export function rolledBackSteps({ outline }: Design): OutlineStep[] {
  return outline.filter(({ reversible, pastPivot }) => reversible !== 'none' && !pastPivot);
}

function gapOf({ reversible, undos, spec, kind }: OutlineStep, isTooEarly: boolean): Gap | undefined {
  if (reversible === 'undeclared')
    return {
      gap_description: 'It does not say how it is undone.',
      risk_level: 'CRITICAL',
      suggested_compensation: `An action that reverses ${spec.do}.`,
    };
  if (undos.length === 0) {
    return {
      gap_description: `It is irreversible, with no mitigation: ${spec.irreversible}`,
      risk_level: isTooEarly ? 'CRITICAL' : 'LOW',
      suggested_compensation: 'A "mitigate" action, such as one that opens a ticket or tells the customer.',
    };
  }
  const undo = longForm(spec.undo ?? {});
  // A tool's undo is planned before the call runs.
  if (!undo.choose || undo.default || kind === 'tool') return undefined;
  return {
    gap_description: 'Only a model can choose its undo. Without a valid plan the rollback halts.',
    risk_level: 'MEDIUM',
    suggested_compensation: 'A "default" among its choices.',
  };
}

/** The share of the steps that a rollback may meet for which the authored plan has an undo or a mitigation. */
export function completenessOf(design: Design, tooEarly: ReadonlySet<string>): Completeness {
  const steps = rolledBackSteps(design);
  const missing = steps.flatMap((step) => {
    const gap = gapOf(step, tooEarly.has(step.id));
    return gap ? [{ step_id: step.id, ...gap }] : [];
  });
  const isIncomplete =
    steps.some(({ reversible }) => reversible === 'undeclared') || (!design.file && design.kind === 'draft');
  return {
    status: isIncomplete ? 'INCOMPLETE' : missing.length > 0 ? 'PARTIAL' : 'COMPLETE',
    coverage_percentage:
      steps.length > 0 ? Math.floor((100 * (steps.length - missing.length)) / steps.length) : design.file ? 100 : 0,
    missing_compensations: computed(missing),
  };
}
