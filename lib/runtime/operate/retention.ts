import pMap from 'p-map';
import { messageOf } from '../../contract/errors';
import { compareWithArchive } from '../../ledger/compare';
import { FactKeys } from '../../ledger/fact-keys';
import { everyAttempt } from '../../ledger/fold';
import { lineKey, type RunSummary, runIndex } from '../../ledger/lists/run-index';
import { readOutline } from '../../ledger/outline';
import { Partitions } from '../../ledger/store';
import { keptUntilSeconds } from '../attempts/job-handles';
import type { Ports } from '../core/ports';
import { findRun, ledgerOf, openingOrRemoved } from '../core/run';
import { succeeded, wasCalled } from '../protocol/effects';
import { standingOf } from '../protocol/standing';
import { markRemoved } from '../protocol/transitions/rounds';

export interface Retention {
  readonly keepMs: number;
  /** The archive's copies of a partition's facts, by key. Absent where there is no archive. */
  archived?(partition: string): Promise<ReadonlyMap<string, unknown>>;
  /** False once the caller's time is nearly up. The next call goes on. */
  hasTime(): boolean;
}

/** `marked`: gone for every reader, and deleted by a later call. `unarchived`: kept, since the archive lacks a fact. */
type Fate = 'kept' | 'unarchived' | 'marked' | 'deleted';

export interface RetentionReport {
  readonly counts: Readonly<Record<Fate, number>>;
  readonly errors: readonly string[];
}

/** No function that found the run before it was marked runs this long, so none sees half of it. */
const DELETE_AFTER_MS = 20 * 60_000;
const PAGE = 200;
const AT_ONCE = 16;

/** A fact that only the archive has is no obstacle: an earlier call may have been cut short. */
async function isArchived(ports: Ports, id: string, { archived }: Retention): Promise<boolean> {
  if (!archived) return true;
  const stored = await ledgerOf(ports, id).readStored();
  const differences = compareWithArchive(stored, await archived(Partitions.facts(ports.scope, id)));
  return differences.every(({ problem }) => problem === 'missing');
}

async function mark(ports: Ports, id: string, retention: Retention): Promise<Fate> {
  const run = await findRun(ports, id);
  const state = await readOutline(run.ledger);
  const { outcome, leftovers } = standingOf(run.manifest, state);
  const isOld = state.isBeingRemoved || state.facts.every(({ atMs }) => ports.now() - atMs >= retention.keepMs);
  // Even a committed run may list an effect that landed late, and that a person has yet to deal with.
  if (!outcome || !isOld || outcome === 'needs-attention' || leftovers.some(({ declared }) => !declared)) return 'kept';
  const jobs = [...state.steps.values()].flatMap(everyAttempt).filter(({ begin }) => begin.job);
  // Whoever has such a job may yet say that it took effect.
  if (jobs.some((job) => wasCalled(job) && !succeeded(job) && ports.now() < 1000 * keptUntilSeconds(job.begin)))
    return 'kept';
  if (!(await isArchived(ports, id, retention))) return 'unarchived';
  return (await markRemoved(run, state, outcome)) ? 'marked' : 'kept';
}

async function prune(ports: Ports, summary: RunSummary, retention: Retention): Promise<Fate> {
  const { store, scope } = ports;
  const ledger = ledgerOf(ports, summary.run);
  const first = await openingOrRemoved(ledger);
  if (first?.type !== 'removed') return mark(ports, summary.run, retention);
  if (ports.now() - first.atMs < DELETE_AFTER_MS) return 'marked';
  if (!(await isArchived(ports, summary.run, retention))) return 'unarchived';
  for (const { key } of await ledger.readStored())
    if (key !== FactKeys.removed) await store.delete(Partitions.facts(scope, summary.run), key);
  await ledger.vault.erase();
  // Last, so that a deletion that is cut short is found again.
  await runIndex(store, scope).remove(summary);
  return 'deleted';
}

/** Removes the runs that closed long enough ago, each whole or not at all. Safe to cut short, and to run twice at once. */
export async function removeOldRuns(ports: Ports, retention: Retention): Promise<RetentionReport> {
  const index = runIndex(ports.store, ports.scope);
  const beforeMs = ports.now() - retention.keepMs;
  const counts = { kept: 0, unarchived: 0, marked: 0, deleted: 0 };
  const errors: string[] = [];
  const visit = async (summary: RunSummary): Promise<void> => {
    if (!retention.hasTime()) return;
    await prune(ports, summary, retention).then(
      (fate) => counts[fate]++,
      (error: unknown) => errors.push(`${summary.run}: ${messageOf(error)}`),
    );
  };
  // Newest first, so that runs which can never go, such as those from before the archive, hold up no others.
  for (let after: string | undefined = new Date(beforeMs).toISOString(); after && retention.hasTime(); ) {
    const page: RunSummary[] = await index.list({ after, limit: PAGE, descending: true });
    const due = page.filter(
      ({ outcome, closedAtMs }) => outcome !== 'needs-attention' && (closedAtMs ?? Infinity) <= beforeMs,
    );
    await pMap(due, visit, { concurrency: AT_ONCE });
    const last = page[PAGE - 1];
    after = last && lineKey(last);
  }
  return { counts, errors };
}
