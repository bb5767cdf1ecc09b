import { canonicalJson, isObject } from '../../contract/data/json';
import { basisOf, type Design, locationOf, shortHash, stepNamed } from '../design';
import { type Category, type Finding, highestRisk, type Priority } from '../finding';
import type { FailureAnalysis, FlowReview, RecoveryPlan } from '../formats';
import { onErrorYaml } from '../on-error';
import type { Consultation, TaskReport } from './consult';

export interface Parts {
  readonly flow_review: FlowReview;
  readonly failure_analysis: FailureAnalysis;
  readonly recovery_plan: RecoveryPlan;
}

/** The model's entries follow the computed ones in every list, and change no computed value. */
function added<T>(known: T, reply: unknown, key = ''): T {
  if (Array.isArray(known) && Array.isArray(reply)) {
    const taken = new Set(known.map((item) => canonicalJson({ ...item, source: undefined })));
    return [
      ...known,
      ...reply.filter((item) => !taken.has(canonicalJson(item))).map((item) => ({ ...item, source: 'model' })),
    ] as T;
  }
  if (isObject(known) && isObject(reply))
    return Object.fromEntries(Object.entries(known).map(([name, part]) => [name, added(part, reply[name], name)])) as T;
  if (reply === undefined) return known;
  if (key === 'overall_assessment') return (reply ? `${known} Model: ${reply}`.trim() : known) as T;
  if (key === 'requires_human_review') return (known || reply) as T;
  const isRisk = key === 'overall_risk_assessment' || key === 'overall_risk_level';
  return isRisk ? (highestRisk(known as Design['risk'], reply as Design['risk']) as T) : known;
}

export function withModel(design: Design, parts: Parts, { flow, analysis, recovery }: Consultation): Parts {
  const strategies = recovery?.strategies.map((each) => ({
    ...each,
    on_error: stepNamed(design, each.step_id)?.kind === 'tool' ? '' : onErrorYaml(each),
  }));
  const failures = added(parts.failure_analysis, analysis);
  // Without a spec there is no computed coverage to keep.
  if (!design.file && analysis) {
    const { status, coverage_percentage } = analysis.analysis.compensation_completeness;
    Object.assign(failures.analysis.compensation_completeness, { status, coverage_percentage });
  }
  return {
    flow_review: added(parts.flow_review, flow),
    failure_analysis: failures,
    recovery_plan: added(parts.recovery_plan, recovery && { ...recovery, strategies }),
  };
}

const PRIORITY_OF = { BLOCKER: 'CRITICAL', WARNING: 'MEDIUM', INFO: 'LOW' } as const;

interface Said {
  readonly description: string;
  readonly recommendation: string;
  readonly steps?: readonly string[];
  readonly cites?: readonly string[];
}

function modelFinding(design: Design, priority: Priority, category: Category, said: Said): Finding {
  const { description, recommendation, cites } = said;
  const steps = [...new Set(said.steps?.map((name) => stepNamed(design, name)?.id ?? name))];
  return {
    id: `model:${shortHash([priority, description, steps], 8)}`,
    rule: 'model',
    source: 'model',
    priority,
    category,
    steps,
    description,
    recommendation,
    location: locationOf(design, steps),
    basis: basisOf(design, steps),
    cites: cites?.length ? cites : undefined,
  };
}

/** A review that was asked for and not given must not pass for a clean one. No finding comes from a recovery plan. */
function unusableAnswer(design: Design, { task, status, calls }: TaskReport): Finding {
  const problems = calls.at(-1)?.problems.slice(0, 3).join(' ');
  return {
    id: `no-model-answer:${task}`,
    rule: 'no-model-answer',
    source: 'computed',
    priority: task === 'recovery-plan' ? 'MEDIUM' : 'CRITICAL',
    category: 'TESTING',
    steps: [],
    description: `The model gave no valid ${task.replace('-', ' ')}. ${problems}`,
    recommendation:
      status === 'invalid'
        ? 'Read its raw reply in this report, or ask again with --fresh.'
        : 'Check the model id, the region and your access to Bedrock, and review again.',
    location: locationOf(design, []),
    basis: design.version,
  };
}

/** What the model raised, in the form that the gate judges. */
export function modelFindings(design: Design, { tasks, flow, analysis }: Consultation): Finding[] {
  const sections = [
    [flow?.step_sequencing_analysis, 'ORDERING'],
    [flow?.compensation_logic_audit, 'COMPENSATION'],
    [flow?.failure_state_analysis, 'COMPENSATION'],
    [flow?.observability_readiness, 'MONITORING'],
  ] as const;
  const gaps = design.file ? [] : (analysis?.analysis.compensation_completeness.missing_compensations ?? []);
  const findings = [
    ...sections.flatMap(
      ([section, category]) =>
        section?.findings.map((each) => modelFinding(design, PRIORITY_OF[each.severity], category, each)) ?? [],
    ),
    ...(analysis?.recommendations ?? []).map((each) =>
      modelFinding(design, each.priority, each.category, {
        ...each,
        recommendation: `Effort: ${each.implementation_effort}`,
      }),
    ),
    ...gaps.map(({ risk_level, step_id, gap_description, suggested_compensation }) =>
      modelFinding(design, risk_level, 'COMPENSATION', {
        steps: [step_id],
        description: gap_description,
        recommendation: suggested_compensation,
      }),
    ),
    ...tasks.filter(({ status }) => status !== 'valid').map((task) => unusableAnswer(design, task)),
  ];
  return [...new Map(findings.toReversed().map((finding) => [finding.id, finding])).values()].reverse();
}
