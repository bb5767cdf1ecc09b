import * as z from 'zod';
import { isObject } from '../contract/data/json';
import type { Validation } from '../model/ask';

const compensationType = z.enum(['automatic', 'manual', 'irreversible']);
const ordering = z.enum(['strict_reverse', 'parallel']);
const compensationActions = z.array(z.object({ tool_name: z.string(), payload: z.json().optional() }));

const compensationStep = z.object({
  step_id: z.string(),
  original_action: z.string(),
  compensation_action: z.string(),
  compensation_type: compensationType,
  is_reversible: z.boolean(),
  irreversibility_reason: z.string().nullish(),
  compensation_actions: compensationActions,
  required_state_rollback: z.object({ key: z.string(), previous_value: z.json() }).nullish(),
});

export const planSchema = z.object({
  rollback_plan: z.object({
    workflow_id: z.string(),
    failed_step_id: z.string().nullable(),
    compensation_steps: z.array(compensationStep),
    execution_order: z.array(z.string()),
    rollback_ordering_constraint: ordering,
    final_state_assertions: z.array(z.string()),
  }),
});

export const undoPlanSchema = z.object({
  step_id: z.string(),
  compensation_type: compensationType,
  compensation_actions: compensationActions,
  rollback_ordering_constraint: ordering,
});

export type ModelPlan = z.infer<typeof planSchema>['rollback_plan'];
export type ModelStep = z.infer<typeof compensationStep>;
export type ModelActions = z.infer<typeof compensationActions>;

/** Names the step that a fault of form is in, and the value that is there. */
function problemOf(reply: unknown, { path, message }: z.core.$ZodIssue): string {
  let [value, step]: unknown[] = [reply];
  for (const key of path) {
    if (isObject(value) && typeof value.step_id === 'string') step = value.step_id;
    value = (value as Record<PropertyKey, unknown> | null | undefined)?.[key];
  }
  const found = value === undefined ? 'is missing' : `is ${JSON.stringify(value).slice(0, 200)}`;
  return `${step === undefined ? '' : `Step ${JSON.stringify(step)}: `}${path.join('.') || 'The reply'} ${found}. ${message}.`;
}

export function parseReply<T>(schema: z.ZodType<T>, reply: unknown): Validation<T> {
  try {
    const parsed = schema.safeParse(reply);
    return parsed.success
      ? { value: parsed.data }
      : { problems: parsed.error.issues.map((each) => problemOf(reply, each)) };
  } catch (error) {
    if (error instanceof RangeError) return { problems: ['The reply is nested too deeply.'] };
    throw error;
  }
}
