import { join } from 'node:path';
import { simulate, testSaga } from 'cdk-saga/testing';
import { beforeEach, expect, test } from 'vitest';
import { memory } from '../shared/records';
import * as actions from './handlers';
import input from './input.json';

const SAGA = join(__dirname, 'saga.yaml');
const trip = (changes, faults) => testSaga(SAGA, { input: { ...input, ...changes }, actions, faults });
const kept = () => [...memory.values()].map((record) => record.kind).sort();

beforeEach(() => memory.clear());

test('one charge pays for the flight, the hotel and the car', async () => {
  expect((await trip()).output).toEqual({ stay: 'hotel', cents: 24_000 + 33_000 + 12_000 });
  expect(kept()).toEqual(['car', 'charge', 'flight', 'hotel']);
});

test('where the hotel is sold out an apartment is booked, and paid for', async () => {
  expect((await trip({ nights: 20, car: false })).output).toEqual({ stay: 'apartment', cents: 24_000 + 160_000 });
  expect(kept()).toEqual(['apartment', 'charge', 'flight']);
});

test('a branch whose reply is lost is cancelled with its siblings', async () => {
  expect((await trip({}, ['flight@after'])).outcome).toBe('rolled-back');
  expect(kept()).toEqual([]);
});

test('a declined card cancels every booking, the fallback included', async () => {
  const { outcome, failure } = await trip({ nights: 20, cardToken: 'tok_declined' });
  expect({ outcome, error: failure.error }).toEqual({ outcome: 'rolled-back', error: 'CardDeclined' });
  expect(kept()).toEqual([]);
});

test('a cancellation that keeps failing is left to a person', async () => {
  const { outcome, leftovers } = await trip({ cardToken: 'tok_declined' }, ['flight:undo']);
  expect({ outcome, leftovers: leftovers.map(({ path }) => path) }).toEqual({
    outcome: 'needs-attention',
    leftovers: ['flight'],
  });
  expect(kept()).toEqual(['flight']);
});

test('simulated faults break no guarantee', async () => {
  expect((await simulate(SAGA, { input, budget: 60 })).violations).toEqual([]);
});
