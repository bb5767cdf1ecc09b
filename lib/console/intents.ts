import * as z from 'zod';
import type { Json } from '../contract/data/json';
import { type Actor, RESOLVED_AS } from '../ledger/facts';
import { isSuperseded, nameOf, runsNamed } from '../runtime/core/key-runs';
import type { Run } from '../runtime/core/run';
import { decide } from '../runtime/operate/decisions';
import { type Acted, cancel, finish, forgetAll, resume, undo } from '../runtime/operate/operations';
import { resolve } from '../runtime/operate/resolve';
import { signalRun } from '../runtime/operate/signals';
import { said } from '../view/brief';

const path = z.string().min(1);

/** What an operator means to do to a run. */
export const intentSchema = z.discriminatedUnion('verb', [
  z.object({ verb: z.enum(['approve', 'reject', 'retry', 'skip', 'rollback']), path, gate: z.string().min(1) }),
  z.object({ verb: z.enum(['cancel', 'undo', 'resume', 'finish']) }),
  z.object({ verb: z.literal('forget') }),
  z.object({ verb: z.literal('signal'), name: z.string().min(1), data: z.json().optional() }),
  z.object({
    verb: z.literal('resolve'),
    path,
    as: z.enum(RESOLVED_AS),
    output: z.json().optional(),
  }),
]);

export type Intent = z.infer<typeof intentSchema>;

export interface Carried extends Acted {
  /** What the run's own facts do not tell of the act. */
  readonly warnings?: readonly string[];
}

/** As with `saga forget`, a key means all of its runs, since each had the same person's data. */
export async function runsToForget(run: Run): Promise<Run[]> {
  return runsNamed(run.ports, nameOf(run.ref, await isSuperseded(run)));
}

async function forget(run: Run, actor: Actor): Promise<Carried> {
  const runs = await runsToForget(run);
  const copies = await forgetAll(runs, actor);
  return {
    warnings: said(
      runs.length > 1 && `All ${runs.length} runs of this key are forgotten.`,
      copies.length > 0 &&
        `Copies stay in the clear in ${copies.join(', ')}. For later runs, list the fields that hold them under "sensitive".`,
    ),
  };
}

export async function carryOut(run: Run, intent: Intent, actor: Actor): Promise<Carried> {
  if (intent.verb === 'forget') return forget(run, actor);
  if (intent.verb === 'signal') return signalRun(run, run.ref.id, intent.name, (intent.data ?? null) as Json, actor);
  if ('gate' in intent) await decide(run, { path: intent.path, gate: intent.gate, choice: intent.verb }, actor);
  else if (intent.verb === 'resolve')
    await resolve(run, { path: intent.path, as: intent.as, output: intent.output as Json }, actor);
  else return { cancel, undo, resume, finish }[intent.verb](run, actor);
  return {};
}
