import type { Item, Query } from './store';

/** One partition in memory, with prefix queries that do not scan it. */
export class SortedItems {
  private readonly keys: string[] = [];
  private readonly values = new Map<string, unknown>();

  get(key: string): unknown {
    return this.values.get(key);
  }

  set(key: string, value: unknown): void {
    if (!this.values.has(key)) this.keys.splice(this.firstAtOrAfter(key), 0, key);
    this.values.set(key, value);
  }

  delete(key: string): void {
    if (this.values.delete(key)) this.keys.splice(this.firstAtOrAfter(key), 1);
  }

  query<T>({ prefix = '', after, limit, descending }: Query): Item<T>[] {
    let keys = this.keys.slice(this.firstAtOrAfter(prefix), this.firstAtOrAfter(`${prefix}\uffff`));
    if (after !== undefined) keys = keys.filter((key) => (descending ? key < after : key > after));
    if (descending) keys.reverse();
    return keys.slice(0, limit).map((key) => ({ key, value: this.values.get(key) as T }));
  }

  private firstAtOrAfter(key: string): number {
    let [low, high] = [0, this.keys.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.keys[middle] as string) < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
