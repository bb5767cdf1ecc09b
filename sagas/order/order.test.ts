import { join } from 'node:path';
import { simulate, testSaga } from 'cdk-saga/testing';
import { beforeEach, expect, test } from 'vitest';
import { memory } from '../shared/records';
import * as actions from './handlers';
import input from './input.json';

const SAGA = join(__dirname, 'saga.yaml');
const order = (options) => testSaga(SAGA, { input, actions, approvals: 'all', ...options });
const kept = () => [...memory.values()].map((record) => record.kind);

beforeEach(() => memory.clear());

test('an approved order is reserved, paid for, shipped and confirmed', async () => {
  expect(await order()).toMatchObject({ outcome: 'committed', output: { cents: 4200 } });
  expect(kept()).toEqual(['reservation', 'reservation', 'authorisation', 'capture', 'shipment', 'email']);
});

test('nothing is shipped before the warehouse approves', async () => {
  expect((await order({ approvals: {} })).outcome).toBe('waiting');
  expect(kept()).not.toContain('shipment');
});

test('a line that is out of stock releases the lines before it', async () => {
  const lines = [...input.lines, { sku: 'spoon', quantity: 500, cents: 1 }];
  const { outcome, failure } = await order({ input: { ...input, lines } });
  expect({ outcome, failedStep: failure.step, error: failure.error }).toEqual({
    outcome: 'rolled-back',
    failedStep: 'lines[2].reserve',
    error: 'OutOfStock',
  });
  expect(kept()).toEqual([]);
});

test('a rejected shipment refunds the capture, and does not void the authorisation as well', async () => {
  const { outcome, calls } = await order({ approvals: { ship: 'reject' } });
  expect(outcome).toBe('rolled-back');
  const undos = calls.filter((call) => call.phase === 'undo').map((call) => call.action);
  expect(undos).toEqual(['refund', 'releaseStock', 'releaseStock']);
  expect(kept()).toEqual([]);
});

test('a capture whose reply was lost is refunded by its key', async () => {
  expect((await order({ faults: ['capture@after'] })).outcome).toBe('rolled-back');
  expect(kept()).toEqual([]);
});

test.each([undefined, 'nowhere'])('the order stands when the email address is %s', async (email) => {
  expect((await order({ input: { ...input, email } })).outcome).toBe('committed');
  expect(kept().at(-1)).toBe('shipment');
});

test('simulated faults break no guarantee', async () => {
  expect((await simulate(SAGA, { input, budget: 60 })).violations).toEqual([]);
});
