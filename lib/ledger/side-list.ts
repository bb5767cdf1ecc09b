import { Partitions, type Query, type Store } from './store';

/** A typed partition of things that are not history, and so may be replaced or removed. */
export class SideList<T extends object> {
  private readonly partition: string;

  constructor(
    private readonly store: Store,
    scope: string,
    name: string,
    readonly keyOf: (item: T) => string,
  ) {
    this.partition = Partitions.side(scope, name);
  }

  /** Leaves an item that is already there as it is. */
  add(item: T): Promise<boolean> {
    return this.store.putIfAbsent(this.partition, this.keyOf(item), item);
  }

  put(item: T): Promise<void> {
    return this.store.put(this.partition, this.keyOf(item), item);
  }

  remove(key: string): Promise<void> {
    return this.store.delete(this.partition, key);
  }

  async get<Found extends T = T>(key: string): Promise<Found | undefined> {
    return (await this.store.get<Found>(this.partition, [key]))[0];
  }

  async list<Found extends T = T>(query?: Query): Promise<Found[]> {
    return (await this.store.query<Found>(this.partition, query)).map((item) => item.value);
  }
}
