import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compileSaga } from '../../lib/compile/compile';
import { measure } from '../../lib/cost/measure';
import { MeteredStore } from '../../lib/cost/metered-store';
import { WeighedStore } from '../../lib/cost/weighed-store';
import { saveManifest } from '../../lib/ledger/manifests';
import { MemoryStore } from '../../lib/ledger/memory-store';
import { LocalDeployment } from '../../lib/local/deployment';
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
  expect({ transitionsOfFive: five.transitions, transitionsOfSix: six.transitions }).toEqual({
    transitionsOfFive: 7,
    transitionsOfSix: 8,
  });
  expect({
    addedLambdaRequests: six.lambdaRequests - five.lambdaRequests,
    addedRoundTrips: six.roundTrips - five.roundTrips,
  }).toEqual({ addedLambdaRequests: 1, addedRoundTrips: 3 });
});

test('a write is billed by the kilobyte, and a read by four, for each key', async () => {
  const store = new MeteredStore(new MemoryStore());
  await store.putIfAbsent('p', 'a', { text: 'x'.repeat(5000) });
  await store.get('p', ['a', 'absent']);
  expect(store.used).toEqual({ roundTrips: 2, writeUnits: 5, readUnits: 3 });
});

test('a query takes a request for each megabyte, and a read by keys one for each hundred', async () => {
  const inner = new MemoryStore();
  const keys = Array.from({ length: 101 }, (_, at) => `${at}`);
  for (const key of keys) await inner.put('p', key, { text: 'x'.repeat(25_000) });
  const [queried, got] = [new MeteredStore(inner), new MeteredStore(inner)];
  await Promise.all([queried.query('p'), got.get('p', keys)]);
  expect({ query: queried.used.roundTrips, get: got.used.roundTrips }).toEqual({ query: 3, get: 2 });
});

const twoSteps = (top) =>
  write(
    'two.yaml',
    `${HEAD}${top}
steps:
  - { id: hold, do: make, undo: unmake }
  - { id: pay, do: make, undo: unmake, with: { card: "{% $input.card %}" } }`,
  );
const costOf = async (top) => (await command('cost', twoSteps(top), '--json')).json;

test('each mode is priced alike, whichever the saga is written in', async () => {
  const [standard, express] = [await costOf(''), await costOf('express: true')];
  const totals = ({ mode, committed, failed }) => ({ mode, committed: committed.dollars, failed: failed.dollars });
  expect(totals(standard.otherMode)).toEqual(totals(express));
  expect(totals(express.otherMode)).toEqual(totals(standard));
  expect(express.committed.billedTransitions).toBe(0);
  const { stdout } = await command('cost', twoSteps('express: true'));
  expect(stdout).toMatch(/One run of priced +Express +Standard +Express +Standard/);
  expect(/Total +\$(\S+) +\$(\S+)/.exec(stdout).slice(1).map(Number)).toEqual(
    [express, standard].map(({ committed }) => committed.dollars.total),
  );
});

test('a saga with sensitive fields is counted as a run that is given them', async () => {
  const store = new MeteredStore(new MemoryStore());
  const saga = compileSaga(twoSteps('sensitive: [card]'));
  const deployment = new LocalDeployment(saga, { store, call: async () => true });
  await saveManifest(store, deployment.ports.scope, saga.manifest);
  store.used = { roundTrips: 0, writeUnits: 0, readUnits: 0 };
  deployment.start({ card: '4111111111111111' });
  await deployment.clock.run();
  const [secret, plain] = [await costOf('sensitive: [card]'), await costOf('')];
  expect(secret.committed).toMatchObject(store.used);
  expect(secret.committed.dollars.total).toBeGreaterThan(plain.committed.dollars.total);
});

test('logs, storage and the idle stack stand beside the total', async () => {
  const { committed, otherMode, idle } = await costOf('');
  const { stepFunctions, lambda, dynamoDb, total } = committed.dollars;
  expect(total).toBeCloseTo(stepFunctions + lambda + dynamoDb, 2);
  expect(committed.besideTotal.storageEachMonth).toBeCloseTo((committed.storedBytes / 1073.74) * 0.45, 1);
  // Standard logs every event, and Express only its failures.
  expect(committed.besideTotal.logs).toBeGreaterThan(2 * otherMode.committed.besideTotal.logs);
  const [, beside] = (await command('cost', twoSteps(''))).stdout.split('Not in the total');
  expect(beside).toContain(`Their logs`);
  expect(beside).toContain(`The idle stack, each month: $${idle.dollars.total.toFixed(2)}`);
});

test('storage is what stays: not a refused write, nor what was replaced or deleted', async () => {
  const [busy, quiet] = [new WeighedStore(), new WeighedStore()];
  const [small, large] = [{ text: 'x' }, { text: 'x'.repeat(500) }];
  await busy.put('p', 'kept', large);
  await busy.put('p', 'kept', small);
  await busy.putIfAbsent('p', 'kept', large);
  await busy.putIfAbsent('p', 'gone', large);
  await busy.delete('p', 'gone');
  await quiet.putIfAbsent('p', 'kept', small);
  expect({ busy: busy.bytes, quiet: quiet.bytes }).toEqual({ busy: 125, quiet: 125 });
});

test.each(readdirSync(SAGAS, { recursive: true, encoding: 'utf8' }).filter((name) => /^[^/]+\/saga\.yaml$/.test(name)))(
  'the example %s is priced with no input',
  async (name) => {
    const { json } = await command('cost', join(SAGAS, name), '--json');
    expect(json.committed.outcome).toBe('committed');
    expect(json.failed.outcome).not.toMatch(/committed|waiting/);
  },
);
