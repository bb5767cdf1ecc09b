import { join } from 'node:path';
import { CreateTableCommand, ListTablesCommand, ScanCommand } from '@aws-sdk/client-dynamodb';
import { expect, onTestFinished, test, vi } from 'vitest';
import { project } from '../support/cli';
import { startDynalite } from '../support/dynalite';
import { pointSdkAt, serveAws } from './loopback';

async function dynamoWith(TableName, AttributeName) {
  const { client, endpoint, stop } = await startDynalite();
  onTestFinished(stop);
  pointSdkAt(endpoint, 'DYNAMODB');
  const key = {
    KeySchema: [{ AttributeName, KeyType: 'HASH' }],
    AttributeDefinitions: [{ AttributeName, AttributeType: 'S' }],
  };
  await client.send(new CreateTableCommand({ TableName, BillingMode: 'PAY_PER_REQUEST', ...key }));
  return {
    count: async () => (await client.send(new ScanCommand({ TableName }))).Count,
    tables: async () => (await client.send(new ListTablesCommand({}))).TableNames,
  };
}

function example(name) {
  const { ledger } = project('');
  const path = (file) => join(__dirname, '../../sagas', name, file);
  const run = (...flags) => ledger('run', path('saga.yaml'), '--input', `@${path('input.json')}`, '--json', ...flags);
  return { run, ledger };
}

test("the order's handlers keep their records in the table that the stack names, and undo them there", async () => {
  const dynamo = await dynamoWith('records', 'id');
  vi.stubEnv('RECORDS_TABLE', 'records');
  const { run, ledger } = example('order');
  expect({ outcome: (await run()).outcome, items: await dynamo.count() }).toEqual({ outcome: 'waiting', items: 4 });
  const rejected = await ledger('reject', 'order-17', 'ship', '--reason', 'No', '--json');
  expect({ outcome: rejected.outcome, items: await dynamo.count() }).toEqual({ outcome: 'rolled-back', items: 0 });
});

test("the tenant's AWS calls create a tenant, and its undos remove it", async () => {
  const dynamo = await dynamoWith('tenants', 'tenant');
  const s3 = await serveAws(() => [200], 'S3');
  const { run, ledger } = example('tenant');
  const { output } = await run('--real-targets');
  expect({ items: await dynamo.count(), tables: await dynamo.tables() }).toEqual({
    items: 1,
    tables: expect.arrayContaining([output.table]),
  });
  expect(s3.requests[0].body).toContain(output.table);

  const undone = await ledger('undo', 'signup-88', '--reason', 'A test', '--json', '--real-targets');
  expect({ outcome: undone.outcome, items: await dynamo.count(), s3Method: s3.requests[1].method }).toEqual({
    outcome: 'rolled-back',
    items: 0,
    s3Method: 'DELETE',
  });
  await expect.poll(dynamo.tables, { timeout: 30_000 }).not.toContain(output.table);
});
