import { simulate, testSaga } from 'cdk-saga/testing';
import { expect, test } from 'vitest';

const saga = 'sagas/order/saga.yaml';
const input = { orderId: 'order-1', amount: 4200 };

test('an order is reserved, paid for and shipped', async () => {
  const run = await testSaga(saga, { input });
  expect(run.outcome).toBe('committed');
  expect(run.effects).toEqual(['reserve', 'pay', 'ship']);
});

test('a declined card releases the stock, and nothing is refunded', async () => {
  const run = await testSaga(saga, { input, faults: ['pay=CardDeclined'] });
  expect(run.outcome).toBe('rolled-back');
  expect(run.calls.map((call) => call.action)).toEqual(['reserveStock', 'charge', 'releaseStock']);
});

test('a payment whose reply is lost is refunded', async () => {
  const run = await testSaga(saga, { input, faults: ['pay@after'] });
  expect(run.outcome).toBe('rolled-back');
  expect(run.effects).toEqual([]);
});

test('a large order waits for the warehouse', async () => {
  const run = await testSaga(saga, { input: { ...input, amount: 90_000 } });
  expect(run.outcome).toBe('waiting');
  expect(run.effects).toEqual(['reserve', 'pay']);
});

test('no simulated failure breaks a guarantee', async () => {
  const { violations } = await simulate(saga, { input, budget: 500 });
  expect(violations).toEqual([]);
}, 60_000);
