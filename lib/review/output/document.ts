import { counted } from '../../contract/data/counted';
import type { Trace } from '../computed/trace';
import { recoveryPathOf } from '../computed/trace-words';
import type { Origin } from '../finding';
import type { JudgedFinding, SignOffStanding } from '../gate';
import { snippetsOf } from '../on-error';
import type { Review } from '../review';

/** A review as headings, text and tables, which each format only has to set. */
export type Block =
  | { readonly is: 'text'; readonly label?: string; readonly text: string }
  | { readonly is: 'code'; readonly title: string; readonly text: string; readonly isDetail?: boolean }
  | Table;

export interface Table {
  readonly is: 'table';
  readonly title: string;
  readonly columns: readonly string[];
  readonly rows: readonly { readonly cells: readonly string[]; readonly source: Origin }[];
  /** Folded away, or left out where space is short. */
  readonly isDetail?: boolean;
}

export interface Section {
  readonly title: string;
  readonly blocks: readonly Block[];
}

export type Cell = string | readonly string[];

function table<T extends { source: Origin }>(
  title: string,
  items: readonly T[],
  columns: Record<string, (item: T) => Cell>,
  isDetail = false,
): Table[] {
  const rows = items.map((item) => ({
    source: item.source,
    cells: Object.values(columns).map((cell) => [cell(item)].flat().join(', ') || '-'),
  }));
  return rows.length > 0 ? [{ is: 'table', title, columns: Object.keys(columns), rows, isDetail }] : [];
}

function text(label: string | undefined, said: string | undefined): Block[] {
  return said ? [{ is: 'text', label, text: said }] : [];
}

function flowSection({ flow_review: flow }: Review): Section {
  const { compensation_logic_audit: audit, failure_state_analysis: failures, observability_readiness: watching } = flow;
  const remark = { Remark: ({ description }: { description: string }) => description };
  return {
    title: 'Flow review',
    blocks: [
      ...text('Sequence', flow.step_sequencing_analysis.overall_assessment),
      ...text('Undos', audit.overall_assessment),
      ...text('Failures', failures.overall_assessment),
      ...text('Observability', watching.overall_assessment),
      ...table(
        'Missing undos',
        audit.missing_compensations,
        { Step: (each) => each.step, Risk: (each) => each.risk },
        true,
      ),
      ...table(
        'Idempotency',
        audit.idempotency_concerns,
        { Step: (each) => each.step, Concern: (each) => each.issue },
        true,
      ),
      ...table(
        'Effects that stay',
        failures.orphaned_state_scenarios,
        {
          Case: (each) => each.scenario,
          Impact: (each) => each.impact,
          Recovery: (each) => each.recovery_suggestion,
        },
        true,
      ),
      ...table('Timeout gaps', failures.timeout_handling_gaps, remark, true),
      ...table('Observability gaps', watching.gaps, remark, true),
      ...table('What to log', watching.recommended_logging_points, remark, true),
    ],
  };
}

function simulationText({ simulation }: Review): string | undefined {
  if (!simulation) return undefined;
  const { scenarios, isExhaustive, input, violations } = simulation;
  const extent = isExhaustive ? `All ${scenarios} scenarios` : `A sample of ${counted(scenarios, 'scenario')}`;
  return `${extent}, with ${input} and stubs for every action: ${counted(violations.length, 'violation')}.`;
}

function analysisSection(review: Review): Section {
  const { analysis, test_scenarios: tests, risk_summary: summary } = review.failure_analysis;
  const { status, coverage_percentage: coverage, missing_compensations: missing } = analysis.compensation_completeness;
  return {
    title: 'Failure analysis',
    blocks: [
      ...text('Coverage', `${status}, ${coverage}%${review.kind === 'prose' ? ', says the model' : ''}.`),
      ...text('Simulation', simulationText(review)),
      ...text(
        'Assessed risk',
        `${summary.overall_risk_level}${summary.requires_human_review ? '; a person should review it' : ''}.`,
      ),
      ...table('Partial failures', analysis.partial_failure_scenarios, {
        Case: (each) => each.scenario_id,
        Done: (each) => each.completed_steps,
        'In flight': (each) => each.in_flight_steps,
        Recovery: (each) =>
          `${each.recovery_path}${each.source === 'model' ? ` Fails at ${each.failing_step}. ${each.data_inconsistency_risk} ${each.recommended_action}` : ''}`,
      }),
      ...table('Irreversible effects', analysis.irreversible_side_effects, {
        Step: (each) => each.step_id,
        Effect: (each) => each.effect_description,
        Mitigation: (each) =>
          `${each.mitigation_strategy}${each.acceptance_required ? ' A reviewer must accept this.' : ''}`,
      }),
      ...table(
        'Gaps in coverage',
        missing,
        {
          Step: (each) => each.step_id,
          Risk: (each) => each.risk_level,
          Gap: (each) => each.gap_description,
          Suggested: (each) => each.suggested_compensation,
        },
        true,
      ),
      ...table(
        'Ordering constraints',
        analysis.ordering_constraints,
        {
          Type: (each) => each.constraint_type,
          Steps: (each) => each.affected_steps,
          Constraint: (each) => each.description,
          Risk: (each) => each.violation_risk,
        },
        true,
      ),
      ...table(
        'Test cases',
        tests,
        {
          Case: (each) => each.scenario_name,
          Inject: (each) => each.failure_injection_point,
          Undone: (each) => each.compensation_chain,
          Verify: (each) => each.verification_criteria,
        },
        true,
      ),
      ...table('Unresolved risks', summary.unresolved_risks, { Risk: (each) => each.description }, true),
    ],
  };
}

function recoverySection({ recovery_plan: plan }: Review): Section {
  const snippets = snippetsOf(plan.strategies);
  const withRetry = ({ strategy, parameters: { retry, fallback } }: (typeof plan.strategies)[number]): string =>
    `${retry && strategy !== 'retry' ? 'retry, then ' : ''}${fallback ? `fall back to ${fallback}` : strategy}`;
  return {
    title: 'Recovery plan',
    blocks: [
      ...table('Strategies', plan.strategies, {
        Step: (each) => each.step_id,
        Failure: (each) => each.mode,
        Strategy: withRetry,
        Success: (each) => each.success_criteria,
      }),
      ...table('Failure modes', plan.failure_modes, {
        Step: (each) => each.step_id,
        Failure: (each) => each.mode,
        Likelihood: (each) => each.likelihood,
        Impact: (each) => each.impact,
      }),
      ...table(
        'Compensating actions',
        plan.compensating_actions,
        { Step: (each) => each.step_id, Action: (each) => each.action, 'Fires when': (each) => each.fires_when },
        true,
      ),
      ...table(
        'Rollback',
        plan.rollback_procedure,
        { Steps: (each) => each.steps, How: (each) => each.description },
        true,
      ),
      ...table(
        'Escalation',
        plan.escalations,
        { When: (each) => each.when, To: (each) => each.to ?? 'nobody named', With: (each) => each.with },
        true,
      ),
      ...table(
        'How to test',
        plan.tests,
        { Step: (each) => each.step_id, Failure: (each) => each.mode, Test: (each) => each.how },
        true,
      ),
      ...(snippets.length > 0
        ? [{ is: 'code', title: 'Strategies as YAML to paste', text: snippets, isDetail: true } as const]
        : []),
    ],
  };
}

function traceSection(trace: Trace): Section {
  const calls = trace.calls.map((call) => ({ ...call, source: 'computed' as const }));
  return {
    title: `Traced: ${trace.title}`,
    blocks: [
      ...table('Calls', calls, {
        Step: (each) => each.step,
        Call: (each) => (each.phase === 'do' ? each.action : `${each.action} (${each.phase})`),
        Result: (each) => `${each.error ?? 'ok'}${each.times > 1 ? `, ${each.times} times` : ''}`,
      }),
      ...text('Recovery', recoveryPathOf(trace)),
      ...text('May be in flight', trace.inFlight.join(', ')),
      ...text('Effects that remain', trace.effects.join(', ') || 'none'),
    ],
  };
}

function modelSection({ id, tasks }: NonNullable<Review['model']>): Section {
  const blocks = tasks.flatMap(({ task, status, cached, calls }): Block[] => {
    const reply = status === 'invalid' ? calls.at(-1)?.reply : undefined;
    return [
      ...text(
        task,
        `${status}, after ${counted(calls.length, 'call')}${cached ? ' in an earlier review of the same saga' : ''}.`,
      ),
      ...(reply === undefined ? [] : [{ is: 'code', title: `The raw ${task} reply`, text: reply } as const]),
    ];
  });
  return { title: `Model: ${id}`, blocks };
}

export function sectionsOf(review: Review): Section[] {
  return [
    flowSection(review),
    analysisSection(review),
    recoverySection(review),
    ...(review.model ? [modelSection(review.model)] : []),
    ...(review.scenario ? [traceSection(review.scenario)] : []),
    { title: 'Notes', blocks: review.notes.flatMap((note) => text(undefined, note)) },
  ].filter(({ blocks }) => blocks.length > 0);
}

/** Who settled a finding and why, or why it is open again. */
export function standingOf({ status, decision, silenced }: JudgedFinding): string | undefined {
  if (status === 'silenced') return `Silenced: ${silenced}`;
  if (!decision) return silenced && `Silenced, which does not settle a CRITICAL finding: ${silenced}`;
  const { by, reason, at } = decision;
  if (status === 'lapsed')
    return `The decision of ${by} (${at.slice(0, 10)}) has lapsed, because the steps concerned have changed.`;
  if (decision.decision === 'follow-up')
    return `Follow-up by ${by}, ${status === 'overdue' ? 'overdue since' : 'due'} ${decision.due}: ${reason}`;
  return `${status === 'acknowledged' ? 'Acknowledged' : 'Overridden'} by ${by} on ${at.slice(0, 10)}: ${reason}`;
}

export function signOffText({ status, entry }: SignOffStanding): string | undefined {
  return status === 'signed' && entry
    ? `Signed off by ${entry.by} on ${entry.at.slice(0, 10)}: ${entry.reason}`
    : undefined;
}

/** What was reviewed, in a line. */
export function bylineOf({ file, kind, version, risk, team, model }: Review): string {
  const parts = [
    file,
    kind !== 'saga' && kind,
    `version ${version}`,
    `risk ${risk}`,
    team && `team ${team}`,
    model ? `model ${model.id}` : 'no model',
  ];
  return parts.filter(Boolean).join(' · ');
}
