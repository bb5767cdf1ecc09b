import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BatchGetItemCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { mockClient } from 'aws-sdk-client-mock';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { DynamoStore } from '../../lib/ledger/dynamo-store';
import { MemoryStore } from '../../lib/ledger/memory-store';
import { RunLedger } from '../../lib/ledger/run-ledger';
import { Partitions, padded } from '../../lib/ledger/store';
import { FileStore } from '../../lib/local/file-store';
import { startDynalite } from '../support/dynalite';
import { THREE } from '../support/sagas';
import { Trial } from '../support/trial';

const folder = mkdtempSync(join(tmpdir(), 'saga-store-'));
let dynamo: Awaited<ReturnType<typeof startDynalite>>;
beforeAll(async () => {
  dynamo = await startDynalite();
});
afterAll(async () => {
  await dynamo.stop();
  rmSync(folder, { recursive: true });
});

describe.each([
  ['memory', () => new MemoryStore()],
  ['files', () => new FileStore(folder)],
  ['DynamoDB', () => new DynamoStore(dynamo.table, dynamo.client)],
])('the store on %s', (_, create) => {
  const facts = () => Partitions.facts('s/t', randomUUID());
  const side = () => Partitions.side('s/t', randomUUID());

  it.each([facts, side])('lets exactly one of many writers have a key', async (partitionOf) => {
    const [store, partition] = [create(), partitionOf()];
    const won = await Promise.all(Array.from({ length: 10 }, (_item, n) => store.putIfAbsent(partition, 'k', { n })));
    expect(won.filter(Boolean)).toHaveLength(1);
    expect(await store.get(partition, ['none', 'k', 'k'])).toEqual([
      undefined,
      { n: won.indexOf(true) },
      { n: won.indexOf(true) },
    ]);
  });

  it.each([facts, side])('queries by prefix, in either direction, from a key on', async (partitionOf) => {
    const [store, partition] = [create(), partitionOf()];
    for (const key of ['a/3', 'b', 'a/1', 'a', 'a/2', 'a[0]']) await store.putIfAbsent(partition, key, {});
    const keys = async (query) => (await store.query(partition, query)).map(({ key }) => key);
    expect(await keys({ prefix: 'a/' })).toEqual(['a/1', 'a/2', 'a/3']);
    expect(await keys({ prefix: 'a/', descending: true, after: 'a/3', limit: 1 })).toEqual(['a/2']);
    expect(await keys({ after: 'a/3' })).toEqual(['a[0]', 'b']);
  });

  it('reads across pages, and keeps values of any allowed size whole', async () => {
    const [store, partition] = [create(), facts()];
    const values = Array.from({ length: 14 }, (_item, n) => ({ text: `é${n}`.repeat(n === 0 ? 150_000 : 60_000) }));
    for (const [n, value] of values.entries()) await store.putIfAbsent(partition, padded(n), value);
    expect((await store.query(partition)).map(({ value }) => value)).toEqual(values);
    expect(await store.query(partition, { limit: 12 })).toHaveLength(12);
  });

  it('replaces and deletes what is not history', async () => {
    const [store, partition] = [create(), side()];
    await store.put(partition, 'k', { n: 1 });
    await store.put(partition, 'k', { n: 2 });
    expect(await store.get(partition, ['k'])).toEqual([{ n: 2 }]);
    await store.delete(partition, 'k');
    await store.delete(partition, 'k');
    expect(await store.query(partition)).toEqual([]);
  });

  it('lets a retried write recognise its own success', async () => {
    const [store, run] = [create(), randomUUID()];
    const write = (writer) => new RunLedger(store, 's/t', run, writer, Date.now).write({ type: 'skipped', path: 'a' });
    expect({
      firstWon: (await write('one')).won,
      retryWon: (await write('one')).won,
      otherWriterWon: (await write('two')).won,
    }).toEqual({ firstWon: true, retryWon: true, otherWriterWon: false });
  });

  it('carries a whole rollback', async () => {
    const trial = new Trial(THREE, { store: create(), scope: `s/${randomUUID()}` });
    trial.faults = { 'make c': ['after:Down'] };
    expect({ outcome: (await trial.run()).outcome, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      effects: [],
    });
  });
});

describe('a throttled batch read', () => {
  it('is never taken for an absent fact', async () => {
    const client = new DynamoDBClient({});
    const Keys = [{ pk: { S: 'p' }, sk: { S: 'verdict' } }];
    const mock = mockClient(client);
    mock
      .on(BatchGetItemCommand)
      .resolvesOnce({ UnprocessedKeys: { t: { Keys } } })
      .resolves({ Responses: { t: [{ ...Keys[0], data: { S: '{"n":1}' } }] } });
    expect(await new DynamoStore('t', client).get('p', ['verdict'])).toEqual([{ n: 1 }]);
    expect(mock.calls().map((call) => call.args[0].input.RequestItems.t.ConsistentRead)).toEqual([true, true]);
  });
});
