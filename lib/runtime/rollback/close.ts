import { Endings } from '../../contract/errors';
import type { RoundRef } from '../../contract/events';
import type { Closing, Fact, Leftover, Outcome, Verdict } from '../../ledger/facts';
import { firstFailure, type RunState, roundOf } from '../../ledger/fold';
import type { Written } from '../../ledger/run-ledger';
import { awaitLeases } from '../attempts/attempt';
import type { Runtime } from '../core/ports';
import { type Run, runOf } from '../core/run';
import { withdrawGates } from '../gates/gates';
import { maskerFor } from '../gates/notices';
import { leftoversOf } from '../protocol/leftovers';
import { finishRound, tellIfSlow } from '../rounds/finish-round';
import { startRecovery } from '../rounds/recovery';

/** The error and the cause with which the execution fails. */
export interface Closed {
  readonly error: string;
  readonly cause: string;
}

/** Keeps a closing within one DynamoDB item, and a cause within Step Functions' limit. */
const DETAILED_LEFTOVERS = 100;
const NAMED_LEFTOVERS = 20;
/** More executions than any plan needs; past it, undos are evidently not getting through. */
const MAX_RECOVERIES = 25;

function outcomeOf(leftovers: readonly Leftover[]): Outcome {
  if (leftovers.length === 0) return 'rolled-back';
  return leftovers.every((leftover) => leftover.declared) ? 'mitigated' : 'needs-attention';
}

export async function close(ports: Runtime, of: RoundRef, more: boolean): Promise<Closed> {
  const run = await runOf(ports, of.run);
  const state = await run.ledger.read();
  const round = roundOf(state, of.round);
  const verdict = round.verdict as Fact<Verdict>;
  if (!round.closing && more && (await startRecovery(run, of.round, MAX_RECOVERIES))) {
    return { error: Endings.recovering, cause: 'Another execution goes on with the rollback.' };
  }
  const written = round.closing ? { fact: round.closing, won: false } : await writeClosing(run, state, of.round);
  const isSlow = await tellIfSlow(run, verdict, written.fact.atMs);
  if (written.won) {
    ports.metric('RollbackSeconds', (written.fact.atMs - verdict.atMs) / 1000);
    if (isSlow) ports.metric('RtoMissed', 1);
  }
  await withdrawGates(run, state, (gate) => gate.kind !== 'plan' || gate.gate === `plan-${of.round}`);
  await finishRound(run, written, verdict);

  const { outcome, leftovers } = written.fact;
  const failure = maskerFor(run.manifest.sensitive, state)(firstFailure(state));
  const paths = leftovers.slice(0, NAMED_LEFTOVERS).map((leftover) => leftover.path);
  return {
    error: Endings[outcome as Exclude<Outcome, 'committed'>],
    cause: JSON.stringify({ run: run.ref.id, outcome, ...failure, leftovers: paths }),
  };
}

async function writeClosing(run: Run, state: RunState, round: number): Promise<Written<Closing>> {
  if (!roundOf(state, round).plan) throw new Error(`Round ${round} of run ${run.ref.id} has no plan to close.`);
  const steps = [...state.steps.values()];
  await awaitLeases(
    run,
    steps.flatMap((step) => step.undos),
  );
  // The plan waited for every attempt that it saw. One that is open now began after the verdict, so cannot act.
  for (const attempt of steps.flatMap((step) => step.attempts)) {
    const { path, phase, attempt: number } = attempt.begin;
    attempt.end ??= (
      await run.ledger.write({ type: 'end', path, phase, attempt: number, outcome: 'fenced' } as const)
    ).fact;
  }
  const leftovers = leftoversOf(run.manifest, state, round).map((leftover, index) =>
    index < DETAILED_LEFTOVERS ? leftover : { ...leftover, reason: leftover.reason.slice(0, 60) },
  );
  return run.ledger.write<Closing>({ type: 'closing', round, outcome: outcomeOf(leftovers), leftovers });
}
