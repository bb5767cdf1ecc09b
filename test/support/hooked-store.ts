import { MemoryStore } from '../../lib/ledger/memory-store';

/** A store whose calls a test can count, hold back or break. */
export class HookedStore extends MemoryStore {
  trips = 0;
  itemsRead = 0;
  /** Gets each write's key, and a function that makes the write. */
  onWrite = (_key, write) => write();

  putIfAbsent(partition, key, value) {
    this.trips++;
    return this.onWrite(key, () => super.putIfAbsent(partition, key, value));
  }

  put(partition, key, value) {
    this.trips++;
    return this.onWrite(key, () => super.put(partition, key, value));
  }

  delete(partition, key) {
    this.trips++;
    return this.onWrite(key, () => super.delete(partition, key));
  }

  get(partition, keys) {
    this.trips++;
    this.itemsRead += keys.length;
    return super.get(partition, keys);
  }

  async query(partition, query) {
    this.trips++;
    const items = await super.query(partition, query);
    this.itemsRead += items.length;
    return items;
  }
}
