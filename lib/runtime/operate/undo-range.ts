import { hexDigest } from '../../contract/data/keys';
import { Errors, messageOf, misuse, SagaError } from '../../contract/errors';
import { lineKey, type RunSummary, runIndex } from '../../ledger/lists/run-index';
import { readOutline } from '../../ledger/outline';
import type { Ports } from '../core/ports';
import { findRun, type Run } from '../core/run';
import { authoredPlan, reachedEntries } from '../protocol/authored-plan';
import { type Standing, standingOf } from '../protocol/standing';
import { aboutRun } from './refusals';

export interface RangeRequest {
  /** Runs that opened from this time on, and before `toMs`. */
  readonly fromMs: number;
  readonly toMs: number;
  /** From the dry run. It stands for that very list, so nothing is undone that was not seen. */
  readonly confirm?: string;
}

export interface RangeEntry {
  readonly run: string;
  readonly saga: string;
  /** The steps that the rollback will deal with, in order. */
  readonly steps: readonly string[];
  /** Those of them that cannot be undone. */
  readonly irreversible: readonly string[];
  /** Why the run is left as it is. */
  readonly refused?: string;
}

export interface RangeUndo {
  readonly dryRun: boolean;
  readonly confirm: string;
  readonly runs: readonly RangeEntry[];
}

const PAGE = 500;

async function committedIn(ports: Ports, { fromMs, toMs }: RangeRequest): Promise<RunSummary[]> {
  const index = runIndex(ports.store, ports.scope);
  const found: RunSummary[] = [];
  for (let after = new Date(fromMs).toISOString(); ; ) {
    const page = await index.list({ after, limit: PAGE });
    found.push(...page.filter(({ openedAtMs, outcome }) => openedAtMs < toMs && outcome === 'committed'));
    const last = page.at(-1);
    if (!last || page.length < PAGE || last.openedAtMs >= toMs) return found;
    after = lineKey(last);
  }
}

/** The steps that a rollback from here would deal with. */
export function reachOfUndo({ manifest, state, live }: Standing): Pick<RangeEntry, 'steps' | 'irreversible'> {
  const reached = new Set(reachedEntries(manifest, authoredPlan(manifest, undefined, state)).map(({ path }) => path));
  const due = live.filter(({ path }) => reached.has(path));
  const irreversible = due.filter(({ step }) => step.effect.kind === 'irreversible').map(({ path }) => path);
  return { steps: due.map(({ path }) => path), irreversible };
}

async function entryOf(run: Run): Promise<RangeEntry> {
  const standing = standingOf(run.manifest, await readOutline(run.ledger));
  const { may } = standing;
  const entry = { run: run.ref.id, saga: run.manifest.saga, ...reachOfUndo(standing) };
  if (may.undo.is === 'allowed') return entry;
  return { ...entry, refused: may.undo.is === 'moot' ? 'It is undone already.' : aboutRun(run, may.undo.why) };
}

/** Stands for what a dry run found, and is short enough to type. */
export function confirmCode(...found: readonly string[]): string {
  return hexDigest(...found).slice(0, 10);
}

/** Undoes the committed runs of a time range, latest first, as later runs may have built on earlier ones. */
export async function undoRange(
  sagas: readonly Ports[],
  request: RangeRequest,
  undo: (run: Run) => Promise<unknown>,
): Promise<RangeUndo> {
  if (!(request.fromMs < request.toMs)) throw misuse('The range must begin before it ends.');
  const found: { run: Run; entry: RangeEntry; openedAtMs: number }[] = [];
  for (const ports of sagas) {
    for (const { run: id, openedAtMs } of await committedIn(ports, request)) {
      const run = await findRun(ports, id);
      found.push({ run, entry: await entryOf(run), openedAtMs });
    }
  }
  found.sort((a, b) => b.openedAtMs - a.openedAtMs);
  const chosen = found.filter(({ entry }) => !entry.refused);
  const confirm = confirmCode(...chosen.flatMap(({ run }) => [run.ports.scope, run.ref.id]));
  if (request.confirm === undefined) return { dryRun: true, confirm, runs: found.map(({ entry }) => entry) };
  if (request.confirm !== confirm) {
    throw new SagaError(
      Errors.refused,
      'The runs in this range are not those of the dry run. Nothing was undone; do the dry run again.',
    );
  }
  for (const each of chosen) {
    // One run's refusal must not leave it unclear which of the others were undone.
    await undo(each.run).catch((error) => {
      each.entry = { ...each.entry, refused: messageOf(error) };
    });
  }
  return { dryRun: false, confirm, runs: found.map(({ entry }) => entry) };
}
