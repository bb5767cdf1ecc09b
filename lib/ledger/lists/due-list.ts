import { DAY_MS } from '../../contract/data/durations';
import { digest } from '../../contract/data/keys';
import type { Store } from '../store';
import { paddedLong } from '../store';
import { getAll, shardOf, shardsOf } from './shards';

/** Names an item of the worklist. */
export interface WorkKey {
  readonly run: string;
  readonly key: string;
}

/** A time at which the sweeper is to look at an item. Each is written once, so no writer can put off another's. */
export interface Due extends WorkKey {
  readonly dueAtMs: number;
  /** What it was written for comes after it, so until then it stays due, whatever the sweeper finds. */
  readonly keepUntilMs?: number;
  /** Its round was taken off the list for want of an opening, which a start may have been about to write. */
  readonly mayOpen?: true;
}

/** The round that a Standard execution drives. */
interface Driver extends WorkKey {
  /** In epoch seconds. The table's time-to-live removes one that a duplicate start left behind. */
  readonly expiresAt: number;
}

const [DUE, DRIVERS] = ['work#due', 'work#drivers'];
/** No execution lasts this long. */
const DRIVER_MS = 400 * DAY_MS;

/** When the worklist's items need the sweeper: at a time, or when an execution ends. It exists only in format 2. */
export class DueList {
  constructor(
    private readonly store: Store,
    private readonly scope: string,
  ) {}

  add(due: Due): Promise<void> {
    return this.store.put(...this.placeOf(due), due);
  }

  remove(due: Due): Promise<void> {
    return this.store.delete(...this.placeOf(due));
  }

  /** Takes back the entry that an item was written with. */
  withdraw(key: WorkKey, dueAtMs: number): Promise<void> {
    return this.remove({ ...key, dueAtMs, keepUntilMs: dueAtMs });
  }

  async dueBy(nowMs: number): Promise<Due[]> {
    const query = { after: paddedLong(nowMs + 1), descending: true };
    const pages = await Promise.all(shardsOf(this.scope, DUE).map((shard) => this.store.query<Due>(shard, query)));
    return pages.flat().map(({ value }) => value);
  }

  addDriver(execution: string, { run, key }: WorkKey, nowMs: number): Promise<void> {
    const driver: Driver = { run, key, expiresAt: Math.ceil((nowMs + DRIVER_MS) / 1000) };
    return this.store.put(...this.placeOfDriver(execution), driver);
  }

  removeDriver(execution: string): Promise<void> {
    return this.store.delete(...this.placeOfDriver(execution));
  }

  /** What each execution drives, in their order. */
  drivenBy(executions: readonly string[]): Promise<(WorkKey | undefined)[]> {
    return getAll<Driver>(
      this.store,
      executions.map((execution) => this.placeOfDriver(execution)),
    );
  }

  private placeOf({ run, key, dueAtMs, keepUntilMs }: Due): [string, string] {
    return [shardOf(this.scope, DUE, run), `${paddedLong(dueAtMs)}/${key}${keepUntilMs === undefined ? '' : '/kept'}`];
  }

  private placeOfDriver(execution: string): [string, string] {
    return [shardOf(this.scope, DRIVERS, execution), digest(execution)];
  }
}
