import pMap from 'p-map';
import { misuse } from '../contract/errors';
import { parsePath } from '../contract/manifest/paths';
import { FactKeys } from '../ledger/fact-keys';
import type { GateKind } from '../ledger/facts';
import { lineKey, type RunIndex, type RunPlace, type RunSummary, runIndex } from '../ledger/lists/run-index';
import { type Labels, type Tag, Tags } from '../ledger/lists/tags';
import type { GateWork, Shelf, Work } from '../ledger/lists/work';
import { worklist } from '../ledger/lists/worklist';
import type { Ports } from '../runtime/core/ports';
import { ledgerOf } from '../runtime/core/run';
import { MEANINGS, type RunStatus } from './brief';
import { type RunRow, runRowsOf } from './listing';

/** A run must meet all that is given. */
export interface RunFilter {
  readonly labels?: Labels;
  readonly outcome?: RunStatus;
  /** Of what turned the run back, of a step that failed for good, or of an undo. */
  readonly error?: string;
  /** Where it failed, or waits at a gate. With `error`, where that error was. */
  readonly step?: string;
  /** It waits at a gate of this kind. */
  readonly gate?: GateKind;
  /** It opened from this time on, and before `toMs`. */
  readonly fromMs?: number;
  readonly toMs?: number;
}

export interface RunPage {
  readonly runs: readonly RunRow[];
  /** Gives the next page as `after`. Absent on the last; a page may be short, or empty, and still have one. */
  readonly next?: string;
}

/** A run that may match. Its line comes with it where that has been read anyway. */
interface Lead extends RunPlace {
  readonly line?: RunSummary;
}

/** The next leads past a key, newest first. Fewer than asked for means that there are no more. */
type Source = (after: string, limit: number) => Promise<Lead[]>;

/** How many leads one search follows before it gives a short page. */
const MOST_LEADS = 2000;
const MOST_AT_ONCE = 500;
/** An item of the worklist that does not say when its run opened may be written this much earlier. */
const OPENING_MS = 60_000;

/** By bytes, as the store sorts. */
function newestFirst(a: string, b: string): number {
  return Buffer.compare(Buffer.from(b), Buffer.from(a));
}

function isAt({ step, error }: RunFilter, at: { step: string | null; error?: string }): boolean {
  return (step === undefined || at.step === step) && (error === undefined || at.error === error);
}

export function gateMatches(filter: RunFilter, { path, error }: { path: string; error?: string }): boolean {
  return isAt(filter, { step: parsePath(path).id, error });
}

export function matchesFilter(filter: RunFilter, row: RunRow): boolean {
  const { labels = {}, outcome = row.outcome, fromMs = 0, toMs = Number.POSITIVE_INFINITY } = filter;
  const isPlaced = filter.step === undefined && filter.error === undefined;
  // The first release listed only the error that turned a run back.
  const troubles = row.troubles ?? (row.error === undefined ? [] : [{ step: null, error: row.error }]);
  return (
    row.outcome === outcome &&
    (filter.gate === undefined || row.waitsAt.some(({ kind }) => kind === filter.gate)) &&
    row.openedAtMs >= fromMs &&
    row.openedAtMs < toMs &&
    Object.entries(labels).every(([name, value]) => row.labels?.[name] === value) &&
    (isPlaced || troubles.some((at) => isAt(filter, at)) || row.waitsAt.some((gate) => gateMatches(filter, gate)))
  );
}

function fromWork(ports: Ports, shelves: readonly Shelf[], pick: (items: Work[]) => Work[]): Source {
  let sorted: Promise<[string, Lead][]> | undefined;
  const read = async (): Promise<[string, Lead][]> => {
    const items = pick(await worklist(ports).list(shelves));
    const leads = new Map(items.map(({ run, sinceMs, openedAtMs = sinceMs }) => [run, { run, openedAtMs }]));
    return [...leads.values()]
      .map((lead): [string, Lead] => [lineKey(lead), lead])
      .sort(([a], [b]) => newestFirst(a, b));
  };
  return async (after, limit) => {
    sorted ??= read();
    const all = await sorted;
    const start = all.findIndex(([key]) => newestFirst(key, after) > 0);
    return start < 0 ? [] : all.slice(start, start + limit).map(([, lead]) => lead);
  };
}

/** Where to look: the list that is likely to be the shortest of those that hold every match. */
function sourcesFor(ports: Ports, filter: RunFilter): Source[] {
  const index = runIndex(ports.store, ports.scope);
  const withLines = (lines: RunSummary[]): Lead[] => lines.map((line) => ({ ...line, line }));
  const tagged =
    (tag: Tag): Source =>
    (after, limit) =>
      index.tagged(tag, { after, limit, descending: true });
  const old: Source = async (after, limit) => withLines(await index.inFormat1({ after, limit, descending: true }));
  const gates = fromWork(ports, ['gate', 'signal'], (items) =>
    (items as GateWork[]).filter(({ path, cause }) => gateMatches(filter, { path, error: cause?.error })),
  );
  const { labels = {}, outcome, error, step } = filter;
  const [label] = Object.entries(labels);
  if (label) return [tagged(Tags.label(...label))];
  if (outcome === 'running') {
    const notWaiting = (items: Work[]): Work[] => {
      const waiting = new Set(items.flatMap(({ kind, run }) => (kind === 'gate' ? run : [])));
      return items.filter(({ run }) => !waiting.has(run));
    };
    return [fromWork(ports, ['round', 'gate', 'signal'], notWaiting)];
  }
  const place = error !== undefined ? Tags.error(error) : step !== undefined && Tags.step(step);
  if (outcome === 'waiting') return place ? [gates, tagged(place)] : [gates];
  // The index knows of no effect that landed after a closing.
  if (outcome === 'needs-attention')
    return [tagged(Tags.outcome(outcome)), fromWork(ports, ['late'], (all) => all), old];
  if (place) return [tagged(place), old, ...(outcome ? [] : [gates])];
  if (outcome) return [tagged(Tags.outcome(outcome)), old];
  return [async (after, limit) => withLines(await index.list({ after, limit, descending: true }))];
}

/** For a lead whose time is only about right, or whose run the first release opened. */
async function lineByOpening(ports: Ports, index: RunIndex, run: string): Promise<RunSummary | undefined> {
  const [opening] = await ledgerOf(ports, run).getAll([FactKeys.opening]);
  if (!opening) return undefined;
  const place = { run, openedAtMs: opening.atMs };
  return (await index.get([place]))[0] ?? (await runIndex(ports.store, ports.scope, 1).get([place]))[0];
}

/** The row of each lead that has one, by run. */
async function rowsFor(ports: Ports, leads: readonly Lead[]): Promise<Map<string, RunRow>> {
  const index = runIndex(ports.store, ports.scope);
  const unread = leads.filter(({ line }) => !line);
  const read = await index.get(unread);
  const found = await pMap(unread, ({ run }, at) => read[at] ?? lineByOpening(ports, index, run), { concurrency: 16 });
  const lines = [...leads.flatMap(({ line }) => line ?? []), ...found.flatMap((line) => line ?? [])];
  return new Map((await runRowsOf(ports, lines)).map((row) => [row.id, row]));
}

function checkFilter({ outcome, step, fromMs = 0, toMs = Number.POSITIVE_INFINITY }: RunFilter): void {
  if (outcome !== undefined && !Object.hasOwn(MEANINGS, outcome))
    throw misuse(`There is no outcome ${JSON.stringify(outcome)}. There are: ${Object.keys(MEANINGS).join(', ')}.`);
  if (step?.includes('['))
    throw misuse(
      `Runs are found by a step's id, which covers every item of its loop. For all of them, write "${parsePath(step).id}".`,
    );
  if (!(fromMs < toMs)) throw misuse('The range must begin before it ends.');
}

/** A page of the runs that match, newest first. It takes a bounded number of requests, however many runs there are. */
export async function searchRuns(
  sagas: readonly Ports[],
  filter: RunFilter,
  {
    limit,
    after,
    where = () => true,
  }: { readonly limit: number; readonly after?: string; where?(row: RunRow): boolean },
): Promise<RunPage> {
  checkFilter(filter);
  const sources = sagas.flatMap((ports) => sourcesFor(ports, filter).map((next) => ({ ports, next })));
  const earliestMs = (filter.fromMs ?? 0) - OPENING_MS;
  let cursor = after ?? (filter.toMs === undefined ? '~' : new Date(filter.toMs).toISOString());
  const runs = new Map<string, RunRow>();
  for (let followed = 0, size = Math.min(limit + 1, MOST_AT_ONCE); ; size = Math.min(4 * size, MOST_AT_ONCE)) {
    const pages = await Promise.all(
      sources.map(async ({ ports, next }) =>
        (await next(cursor, size)).map((lead) => ({ ports, lead, key: lineKey(lead) })),
      ),
    );
    const all = pages.flat().filter(({ lead }) => lead.openedAtMs >= earliestMs);
    all.sort((a, b) => newestFirst(a.key, b.key));
    // Past these, a source may have leads that were not read.
    const horizon = all[size - 1]?.key;
    const batch = all.filter(({ key }) => horizon === undefined || newestFirst(key, horizon) <= 0);
    const leadsOf = (ports: Ports): Lead[] => batch.flatMap((each) => (each.ports === ports ? each.lead : []));
    const rows = await Promise.all(sagas.map((ports) => rowsFor(ports, leadsOf(ports))));
    for (const { ports, lead, key } of batch) {
      const row = rows[sagas.indexOf(ports)]?.get(lead.run);
      const name = JSON.stringify([ports.scope, lead.run]);
      if (row && matchesFilter(filter, row) && where(row) && !runs.has(name)) {
        if (runs.size >= limit && key !== cursor) return { runs: [...runs.values()], next: cursor };
        runs.set(name, row);
      }
      cursor = key;
    }
    followed += batch.length;
    if (horizon === undefined) return { runs: [...runs.values()] };
    if (runs.size >= limit || followed >= Math.max(MOST_LEADS, limit))
      return { runs: [...runs.values()], next: cursor };
  }
}

/** Goes on through short pages until it has `limit` runs, or there are no more. */
export async function findRuns(
  sagas: readonly Ports[],
  filter: RunFilter,
  { limit = Number.POSITIVE_INFINITY, after }: { readonly limit?: number; readonly after?: string } = {},
): Promise<RunPage> {
  const runs: RunRow[] = [];
  let next = after;
  do {
    const page = await searchRuns(sagas, filter, { limit: limit - runs.length, after: next });
    for (const row of page.runs) runs.push(row);
    next = page.next;
  } while (next !== undefined && runs.length < limit);
  return { runs, next };
}
