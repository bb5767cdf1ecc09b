import { join } from 'node:path';
import { simulate, testSaga } from 'cdk-saga/testing';
import { beforeEach, expect, test } from 'vitest';
import { memory } from '../shared/records';
import * as actions from './handlers';
import input from './input.json';

const SAGA = join(__dirname, 'saga.yaml');
const payout = (changes, options) => testSaga(SAGA, { input: { ...input, ...changes }, actions, ...options });
const kept = () => [...memory.values()].map((record) => record.kind);

beforeEach(() => memory.clear());

test('a payout up to the limit needs nobody', async () => {
  expect((await payout({ cents: 100_000 })).outcome).toBe('committed');
  expect(kept()).toEqual(['wire', 'debit']);
});

test('a payout above the limit waits for finance, with the money held', async () => {
  expect((await payout({ cents: 100_001 })).outcome).toBe('waiting');
  expect(kept()).toEqual(['hold']);
});

test('a rejected payout releases the money', async () => {
  expect((await payout({}, { approvals: { wire: 'reject' } })).outcome).toBe('rolled-back');
  expect(kept()).toEqual([]);
});

test('a blocked seller gets no further than the screening', async () => {
  const { failure, calls } = await payout({ seller: 'seller-blocked' });
  expect({ error: failure.error, actionsCalled: calls.map((call) => call.action) }).toEqual({
    error: 'Saga.CheckFailed',
    actionsCalled: ['screenPayee'],
  });
});

test('a wire that the bank refuses releases the money', async () => {
  expect((await payout({ iban: 'DE009999' }, { approvals: 'all' })).outcome).toBe('rolled-back');
  expect(kept()).toEqual([]);
});

test('a wire whose reply was lost is found at the bank, and booked under its reference', async () => {
  const { outcome, output, calls } = await payout({}, { approvals: 'all', faults: ['wire@after'] });
  expect({ outcome, output }).toEqual({ outcome: 'committed', output: { reference: expect.stringMatching(/^wire-/) } });
  expect(calls.map((call) => call.action)).toEqual(['screenPayee', 'holdFunds', 'sendWire', 'findWire', 'bookPayout']);
  expect(kept()).toEqual(['wire', 'debit']);
});

test('a wire that never reaches the bank is tried three times, and then the money is released', async () => {
  const { outcome, calls } = await payout({}, { approvals: 'all', faults: ['wire'] });
  expect({ outcome, sent: calls.filter((call) => call.action === 'sendWire').length }).toEqual({
    outcome: 'rolled-back',
    sent: 3,
  });
  expect(kept()).toEqual([]);
});

test('while the bank cannot be asked, the wire is not sent again, and the money stays held for a person', async () => {
  const { outcome } = await payout({}, { approvals: 'all', faults: ['wire@after', 'wire:find'] });
  expect(outcome).toBe('waiting');
  expect(kept()).toEqual(['hold', 'wire']);
});

test('after the wire, a failure to book it asks a person and undoes nothing', async () => {
  const { waiting } = await payout({}, { approvals: 'all', faults: ['book'] });
  expect(waiting).toMatchObject([{ path: 'book', choices: expect.not.arrayContaining(['rollback']) }]);
  expect(kept()).toEqual(['hold', 'wire']);
});

test('simulated faults break no guarantee', async () => {
  expect((await simulate(SAGA, { input, budget: 60 })).violations).toEqual([]);
});
