import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { SortedItems } from '../ledger/sorted-items';
import { holdsFacts, type Item, type Query, type Store } from '../ledger/store';
import { fileNameFor, readJson, unlessMissing, writeAtomically, writeIfAbsent } from './files';

/**
 * The ledger in a folder, safe for several processes without a lock. A run's facts are lines appended to one file, and
 * the first line of a key stands. Anything else is a file of its own, so that deleting it really erases it.
 */
export class FileStore implements Store {
  private readonly logs = new Map<string, { items: SortedItems; offset: number }>();

  constructor(private readonly directory: string) {}

  async putIfAbsent(partition: string, key: string, value: object): Promise<boolean> {
    const line = JSON.stringify({ key, value });
    if (!holdsFacts(partition)) return writeIfAbsent(this.itemPath(partition, key), line);
    if (this.facts(partition).get(key) !== undefined) return false;
    fs.mkdirSync(dirname(this.logPath(partition)), { recursive: true, mode: 0o700 });
    // The leading line break ends whatever a killed writer left half written.
    fs.appendFileSync(this.logPath(partition), `\n${line}\n`);
    return JSON.stringify({ key, value: this.facts(partition).get(key) }) === line;
  }

  async put(partition: string, key: string, value: object): Promise<void> {
    writeAtomically(this.itemPath(partition, key), JSON.stringify({ key, value }));
  }

  async delete(partition: string, key: string): Promise<void> {
    fs.rmSync(this.itemPath(partition, key), { force: true });
  }

  async get<T>(partition: string, keys: readonly string[]): Promise<(T | undefined)[]> {
    if (!holdsFacts(partition)) return keys.map((key) => readJson<Item<T>>(this.itemPath(partition, key))?.value);
    const facts = this.facts(partition);
    return keys.map((key) => facts.get(key) as T | undefined);
  }

  async query<T>(partition: string, query: Query = {}): Promise<Item<T>[]> {
    if (holdsFacts(partition)) return this.facts(partition).query(query);
    const folder = dirname(this.itemPath(partition, ''));
    const items = new SortedItems();
    for (const name of unlessMissing(() => fs.readdirSync(folder)) ?? []) {
      const item = name.endsWith('.json') ? readJson<Item<T>>(join(folder, name)) : undefined;
      if (item) items.set(item.key, item.value);
    }
    return items.query(query);
  }

  private logPath(partition: string): string {
    return join(this.directory, 'facts', `${fileNameFor(partition)}.jsonl`);
  }

  private itemPath(partition: string, key: string): string {
    if (holdsFacts(partition)) throw new Error('A fact is never changed or deleted.');
    return join(this.directory, 'side', fileNameFor(partition), `${fileNameFor(key)}.json`);
  }

  /** The partition, with the lines that anyone has added since it was last read. */
  private facts(partition: string): SortedItems {
    const log = this.logs.get(partition) ?? { items: new SortedItems(), offset: 0 };
    this.logs.set(partition, log);
    const added = readFrom(this.logPath(partition), log.offset);
    const whole = added.lastIndexOf('\n') + 1;
    log.offset += whole;
    for (const line of added.toString('utf8', 0, whole).split('\n')) {
      const item = parseLine(line);
      if (item && log.items.get(item.key) === undefined) log.items.set(item.key, item.value);
    }
    return log.items;
  }
}

function readFrom(path: string, offset: number): Buffer {
  const bytes = Buffer.alloc(Math.max(0, (fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0) - offset));
  if (bytes.length === 0) return bytes;
  const file = fs.openSync(path, 'r');
  try {
    return bytes.subarray(0, fs.readSync(file, bytes, 0, bytes.length, offset));
  } finally {
    fs.closeSync(file);
  }
}

/** A torn line was never acknowledged to its writer, so nothing rests on it. */
function parseLine(line: string): Item<unknown> | undefined {
  try {
    return line === '' ? undefined : JSON.parse(line);
  } catch {
    return undefined;
  }
}
