import type { Design } from '../design';
import type { Finding } from '../finding';
import type { Masking } from './briefing';
import type { Parts } from './merge';

/** What the three prompts are filled with, masked. */
export function promptValues(
  design: Design,
  masking: Masking,
  known: Parts & { findings: readonly Finding[] },
  more: object,
): Record<string, unknown> {
  const { analysis } = known.failure_analysis;
  const steps = design.outline.map(({ id, kind, spec, undos, reversible, pastPivot, isIdempotent, rejects }) => ({
    ...{ id, kind, action: spec.do, undos, pastPivot, isIdempotent, rejects },
    reversible: reversible === 'none' ? 'no effect of its own' : reversible,
  }));
  const { context, rto } = (masking.specs[0] ?? {}) as Record<string, unknown>;
  return masking.hide({
    design: {
      name: design.name,
      kind: design.kind,
      risk: design.file ? design.risk : null,
      rto,
      context,
      definition: design.text ?? masking.specs,
      steps,
    },
    findings: known.findings.map(({ rule, priority, steps: about, description, silenced }) => ({
      rule,
      priority,
      steps: about,
      description,
      silenced,
    })),
    computed: design.file
      ? { ...analysis, worst_case: known.flow_review.failure_state_analysis.overall_assessment }
      : null,
    strategies: known.recovery_plan.strategies.map(({ step_id, mode, strategy, parameters }) => ({
      step_id,
      mode,
      strategy,
      parameters,
    })),
    ...more,
  });
}
