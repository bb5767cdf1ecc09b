import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Json } from '../../lib/contract/data/json';
import { VirtualClock } from '../../lib/local/engine/clock';
import { Execution, type TaskCall } from '../../lib/local/engine/execution';
import { type Flow, StatesError } from '../../lib/local/engine/states';

const text = z.string().nullish();
const attempt = z.object({ arguments: z.json().optional(), result: z.json().optional(), error: text, cause: text });

/** One execution as AWS ran it. What `expect` leaves out is not compared. */
export const recording = z.object({
  id: z.string(),
  definition: z.looseObject({ StartAt: z.string(), States: z.record(z.string(), z.unknown()) }),
  input: z.json().default({}),
  tasks: z.record(z.string(), z.array(attempt)).default({}),
  expect: z.strictObject({
    status: z.string(),
    output: z.json().optional(),
    error: text,
    cause: text,
    entered: z.record(z.string(), z.number()).optional(),
  }),
});

export type Recording = z.infer<typeof recording>;

function difference(what: string, recorded: unknown, local: unknown): string[] {
  if (recorded === undefined || isDeepStrictEqual(recorded, local)) return [];
  return [`${what}: recorded ${JSON.stringify(recorded)}, got ${JSON.stringify(local)}`];
}

/** Runs a recording on the local engine, and says where the two differ. */
export async function replay({ definition, input, tasks, expect }: Recording): Promise<string[]> {
  const differences: string[] = [];
  const calls = new Map<string, number>();

  async function call({ state, arguments: given }: TaskCall): Promise<Json> {
    const index = calls.get(state) ?? 0;
    calls.set(state, index + 1);
    const recorded = tasks[state]?.[index];
    if (!recorded) throw new Error(`${state} made call ${index + 1}, which was not recorded`);
    differences.push(...difference(`arguments of ${state}, call ${index + 1}`, recorded.arguments, given));
    if (recorded.error !== undefined) throw new StatesError(recorded.error, recorded.cause);
    return recorded.result ?? null;
  }

  const clock = new VirtualClock(() => Date.UTC(2026, 0, 1));
  try {
    const host = { clock, call, newToken: () => 'token', random: () => 0.5 };
    const execution = Execution.create('local:case', 'case', definition as Flow, input, host);
    execution.start();
    await clock.run();
    for (const [field, recorded] of Object.entries(expect))
      differences.push(...difference(field, recorded, execution.data[field as keyof typeof expect]));
  } catch (error) {
    return [...differences, (error as Error).message];
  }
  for (const [state, attempts] of Object.entries(tasks))
    differences.push(...difference(`calls of ${state}`, attempts.length, calls.get(state) ?? 0));
  return differences;
}
