import { Errors } from '../contract/errors';
import { runNamed } from '../runtime/core/key-runs';
import type { Ports } from '../runtime/core/ports';
import { openingOf } from '../runtime/core/run';
import type { RunRow } from '../view/listing';
import { reportOf } from '../view/report';
import { matchesFilter, type RunFilter, type RunPage, searchRuns } from '../view/search';

export interface RunSearch extends RunFilter {
  /** Part of a run's id or of its error's name, in any letter case. No index has this, so runs are read in turn. */
  readonly text?: string;
  /** The `next` of the page before. */
  readonly after?: string;
}

export const PAGE_SIZE = 25;

/** A whole id finds its run at once, however old it is. */
async function exactly(ports: Ports, id: string): Promise<RunRow[]> {
  try {
    const run = await runNamed(ports, id);
    const { saga, outcome, failure, labels, waiting } = await reportOf(run);
    const { atMs: openedAtMs } = await openingOf(run);
    const waitsAt = waiting.map(({ path, kind }) => ({ path, kind }));
    return [{ id: run.ref.id, run: id, saga, outcome, labels, error: failure?.error, openedAtMs, waitsAt }];
  } catch (error) {
    if ((error as Error).name === Errors.unknownRun) return [];
    throw error;
  }
}

export async function listRuns(sagas: readonly Ports[], { text, after, ...filter }: RunSearch): Promise<RunPage> {
  if (!text) return searchRuns(sagas, filter, { limit: PAGE_SIZE, after });
  const where = (row: RunRow): boolean =>
    [row.run, row.error].some((field) => field?.toLowerCase().includes(text.toLowerCase()));
  const { runs, next } = await searchRuns(sagas, filter, { limit: PAGE_SIZE, after, where });
  const named = after === undefined ? (await Promise.all(sagas.map((ports) => exactly(ports, text)))).flat() : [];
  const first = named
    .map((row) => runs.find((each) => each.run === text && each.saga === row.saga) ?? row)
    .filter((row) => matchesFilter(filter, row));
  return { runs: [...first, ...runs.filter((row) => row.run !== text)], next };
}
