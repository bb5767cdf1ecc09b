import { Errors, SagaError } from '../../contract/errors';
import type { Actor } from '../../ledger/facts';
import { clip } from '../core/failures';
import type { Run } from '../core/run';

/** `why` goes on from "Run X". */
export function aboutRun({ ref }: Run, why: string): string {
  return `Run ${JSON.stringify(ref.id)} ${why}`;
}

/** The run's state does not allow what was asked. Nothing was changed. */
export function refuse(run: Run, why: string): SagaError {
  return new SagaError(Errors.refused, aboutRun(run, why));
}

export function trimmed(actor: Actor): Actor {
  return { ...actor, by: clip(actor.by.trim()), reason: actor.reason && clip(actor.reason) };
}
