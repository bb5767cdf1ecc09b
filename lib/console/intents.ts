import * as z from 'zod';
import type { Json } from '../contract/data/json';
import { type Actor, RESOLVED_AS } from '../ledger/facts';
import type { Run } from '../runtime/core/run';
import { decide } from '../runtime/operate/decisions';
import { type Acted, cancel, finish, resume, undo } from '../runtime/operate/operations';
import { resolve } from '../runtime/operate/resolve';

const path = z.string().min(1);

/** What an operator means to do to a run. */
export const intentSchema = z.discriminatedUnion('verb', [
  z.object({ verb: z.enum(['approve', 'reject', 'retry', 'skip', 'rollback']), path, gate: z.string().min(1) }),
  z.object({ verb: z.enum(['cancel', 'undo', 'resume', 'finish']) }),
  z.object({
    verb: z.literal('resolve'),
    path,
    as: z.enum(RESOLVED_AS),
    output: z.json().optional(),
  }),
]);

export type Intent = z.infer<typeof intentSchema>;

export async function carryOut(run: Run, intent: Intent, actor: Actor): Promise<Acted> {
  if ('gate' in intent) await decide(run, { path: intent.path, gate: intent.gate, choice: intent.verb }, actor);
  else if (intent.verb === 'resolve')
    await resolve(run, { path: intent.path, as: intent.as, output: intent.output as Json }, actor);
  else return { cancel, undo, resume, finish }[intent.verb](run, actor);
  return {};
}
