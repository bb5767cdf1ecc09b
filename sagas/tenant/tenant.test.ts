import { join } from 'node:path';
import { simulate, testSaga } from 'cdk-saga/testing';
import { beforeEach, expect, test } from 'vitest';
import input from './input.json';
import * as standIns from './stand-ins';

const SAGA = join(__dirname, 'saga.yaml');
const { account, ...actions } = standIns;
const signup = (faults) => testSaga(SAGA, { input, actions, faults });
const kept = () => Object.fromEntries(Object.entries(account).map(([name, each]) => [name, each.size]));

beforeEach(() => {
  for (const each of Object.values(account)) each.clear();
});

test('the settings are written once the table is active, and name it', async () => {
  const { output, calls } = await signup();
  expect(calls.filter((call) => call.step === 'ready')).toHaveLength(3);
  expect([...account.tables.keys()]).toEqual([output.table]);
  expect(JSON.parse(account.objects.get('acme.json'))).toEqual({ plan: 'team', table: output.table });
});

test.each(['name@after', 'table@after', 'ready', 'settings@after'])('the fault %s leaves nothing', async (fault) => {
  expect((await signup([fault])).outcome).toBe('rolled-back');
  expect(kept()).toEqual({ claims: 0, tables: 0, objects: 0 });
});

test.each([[[]], [['name=Timeout']]])('a name that is taken stays with its owner (faults: %j)', async (faults) => {
  await signup();
  expect((await signup(faults)).outcome).toBe('rolled-back');
  expect(kept()).toEqual({ claims: 1, tables: 1, objects: 1 });
});

test('simulated faults break no guarantee', async () => {
  const { violations, outcomes } = await simulate(SAGA, { input, budget: 60 });
  expect(violations).toEqual([]);
  expect(outcomes.committed).toBeGreaterThan(0);
});
