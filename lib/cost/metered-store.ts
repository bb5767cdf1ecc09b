import { byteSize } from '../contract/data/json';
import type { Item, Query, Store } from '../ledger/store';

const WRITE_UNIT_BYTES = 1024;
const READ_UNIT_BYTES = 4096;
/** The names of an item's three attributes. */
const NAME_BYTES = 8;

function itemBytes(partition: string, key: string, value: unknown): number {
  return value === undefined ? 0 : NAME_BYTES + Buffer.byteLength(partition + key) + byteSize(value);
}

function units(bytes: number, unitBytes: number): number {
  return Math.max(1, Math.ceil(bytes / unitBytes));
}

/** Counts what DynamoDB would bill, for consistent reads: also a write that is refused, and a key that is absent. */
export class MeteredStore implements Store {
  used = { roundTrips: 0, writeUnits: 0, readUnits: 0 };

  constructor(private readonly inner: Store) {}

  putIfAbsent(partition: string, key: string, value: object): Promise<boolean> {
    this.write(itemBytes(partition, key, value));
    return this.inner.putIfAbsent(partition, key, value);
  }

  put(partition: string, key: string, value: object): Promise<void> {
    this.write(itemBytes(partition, key, value));
    return this.inner.put(partition, key, value);
  }

  delete(partition: string, key: string): Promise<void> {
    this.write(0);
    return this.inner.delete(partition, key);
  }

  async get<T>(partition: string, keys: readonly string[]): Promise<(T | undefined)[]> {
    const values = await this.inner.get<T>(partition, keys);
    this.read(keys.map((key, at) => itemBytes(partition, key, values[at])));
    return values;
  }

  async query<T>(partition: string, query?: Query): Promise<Item<T>[]> {
    const items = await this.inner.query<T>(partition, query);
    this.read([items.reduce((sum, { key, value }) => sum + itemBytes(partition, key, value), 0)]);
    return items;
  }

  private write(bytes: number): void {
    this.used.roundTrips++;
    this.used.writeUnits += units(bytes, WRITE_UNIT_BYTES);
  }

  private read(sizes: readonly number[]): void {
    this.used.roundTrips++;
    for (const bytes of sizes) this.used.readUnits += units(bytes, READ_UNIT_BYTES);
  }
}
