import * as z from 'zod';
import { CATEGORIES, type Origin, PRIORITIES, RISKS } from './finding';

/** Models differ on letter case, which is not worth a repair. */
function oneOf<const T extends readonly [string, ...string[]]>(values: T): z.ZodType<T[number]> {
  const spelled = (given: unknown): unknown =>
    values.find((each) => each.toLowerCase() === String(given).toLowerCase()) ?? given;
  return z.preprocess(spelled, z.enum(values));
}

const text = z.string();
const names = z.array(text);
const list = <T extends z.ZodType>(item: T): z.ZodDefault<z.ZodArray<T>> => z.array(item).default([]);
/** One text, or several. */
const prose = z.union([text, names.transform((parts) => parts.join('; '))]);
const remark = z.union([text.transform((description) => ({ description })), z.object({ description: text })]);
const about = { steps: names.optional(), cites: names.optional() };

const flowFinding = z.object({
  severity: oneOf(['BLOCKER', 'WARNING', 'INFO']),
  description: text.min(1),
  recommendation: text,
  ...about,
});
const section = { overall_assessment: text, findings: list(flowFinding) };

export const flowSchema = z.object({
  saga_name: text,
  overall_risk_assessment: oneOf(RISKS),
  step_sequencing_analysis: z.object(section),
  compensation_logic_audit: z.object({
    ...section,
    missing_compensations: list(z.object({ step: text, risk: text })),
    idempotency_concerns: list(z.object({ step: text, issue: text })),
  }),
  failure_state_analysis: z.object({
    ...section,
    orphaned_state_scenarios: list(z.object({ scenario: text, impact: text, recovery_suggestion: text })),
    timeout_handling_gaps: list(remark),
  }),
  observability_readiness: z.object({ ...section, gaps: list(remark), recommended_logging_points: list(remark) }),
});

export const analysisSchema = z.object({
  analysis: z.object({
    compensation_completeness: z.object({
      status: oneOf(['COMPLETE', 'PARTIAL', 'INCOMPLETE']),
      coverage_percentage: z.number(),
      missing_compensations: list(
        z.object({ step_id: text, gap_description: text, risk_level: oneOf(PRIORITIES), suggested_compensation: text }),
      ),
    }),
    ordering_constraints: list(
      z.object({
        constraint_type: oneOf(['SEQUENTIAL', 'PARALLEL', 'CONDITIONAL']),
        affected_steps: names,
        description: text,
        violation_risk: text,
      }),
    ),
    irreversible_side_effects: list(
      z.object({
        step_id: text,
        effect_description: text,
        mitigation_strategy: text,
        acceptance_required: z.boolean(),
      }),
    ),
    partial_failure_scenarios: list(
      z.object({
        scenario_id: text,
        failing_step: text,
        completed_steps: names,
        in_flight_steps: names,
        recovery_path: prose,
        data_inconsistency_risk: text,
        recommended_action: text,
      }),
    ),
  }),
  test_scenarios: list(
    z.object({
      scenario_name: text,
      failure_injection_point: text,
      expected_behavior: text,
      compensation_chain: names,
      verification_criteria: prose,
    }),
  ),
  recommendations: list(
    z.object({
      priority: oneOf(PRIORITIES),
      category: oneOf(CATEGORIES),
      description: text.min(1),
      implementation_effort: text,
      ...about,
    }),
  ),
  risk_summary: z.object({
    overall_risk_level: oneOf(RISKS),
    unresolved_risks: list(remark),
    requires_human_review: z.boolean(),
  }),
});

const ofStep = { step_id: text, mode: text };

export const recoverySchema = z.object({
  failure_modes: z.array(z.object({ ...ofStep, likelihood: text, impact: text })),
  strategies: list(
    z.object({
      ...ofStep,
      strategy: oneOf(['retry', 'skip', 'rollback', 'compensate', 'escalate']),
      parameters: z
        .object({
          errors: names.optional(),
          retry: z.record(text, z.json()).optional(),
          notify: text.optional(),
          fallback: text.optional(),
        })
        .default({}),
      success_criteria: text,
    }),
  ),
  compensating_actions: list(z.object({ step_id: text, action: text, fires_when: text })),
  rollback_procedure: list(z.object({ steps: names, description: text })),
  escalations: list(z.object({ when: text, to: text.nullable(), with: text })),
  tests: list(z.object({ ...ofStep, how: text })),
});

/** The same shape, with each entry of a list saying where it came from. */
export type Sourced<T> = {
  [Key in keyof T]: T[Key] extends readonly (infer Item)[]
    ? (Item & { source: Origin })[]
    : T[Key] extends object
      ? Sourced<T[Key]>
      : T[Key];
};

export type FlowReply = z.infer<typeof flowSchema>;
export type AnalysisReply = z.infer<typeof analysisSchema>;
export type RecoveryReply = z.infer<typeof recoverySchema>;

export type Strategy = RecoveryReply['strategies'][number];
export type FlowReview = Sourced<FlowReply>;
export type FailureAnalysis = Sourced<AnalysisReply>;
/** `on_error` is YAML to paste into the step. */
export type RecoveryPlan = Sourced<
  Omit<RecoveryReply, 'strategies'> & { strategies: (Strategy & { on_error: string })[] }
>;

export function computed<T extends object>(items: readonly T[]): (T & { source: Origin })[] {
  return items.map((item) => ({ ...item, source: 'computed' }));
}
