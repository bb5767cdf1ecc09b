import { worstRollback } from '../../check/worst-case';
import { counted } from '../../contract/data/counted';
import { formatDuration } from '../../contract/data/durations';
import type { Design } from '../design';
import { type Category, type Finding, isLive, SEVERITY_OF } from '../finding';
import { computed, type FailureAnalysis, type FlowReview } from '../formats';
import { callsAction } from '../outline';
import { rolledBackSteps } from './coverage';
import type { Trace } from './trace';
import { adviceFor, exposureOf } from './trace-words';

const TIMING_RULES = ['outlasts-deadline', 'rollback-exceeds-rto', 'unbounded-loop'];

function remarks(texts: readonly (string | false | undefined)[]): FlowReview['observability_readiness']['gaps'] {
  return computed(texts.filter((text) => typeof text === 'string').map((description) => ({ description })));
}

function sequenceAssessment({ outline }: Design): string {
  const steps = outline.filter(callsAction);
  const pivots = steps.filter(({ isPivot }) => isPivot).map(({ id }) => id);
  const irreversible = steps.filter(({ reversible }) => reversible === 'no').length;
  const gates = steps.filter(({ isGated }) => isGated).length;
  return `${counted(steps.length, 'action step')}, ${irreversible} irreversible, ${gates} gated. ${pivots.length > 0 ? `The pivot is ${pivots.join(' or ')}.` : 'There is no pivot, so any failure can roll back.'}`;
}

function failureAssessment({ file }: Design, traces: readonly Trace[]): string {
  const failures = traces.filter(({ kind }) => kind !== 'no-fault');
  const exposed = failures.filter((trace) => exposureOf(trace).length > 0).length;
  const traced =
    failures.length > 0
      ? `${counted(failures.length, 'failure')} traced; in ${exposed}, an effect stays and is reported.`
      : 'No failure was traced.';
  const time = file && worstRollback(file);
  if (!time?.worstMs) return traced;
  const rto = file?.spec.rto ? `the rto is ${file.spec.rto}` : 'no rto is set';
  return `${traced} At worst a rollback takes ${formatDuration(time.worstMs)}${time.isOpenEnded ? ' or more' : ''}; ${rto}.`;
}

function loggingPoints({ outline }: Design): string[] {
  const effectful = outline.filter(({ reversible }) => reversible !== 'none');
  const undoable = outline.filter(({ undos }) => undos.length > 0);
  return [
    ...(effectful.length > 0
      ? [
          "Store context.key and context.correlationId with each effect, so that a person can settle an unknown step from the target's own records.",
        ]
      : []),
    ...(undoable.length > 0
      ? ['In each undo, log context.undoing.status and whether there was anything to undo.']
      : []),
    ...effectful
      .filter(({ reversible }) => reversible === 'no')
      .map(({ id }) => `In ${id}, log the target's own reference as soon as it is known.`),
  ];
}

export function flowReviewOf(
  design: Design,
  findings: readonly Finding[],
  traces: readonly Trace[],
  { analysis, risk_summary }: FailureAnalysis,
): FlowReview {
  const live = findings.filter(isLive);
  const about = (...categories: Category[]): FlowReview['step_sequencing_analysis']['findings'] =>
    computed(
      live
        .filter(({ category }) => categories.includes(category))
        .map(({ priority, description, recommendation, steps }) => ({
          severity: SEVERITY_OF[priority],
          description,
          recommendation,
          steps: [...steps],
        })),
    );
  const spec = design.file?.spec;
  /** Without a spec there is nothing to assess. */
  const assess = (text: string): string => (spec ? text : '');
  const { coverage_percentage: coverage, missing_compensations: missing } = analysis.compensation_completeness;
  const undoable = rolledBackSteps(design).length;
  const told = spec?.escalation?.to ?? (spec?.escalation?.webhook && 'a webhook');
  return {
    saga_name: design.name,
    overall_risk_assessment: risk_summary.overall_risk_level,
    step_sequencing_analysis: { overall_assessment: assess(sequenceAssessment(design)), findings: about('ORDERING') },
    compensation_logic_audit: {
      overall_assessment: assess(
        `${undoable - missing.length} of ${counted(undoable, 'step')} that a rollback may meet ${undoable - missing.length === 1 ? 'has' : 'have'} an undo or a mitigation (${coverage}%).`,
      ),
      findings: about('COMPENSATION', 'IDEMPOTENCY'),
      missing_compensations: computed(
        missing.map(({ step_id, gap_description }) => ({ step: step_id, risk: gap_description })),
      ),
      idempotency_concerns: computed(
        design.outline
          .filter((step) => callsAction(step) && !step.isIdempotent)
          .map(({ id }) => ({
            step: id,
            issue: 'It is not idempotent, so an attempt whose outcome is unknown is never retried.',
          })),
      ),
    },
    failure_state_analysis: {
      overall_assessment: assess(failureAssessment(design, traces)),
      findings: about('TESTING'),
      orphaned_state_scenarios: computed(
        traces
          .filter((trace) => exposureOf(trace).length > 0)
          .map((trace) => ({
            scenario: trace.title,
            impact: `Still live, or may be: ${exposureOf(trace).join(', ')}.`,
            recovery_suggestion: adviceFor(trace),
          })),
      ),
      timeout_handling_gaps: remarks([
        spec && !spec.deadline && 'There is no deadline, so only the timeouts of its steps and gates limit a run.',
        spec && !spec.rto && undoable > 0 && 'There is no rto, so nobody is told of a slow rollback.',
        ...live.filter(({ rule }) => TIMING_RULES.includes(rule)).map(({ description }) => description),
      ]),
    },
    observability_readiness: {
      overall_assessment: assess(
        `The ledger records every attempt and decision. ${told ? `Escalations go to ${told}.` : 'Escalations go to no named group.'}`,
      ),
      findings: about('MONITORING'),
      gaps: remarks([
        spec && !told && 'The saga names nobody to tell when a run needs attention.',
        spec &&
          !spec.rollback?.verify &&
          undoable > 0 &&
          'Nothing confirms a rollback from outside: there is no "rollback.verify".',
        spec && spec.context === undefined && 'There is no "context" with owners and failure history.',
      ]),
      recommended_logging_points: remarks(loggingPoints(design)),
    },
  };
}
