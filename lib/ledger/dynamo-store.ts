import { setTimeout as pause } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { AttributeValue, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { RequestSettings } from '../contract/aws-requests';
import { BOUNDED_REQUESTS } from '../contract/aws-requests';
import { holdsFacts, type Item, type Query, type Store } from './store';

// An `import` of a CommonJS package makes Node scan it for names first, which a cold start would pay for.
const sdk: typeof import('@aws-sdk/client-dynamodb') = require('@aws-sdk/client-dynamodb');

type Row = Record<string, AttributeValue>;

/** Values stay readable in the DynamoDB console until they near the 400 KB of an item. */
const COMPRESS_ABOVE_BYTES = 300_000;
const BATCH_KEYS = 100;
const BATCH_TRIES = 6;

export function ledgerClient(settings: RequestSettings = BOUNDED_REQUESTS): DynamoDBClient {
  return new sdk.DynamoDBClient({ ...settings });
}

export class DynamoStore implements Store {
  constructor(
    private readonly table: string,
    private readonly client: DynamoDBClient = ledgerClient(),
  ) {}

  async putIfAbsent(partition: string, key: string, value: object): Promise<boolean> {
    try {
      await this.client.send(
        new sdk.PutItemCommand({
          TableName: this.table,
          Item: toRow(partition, key, value),
          ConditionExpression: 'attribute_not_exists(pk)',
        }),
      );
      return true;
    } catch (error) {
      if ((error as Error).name === 'ConditionalCheckFailedException') return false;
      throw error;
    }
  }

  async put(partition: string, key: string, value: object): Promise<void> {
    await this.client.send(new sdk.PutItemCommand({ TableName: this.table, Item: toRow(partition, key, value) }));
  }

  async delete(partition: string, key: string): Promise<void> {
    await this.client.send(new sdk.DeleteItemCommand({ TableName: this.table, Key: rowKey(partition, key) }));
  }

  async get<T>(partition: string, keys: readonly string[]): Promise<(T | undefined)[]> {
    const found = new Map<string | undefined, T>();
    const wanted = [...new Set(keys)].map((key) => rowKey(partition, key));
    for (let start = 0; start < wanted.length; start += BATCH_KEYS) {
      for (const row of await this.getBatch(wanted.slice(start, start + BATCH_KEYS)))
        found.set(row.sk?.S, rowValue(row));
    }
    return keys.map((key) => found.get(key));
  }

  async query<T>(partition: string, { prefix, after, limit, descending }: Query = {}): Promise<Item<T>[]> {
    const items: Item<T>[] = [];
    let start: Row | undefined = after === undefined ? undefined : rowKey(partition, after);
    do {
      const page = await this.client.send(
        new sdk.QueryCommand({
          TableName: this.table,
          KeyConditionExpression: prefix ? 'pk = :pk AND begins_with(sk, :prefix)' : 'pk = :pk',
          ExpressionAttributeValues: { ':pk': { S: partition }, ...(prefix && { ':prefix': { S: prefix } }) },
          ConsistentRead: true,
          ScanIndexForward: !descending,
          ExclusiveStartKey: start,
          Limit: limit === undefined ? undefined : limit - items.length,
        }),
      );
      for (const row of page.Items ?? []) items.push({ key: row.sk?.S ?? '', value: rowValue(row) });
      start = page.LastEvaluatedKey;
    } while (start && (limit === undefined || items.length < limit));
    return items;
  }

  /** An unprocessed key must never pass for an absent one: the fence would let a step through. */
  private async getBatch(keys: Row[]): Promise<Row[]> {
    const rows: Row[] = [];
    let left = keys;
    for (let tries = 0; left.length > 0; tries++) {
      if (tries === BATCH_TRIES) throw new Error(`DynamoDB left ${left.length} keys of ${this.table} unread.`);
      if (tries > 0) await pause(20 * 2 ** tries);
      const answer = await this.client.send(
        new sdk.BatchGetItemCommand({ RequestItems: { [this.table]: { Keys: left, ConsistentRead: true } } }),
      );
      rows.push(...(answer.Responses?.[this.table] ?? []));
      left = answer.UnprocessedKeys?.[this.table]?.Keys ?? [];
    }
    return rows;
  }
}

function rowKey(partition: string, key: string): Row {
  return { pk: { S: partition }, sk: { S: key } };
}

function toRow(partition: string, key: string, value: object): Row {
  const text = JSON.stringify(value);
  const data = Buffer.byteLength(text) > COMPRESS_ABOVE_BYTES ? { B: gzipSync(text) } : { S: text };
  // Only what is not history can expire.
  const expiresAt = holdsFacts(partition) ? undefined : (value as { expiresAt?: unknown }).expiresAt;
  return {
    ...rowKey(partition, key),
    data,
    ...(typeof expiresAt === 'number' && { expiresAt: { N: String(expiresAt) } }),
  };
}

export function rowValue<T>({ data }: Row): T {
  return JSON.parse(data?.B ? gunzipSync(data.B).toString() : (data?.S ?? 'null'));
}
