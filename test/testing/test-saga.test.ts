import { join } from 'node:path';
import { testSaga } from 'cdk-saga/testing';
import { expect, test } from 'vitest';

const TRIP = join(__dirname, 'trip.yaml');
const input = { id: 't1' };
const actionsOf = (result) => result.calls.map((call) => call.action);
const inline = (spec, options) =>
  testSaga({ saga: 's', handlers: './trip-handlers.ts', ...spec }, { directory: __dirname, ...options });

test('a declined card leaves no booking', async () => {
  const result = await testSaga(TRIP, { input, faults: ['pay=CardDeclined'] });
  expect(result).toMatchObject({ outcome: 'rolled-back', effects: [], failure: { step: 'pay' } });
  expect(actionsOf(result)).toEqual(['book', 'charge', 'cancel']);
});

test('the real handlers run, and a gate waits until it is answered', async () => {
  expect(await testSaga(TRIP, { input })).toMatchObject({ outcome: 'waiting', effects: ['flight', 'pay'] });
  const approved = await testSaga(TRIP, { input, approvals: 'all' });
  expect({ outcome: approved.outcome, thirdOutput: approved.calls[2].output }).toEqual({
    outcome: 'committed',
    thirdOutput: { ref: 'ref-ticket' },
  });
  const expired = await testSaga(TRIP, { input, approvals: { ticket: 'expire' } });
  expect({ error: expired.failure.error, effects: expired.effects }).toEqual({
    error: 'Saga.ApprovalExpired',
    effects: [],
  });
});

test('a step whose reply is lost and whose undo fails is still among the effects', async () => {
  const refund = () => Promise.reject(new Error('Down'));
  const result = await testSaga(TRIP, { input, faults: { 'pay@after': 'Reset' }, actions: { refund } });
  expect(result).toMatchObject({ outcome: 'needs-attention', effects: ['flight', 'pay'] });
  expect(result.notices.map((notice) => notice.kind)).toEqual(['needs-attention']);
});

test('a target that is not a handler answers from its schema, and a signal brings its data', async () => {
  const output = { type: 'object', properties: { price: { type: 'integer', minimum: 5 } } };
  const result = await inline(
    {
      actions: { quote: { http: { url: 'https://127.0.0.1:1/quote' }, output } },
      output: '{% { "price": $steps.quote.price, "paid": $steps.paid } %}',
      steps: [
        { id: 'quote', do: 'quote', readOnly: true },
        { id: 'paid', signal: 'paid' },
      ],
    },
    { signals: { paid: 'yes' } },
  );
  expect(result.output).toEqual({ price: 5, paid: 'yes' });
});

test('a scripted model is asked for the plan', async () => {
  const steps = [{ id: 'a', do: 'book', undo: 'cancel' }];
  const result = await inline({ risk: 'low', planner: { model: 'm' }, steps }, { faults: 'a@after', model: ['No.'] });
  expect({ outcome: result.outcome, modelProblem: result.plan.modelProblem }).toEqual({
    outcome: 'rolled-back',
    modelProblem: expect.stringContaining('JSON'),
  });
});

test('with stubs no handler runs, a made-up output passes its check, and signals come', async () => {
  const steps = [
    { id: 'a', do: 'book', undo: 'cancel', check: '{% $output.total > 100 %}' },
    { id: 'paid', signal: 'paid' },
  ];
  const result = await inline({ steps }, { stubs: true });
  expect({ outcome: result.outcome, firstOutput: result.calls[0].output }).toEqual({
    outcome: 'committed',
    firstOutput: {},
  });
  const expired = await inline({ steps }, { stubs: true, approvals: { paid: 'expire' } });
  expect({ error: expired.failure.error, effects: expired.effects }).toEqual({
    error: 'Saga.SignalExpired',
    effects: [],
  });
});

test.each([
  [{ faults: ['pey'] }, /no step.*Did you mean "pay"/],
  [{ actions: { refnd: () => {} } }, /Did you mean "refund"/],
  [{ approvals: { ticket: 'aprove' } }, /Did you mean "approve"/],
  [{ input: {} }, /business key/],
])('an option that would do nothing is refused: %j', async (options, message) => {
  await expect(testSaga(TRIP, { input, ...options })).rejects.toThrow(message);
});
