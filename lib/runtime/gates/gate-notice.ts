import { MINUTE_MS } from '../../contract/data/durations';
import { findStep } from '../../contract/manifest/lookup';
import { parsePath } from '../../contract/manifest/paths';
import type { GateOpened } from '../../ledger/facts';
import { WorkKeys } from '../../ledger/lists/work';
import type { Run } from '../core/run';
import { troubleOf } from '../protocol/troubles';
import { tell } from './notices';

function question(run: Run, gate: GateOpened): string {
  const step = findStep(run.manifest, parsePath(gate.path).id);
  if (gate.kind === 'plan') return 'A rollback plan waits for approval.';
  if (gate.failure) return `${gate.path} failed with ${gate.failure.error}: ${gate.failure.message}`;
  const why =
    step?.kind === 'action' && step.effect.kind === 'irreversible' ? ` It cannot be undone: ${step.effect.reason}` : '';
  return `${gate.path} waits for approval.${why}`;
}

function headline({ kind, path }: GateOpened): string {
  if (kind === 'plan') return 'a rollback plan needs approval';
  return kind === 'escalation' ? `${path} failed and needs a decision` : `${path} needs approval`;
}

/** Asks the gate's people for a decision; `reminder` counts from 1. */
export async function askPeople(run: Run, gate: GateOpened, reminder = 0): Promise<void> {
  if (gate.kind === 'signal') return;
  const idOf = (count: number): string => `${gate.path}/${gate.gate}/${count}`;
  await tell(run, {
    id: idOf(reminder),
    kind: reminder > 0 ? 'reminder' : 'gate',
    subject: `${reminder > 0 ? 'Reminder: ' : ''}${run.manifest.saga}: ${headline(gate)}`,
    text: `${question(run, gate)}\nDecide by ${new Date(gate.expiresAtMs).toISOString()}.`,
    group: gate.group,
    // Half of the time is left for answering. Whole minutes let the gates of one saga share a digest.
    withinMs: reminder > 0 ? undefined : Math.round((gate.expiresAtMs - run.ports.now()) / 2 / MINUTE_MS) * MINUTE_MS,
    cause: gate.failure && troubleOf({ step: gate.path, error: gate.failure.error }),
    gate: { path: gate.path, gate: gate.gate },
  });
  // Someone who could not be reached for days gets the latest reminder, and not all of them.
  if (reminder > 0) await run.work.remove(WorkKeys.notice(run.ref.id, idOf(reminder - 1)));
}
