import { digest } from '../../contract/data/keys';
import type { ListFormat } from '../../contract/manifest/manifest';
import type { Store } from '../store';
import { DueList, type WorkKey } from './due-list';
import { queryAll, shardOf, shardsOf } from './shards';
import { isOn, SHELVES, type Shelf, type Work, workKey } from './work';

interface Home {
  readonly store: Store;
  readonly scope: string;
  now(): number;
}

/** An item with the list that it lies in. */
export interface Listed {
  readonly work: Work;
  readonly list: Worklist;
}

const LIST = 'work';
/** How long the sweeper keeps looking for what a writer said that it was about to write. */
const WATCH_MS = 2 * 60_000;
/** For more runs than this, it takes fewer requests to read a whole shelf. */
const RUNS_ONE_BY_ONE = 32;

/** In format 2 a run's items lie together on each shelf. */
function prefixOf(shelf: string, run: string): string {
  return `${shelf}/${digest(run).slice(0, 12)}/`;
}

/**
 * All that is open. An item is added before its fact is written and removed after the last, so it errs only by staying.
 * It writes in one format. In format 1 every item is always due; in format 2 none is without an entry in `due`.
 */
export class Worklist {
  readonly due: DueList;

  constructor(
    private readonly home: Home,
    readonly format: ListFormat,
  ) {
    this.due = new DueList(home.store, home.scope);
  }

  /** Leaves an item that is already there as it is. */
  async add(work: Work): Promise<boolean> {
    if (this.format === 2 && (await this.get(workKey(work)))) return false;
    return this.write(work, (...row) => this.home.store.putIfAbsent(...row));
  }

  put(work: Work): Promise<void> {
    return this.write(work, (...row) => this.home.store.put(...row));
  }

  /** Has the sweeper look at an item now, and for a while. */
  async watch({ run, key }: WorkKey): Promise<void> {
    const dueAtMs = this.home.now();
    if (this.format === 2) await this.due.add({ run, key, dueAtMs, keepUntilMs: dueAtMs + WATCH_MS });
  }

  async get<Found extends Work>(key: WorkKey): Promise<Found | undefined> {
    const [partition, stored] = this.placeOf(key);
    return (await this.home.store.get<Found>(partition, [stored]))[0];
  }

  async remove(key: WorkKey): Promise<void> {
    const { store } = this.home;
    // The first release's code may have listed the run too, and the sweeper moves all but this shelf.
    if (this.format === 1 || isOn('attention', key)) await store.delete(...this.placeOf(key, 1));
    const work = this.format === 2 && (await this.get(key));
    if (!work) return;
    await store.delete(...this.placeOf(key));
    if (work.dueAtMs !== undefined) await this.due.withdraw(key, work.dueAtMs);
    if (work.kind === 'round' && work.execution && !work.isExpress) await this.due.removeDriver(work.execution);
  }

  /** Of both formats. */
  async list<Found extends Work = Work>(shelves: readonly Shelf[] = SHELVES): Promise<Found[]> {
    const found = await Promise.all([this.inShards(shelves), this.inFormat1(shelves)]);
    const byKey = new Map(found.flat().map(({ work }) => [workKey(work).key, work as Found]));
    return [...byKey.values()];
  }

  async ofRuns(runs: readonly string[], shelves: readonly Shelf[]): Promise<Work[]> {
    return (await this.find(shelves, runs)).map(({ work }) => work);
  }

  /** All that the sweeper may have to do something about. */
  async unattended(): Promise<Work[]> {
    const { store, scope } = this.home;
    const all = await queryAll<Work>(store, [...shardsOf(scope, LIST), shardOf(scope, LIST, '', 1)], {});
    return all.flatMap(({ value }) => (value.kind === 'attention' ? [] : value));
  }

  /** Of both formats; without `runs`, of all. */
  async find(shelves: readonly Shelf[], runs?: readonly string[]): Promise<Listed[]> {
    if (runs?.length === 0) return [];
    const isFew = runs && runs.length <= RUNS_ONE_BY_ONE;
    const found = await Promise.all([this.inShards(shelves, isFew ? runs : undefined), this.inFormat1(shelves)]);
    const wanted = runs && new Set(runs);
    return found.flat().filter(({ work }) => !wanted || wanted.has(work.run));
  }

  inFormat1(shelves: readonly Shelf[]): Promise<Listed[]> {
    const partition = shardOf(this.home.scope, LIST, '', 1);
    const prefix = shelves.length === 1 ? `${shelves[0]}/` : '';
    return this.read([[partition, prefix]], 1).then((all) =>
      all.filter(({ work }) => shelves.some((shelf) => isOn(shelf, workKey(work)))),
    );
  }

  inShards(shelves: readonly Shelf[], runs?: readonly string[]): Promise<Listed[]> {
    const { scope } = this.home;
    const rangesOf = (shelf: Shelf): [string, string][] =>
      runs?.map((run) => [shardOf(scope, LIST, run), prefixOf(shelf, run)]) ??
      shardsOf(scope, LIST).map((partition) => [partition, `${shelf}/`]);
    return this.read(shelves.flatMap(rangesOf), 2);
  }

  private async read(ranges: readonly [string, string][], format: ListFormat): Promise<Listed[]> {
    const list = new Worklist(this.home, format);
    const pages = await Promise.all(
      ranges.map(([partition, prefix]) => this.home.store.query<Work>(partition, { prefix })),
    );
    return pages.flat().map(({ value }) => ({ work: value, list }));
  }

  /** What makes it due comes first, so that no crash leaves an item which nobody will look at. */
  private async write<T>(work: Work, put: (partition: string, key: string, work: Work) => Promise<T>): Promise<T> {
    const [key, startMs] = [workKey(work), this.home.now()];
    if (this.format === 1 || work.kind === 'attention') return put(...this.placeOf(key), work);
    const { dueAtMs = startMs } = work;
    await this.due.add({ ...key, dueAtMs, keepUntilMs: startMs + WATCH_MS });
    if (work.kind === 'round' && work.execution && !work.isExpress)
      await this.due.addDriver(work.execution, key, startMs);
    const result = await put(...this.placeOf(key), { ...work, dueAtMs });
    // The sweeper may have given up on a writer that stood still this long.
    if (this.home.now() - startMs >= WATCH_MS / 2) await this.watch(key);
    return result;
  }

  private placeOf({ run, key }: WorkKey, format: ListFormat = this.format): [string, string] {
    const shelfEnd = key.indexOf('/');
    const stored = format === 1 ? key : prefixOf(key.slice(0, shelfEnd), run) + key.slice(shelfEnd + 1);
    return [shardOf(this.home.scope, LIST, run, format), stored];
  }
}

export function worklist(home: Home, format: ListFormat = 2): Worklist {
  return new Worklist(home, format);
}
