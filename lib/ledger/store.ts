import { digest } from '../contract/data/keys';

export interface Item<T> {
  readonly key: string;
  readonly value: T;
}

export interface Query {
  readonly prefix?: string;
  /** Start past this key, in the direction of reading. */
  readonly after?: string;
  readonly limit?: number;
  readonly descending?: boolean;
}

/** All that the ledger asks of a database. Every read is strongly consistent; the fence depends on it. */
export interface Store {
  /** False if the key is taken, possibly by an earlier try of this same write. */
  putIfAbsent(partition: string, key: string, value: object): Promise<boolean>;
  /** Never used on facts. */
  put(partition: string, key: string, value: object): Promise<void>;
  /** Never used on facts, and IAM forbids it there. */
  delete(partition: string, key: string): Promise<void>;
  /** One round trip; the values come in the order of the keys. */
  get<T>(partition: string, keys: readonly string[]): Promise<(T | undefined)[]>;
  /** In key order, across as many pages as it takes. */
  query<T>(partition: string, query?: Query): Promise<Item<T>[]>;
}

/** Partition names. A scope is a stack and a saga; it holds no `#`, so IAM can grant by prefix. */
export const Partitions = {
  facts: (scope: string, run: string): string => `facts#${scope}#run#${run}`,
  manifests: (scope: string): string => `facts#${scope}#manifests`,
  /** What is not history, and may be changed or deleted. */
  side: (scope: string, name: string): string => `side#${scope}#${name}`,
} as const;

/** Facts and manifests, which are never changed. */
export function holdsFacts(partition: string): boolean {
  return partition.startsWith('facts#');
}

/** The run whose facts a partition holds; nothing if it is not a run of that scope. */
export function runOfPartition(scope: string, partition: string): string | undefined {
  const prefix = Partitions.facts(scope, '');
  return partition.startsWith(prefix) ? partition.slice(prefix.length) : undefined;
}

/** A business key can take the whole 1,024 bytes of a sort key, so a long one goes by its digest. */
export function runInKey(run: string): string {
  return run.length > 64 ? `#${digest(run)}` : run;
}

/** Keys sort bytewise, so numbers in them are padded. */
export function padded(count: number): string {
  return String(count).padStart(5, '0');
}

/** Likewise for a time, or a count that has no bound. */
export function paddedLong(number: number): string {
  return String(Math.floor(number)).padStart(15, '0');
}
