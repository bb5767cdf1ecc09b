import * as z from 'zod';
import { HOUR_MS } from '../contract/data/durations';
import { misuse } from '../contract/errors';
import { nameAndValue } from '../view/commands';
import type { RunFilter } from '../view/search';

/** A filter as a page's address holds it. */
export const runQuery = z.object({
  saga: z.string().optional(),
  label: z.string().optional(),
  outcome: z.enum(['committed', 'rolled-back', 'mitigated', 'needs-attention', 'waiting', 'running']).optional(),
  error: z.string().min(1).max(512).optional(),
  step: z.string().min(1).max(512).optional(),
  gate: z.enum(['approval', 'plan', 'escalation', 'signal']).optional(),
  hours: z.coerce.number().positive().optional(),
});

export type RunQuery = Partial<Record<keyof z.infer<typeof runQuery>, string>>;

function labelIn(pair: string): RunFilter['labels'] {
  const [name, value] = nameAndValue(pair);
  if (!value) throw misuse(`Write the label as NAME=VALUE, such as customer=c7. It is ${JSON.stringify(pair)}.`);
  return { [name]: value };
}

export function filterOf({ label, outcome, error, step, gate, hours }: z.infer<typeof runQuery>): RunFilter {
  return {
    labels: label === undefined ? undefined : labelIn(label),
    outcome,
    error,
    step,
    gate,
    fromMs: hours && Date.now() - hours * HOUR_MS,
  };
}
