import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compileSaga } from '../../lib/compile/compile';
import { measure } from '../../lib/cost/measure';
import { MeteredStore } from '../../lib/cost/metered-store';
import { MemoryStore } from '../../lib/ledger/memory-store';
import { testSaga } from '../../lib/testing';
import { command, scratchFolder } from '../spec/folder';

const { write } = scratchFolder();
const SAGAS = join(__dirname, '../../sagas');
const HEAD = 'saga: priced\nhandlers: ./handlers.mjs\n';

const BLOCKS = write(
  'blocks.yaml',
  `${HEAD}key: "{% $input.id %}"
input: { required: [id, lines] }
steps:
  - { id: lines, forEach: "{% $input.lines %}", steps: [{ id: hold, do: make, undo: unmake }] }
  - { id: paid, signal: paid }
  - { id: pay, do: make, undo: unmake, when: "{% $input.id = 'a' %}", with: "{% $steps.paid %}" }
  - { id: ship, do: make, irreversible: It is on its way }`,
);

test('the counts are those of a real run, committed and failed', async () => {
  const { json } = await command('cost', BLOCKS, '--items', '2', '--json');
  const options = { input: { id: 'a', lines: [1, 2] }, approvals: 'all', signals: { paid: {} } };
  const committed = await testSaga(BLOCKS, options);
  const failed = await testSaga(BLOCKS, { ...options, faults: ['pay'] });
  const counts = ({ outcome, transitions, calls }) => ({ outcome, transitions, actionCalls: calls.length });
  expect(json.committed).toMatchObject({ ...counts(committed), outcome: 'committed', retries: 0 });
  expect(json.failed).toMatchObject({ ...counts(failed), outcome: 'rolled-back', step: 'pay', retries: 2 });
});

test('dollars are the counts at the prices that are printed', async () => {
  const { committed, failed, prices } = (await command('cost', BLOCKS, '--action-ms', '1000', '--json')).json;
  expect(failed.dollars.stepFunctions).toBe((failed.transitions + 2) * prices.millionTransitions);
  const gbSeconds = (committed.actionCalls + committed.roundTrips / 100) / 2;
  expect(committed.dollars.lambda).toBeCloseTo(committed.lambdaRequests * 0.2 + gbSeconds * 13.3334, 1);
  expect((await command('cost', BLOCKS)).stdout).toContain('$25 a million transitions');
});

test('a plain step adds one transition, one function call and three ledger round trips', async () => {
  const plain = (count) => {
    const steps = Array.from({ length: count }, (_, at) => `{ id: s${at}, do: make, undo: unmake }`);
    return measure(compileSaga(write('plain.yaml', `${HEAD}steps: [${steps}]`)));
  };
  const [five, six] = [await plain(5), await plain(6)];
  expect([five.transitions, six.transitions]).toEqual([7, 8]);
  expect([six.lambdaRequests - five.lambdaRequests, six.roundTrips - five.roundTrips]).toEqual([1, 3]);
});

test('a write is billed by the kilobyte, and a read by four, for each key', async () => {
  const store = new MeteredStore(new MemoryStore());
  await store.putIfAbsent('p', 'a', { text: 'x'.repeat(5000) });
  await store.get('p', ['a', 'absent']);
  expect(store.used).toEqual({ roundTrips: 2, writeUnits: 5, readUnits: 3 });
});

test.each(readdirSync(SAGAS, { recursive: true, encoding: 'utf8' }).filter((name) => /^[^/]+\/saga\.yaml$/.test(name)))(
  'the example %s is priced with no input',
  async (name) => {
    const { json } = await command('cost', join(SAGAS, name), '--json');
    expect(json.committed.outcome).toBe('committed');
    expect(json.failed.outcome).not.toMatch(/committed|waiting/);
  },
);
