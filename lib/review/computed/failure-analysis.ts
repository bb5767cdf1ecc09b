import { isHighRisk } from '../../contract/manifest/lookup';
import type { Design } from '../design';
import { type Finding, highestRisk, isLive, isSerious } from '../finding';
import { type AnalysisReply, computed, type FailureAnalysis } from '../formats';
import type { OutlineStep } from '../outline';
import { completenessOf } from './coverage';
import { orderingConstraints } from './ordering';
import type { Trace } from './trace';
import { adviceFor, exposureOf, injectionOf, recoveryPathOf } from './trace-words';

type Parts = AnalysisReply['analysis'];

function mitigationOf({ reversible, undos, isGated, spec, pastPivot }: OutlineStep): string {
  const before = isGated
    ? 'A person approves it first.'
    : spec.approval?.waived
      ? `Its gate is waived: ${spec.approval.waived}.`
      : '';
  const remedy =
    reversible === 'partial'
      ? `${undos.join(' or ')} undoes the rest.`
      : undos.length > 0
        ? `A rollback runs ${undos[0]}, and lists it as a leftover.`
        : 'A rollback lists it as a leftover.';
  return `${before} ${pastPivot ? 'The run then only goes forward.' : remedy}`.trim();
}

function irreversibleEffects({ outline }: Design, tooEarly: ReadonlySet<string>): Parts['irreversible_side_effects'] {
  return outline
    .filter(
      ({ reversible, isPivot }) =>
        reversible === 'no' || reversible === 'partial' || (isPivot && reversible !== 'none'),
    )
    .map((step) => ({
      step_id: step.id,
      effect_description: step.spec.irreversible ?? step.spec.residue ?? 'It is the pivot, and is never undone.',
      mitigation_strategy: mitigationOf(step),
      acceptance_required: tooEarly.has(step.id),
    }));
}

function partialFailure(trace: Trace, index: number): Parts['partial_failure_scenarios'][number] {
  const exposed = exposureOf(trace);
  return {
    scenario_id: `S${index + 1}: ${trace.title}`,
    failing_step: trace.step ?? '',
    completed_steps: [...trace.completed],
    in_flight_steps: [...trace.inFlight],
    recovery_path: recoveryPathOf(trace),
    data_inconsistency_risk: exposed.length > 0 ? `Still live, or may be: ${exposed.join(', ')}.` : 'None.',
    recommended_action: adviceFor(trace),
  };
}

function testOf(trace: Trace): AnalysisReply['test_scenarios'][number] {
  const { title, outcome, effects, undone } = trace;
  return {
    scenario_name: title,
    failure_injection_point: injectionOf(trace),
    expected_behavior: recoveryPathOf(trace),
    compensation_chain: undone.map(({ step }) => step),
    verification_criteria: `The outcome is ${outcome}, and ${effects.length > 0 ? `nothing is live but ${effects.join(', ')}` : 'nothing is live'}.`,
  };
}

/** The declared risk, or that of the worst finding if it is higher. */
function assessedRisk(design: Design, findings: readonly Finding[]): Design['risk'] {
  const live = findings.filter(isLive);
  return highestRisk(design.risk, ...live.map(({ priority }) => priority.toLowerCase() as Design['risk']));
}

export function failureAnalysisOf(
  design: Design,
  findings: readonly Finding[],
  traces: readonly Trace[],
): FailureAnalysis {
  const live = findings.filter(isLive);
  const tooEarly = new Set(
    live.filter(({ rule }) => rule === 'irreversible-too-early').flatMap(({ steps }) => steps.slice(0, 1)),
  );
  const risk = assessedRisk(design, findings);
  const failures = traces.filter(({ kind }) => kind !== 'no-fault');
  return {
    analysis: {
      compensation_completeness: completenessOf(design, tooEarly),
      ordering_constraints: computed(orderingConstraints(design)),
      irreversible_side_effects: computed(irreversibleEffects(design, tooEarly)),
      partial_failure_scenarios: computed(failures.map(partialFailure)),
    },
    test_scenarios: computed(traces.map(testOf)),
    recommendations: computed(
      live.map(({ priority, category, description, recommendation, steps, isError }) => ({
        priority,
        category,
        description: `${description} ${recommendation}`,
        implementation_effort:
          category === 'COMPENSATION' && (priority === 'CRITICAL' || isError)
            ? 'A change to the spec and a handler'
            : 'A change to the spec',
        steps: [...steps],
      })),
    ),
    risk_summary: {
      overall_risk_level: risk,
      unresolved_risks: computed(live.filter(isSerious).map(({ description }) => ({ description }))),
      requires_human_review: isHighRisk(risk),
    },
  };
}
