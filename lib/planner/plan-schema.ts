import * as z from 'zod';

const compensationStep = z.object({
  step_id: z.string(),
  original_action: z.string(),
  compensation_action: z.string(),
  compensation_type: z.enum(['automatic', 'manual', 'irreversible']),
  is_reversible: z.boolean(),
  irreversibility_reason: z.string().nullish(),
  compensation_actions: z.array(z.object({ tool_name: z.string(), payload: z.json().optional() })),
  required_state_rollback: z.object({ key: z.string(), previous_value: z.json() }).nullish(),
});

export const planSchema = z.object({
  rollback_plan: z.object({
    workflow_id: z.string(),
    failed_step_id: z.string().nullable(),
    compensation_steps: z.array(compensationStep),
    execution_order: z.array(z.string()),
    rollback_ordering_constraint: z.enum(['strict_reverse', 'parallel']),
    final_state_assertions: z.array(z.string()),
  }),
});

export type ModelPlan = z.infer<typeof planSchema>['rollback_plan'];
export type ModelStep = z.infer<typeof compensationStep>;
