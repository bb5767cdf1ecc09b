import type { Item, Query } from './store';

/** One partition in memory, with prefix queries that do not scan it. */
export class SortedItems {
  constructor(
    private readonly keys: string[] = [],
    private readonly values: unknown[] = [],
  ) {}

  copy(): SortedItems {
    return new SortedItems([...this.keys], [...this.values]);
  }

  get(key: string): unknown {
    const at = this.firstAtOrAfter(key);
    return this.keys[at] === key ? this.values[at] : undefined;
  }

  set(key: string, value: unknown): void {
    const at = this.firstAtOrAfter(key);
    const replaced = this.keys[at] === key ? 1 : 0;
    this.keys.splice(at, replaced, key);
    this.values.splice(at, replaced, value);
  }

  delete(key: string): void {
    const at = this.firstAtOrAfter(key);
    if (this.keys[at] !== key) return;
    this.keys.splice(at, 1);
    this.values.splice(at, 1);
  }

  query<T>({ prefix = '', after, limit, descending }: Query): Item<T>[] {
    const items: Item<T>[] = [];
    const end = this.firstAtOrAfter(`${prefix}\uffff`);
    for (let at = this.firstAtOrAfter(prefix); at < end; at++) {
      const key = this.keys[at] as string;
      if (after === undefined || (descending ? key < after : key > after))
        items.push({ key, value: this.values[at] as T });
    }
    if (descending) items.reverse();
    return limit === undefined ? items : items.slice(0, limit);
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
