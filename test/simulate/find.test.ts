import { testSaga } from 'cdk-saga/testing';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { rehearse } from '../../lib/eval/rehearse';
import { parseFault } from '../../lib/runtime/core/faults';
import { linesOf, SUPPORT, simulated, specOf } from './sagas';

const { planted, withBugs } = await vi.hoisted(() => import('./planting.js'));

vi.mock('../../lib/runtime/protocol/inquiries', withBugs(['nextLook']));
vi.mock('../../lib/runtime/protocol/sightings', withBugs(['sightingsOf']));
vi.mock('../../lib/runtime/protocol/step-standing', withBugs(['stepStandings']));

afterEach(() => planted.clear());

const CHECKOUT = `
actions:
  charge: { http: { url: "https://pay.example.com/charges" } }
  refund: { http: { url: "https://pay.example.com/refunds" } }
  search: { http: { method: GET, url: "https://pay.example.com/charges" } }
steps:
  - id: pay
    do: charge
    idempotent: false
    settle: 1m
    find: { do: search, with: { ref: "{% $key %}" }, output: "{% $output.data[0] %}", tolerates: [Http.404] }
    undo: { do: refund, with: { charge: "{% $output.id %}" } }
  - { id: ship, do: make, undo: unmake, rejects: [Declined] }
`;

test.each([
  ['error-after@pay', 'committed', ['pay', 'ship']],
  ['error-late@pay', 'committed', ['pay', 'ship']],
  ['error-after@pay + stale-miss@pay:find', 'committed', ['pay', 'ship']],
  ['outage@pay', 'rolled-back', []],
  ['error-after@pay + outage@pay:find', 'needs-attention', ['pay']],
  ['reject@ship + stale-hit@pay:find', 'rolled-back', []],
  ['reject@ship + stale-hits@pay:find', 'needs-attention', []],
  ['reject@ship + hollow@pay:undo', 'needs-attention', ['pay']],
  ['reject@ship + hollow@pay:undo + resume@end:needs-attention', 'rolled-back', []],
])('a stubbed find answers from the books, so %s ends %s', async (replay, outcome, effects) => {
  const simulation = await simulated(CHECKOUT, { replay });
  expect(linesOf(simulation)).toEqual([]);
  expect(simulation.results[0]).toMatchObject({ outcome, effects });
});

test('without settle no miss is stale', async () => {
  const replay = 'error-after@pay + stale-miss@pay:find';
  const simulation = await simulated(CHECKOUT.replace('settle: 1m', ''), { replay });
  expect(linesOf(simulation)).toEqual([expect.stringMatching(/^fired .*stale-miss/)]);
});

test.each([
  ['pay@after', ['pay']],
  ['pay', []],
])("a plan's preview asks the find, and after %s undoes %j", async (fault, paths) => {
  const saga = specOf(
    `risk: low\nplanner: { model: m }${CHECKOUT.replace('steps:', 'steps:\n  - { id: hold, do: make, undo: unmake }')}`,
  );
  const faults = [fault, 'ship=Declined'].map(parseFault);
  const { authored } = await rehearse(saga, { directory: SUPPORT, input: { id: 'r1' }, faults });
  expect(authored.entries.map(({ path }) => path)).toEqual([...paths, 'hold']);
});

describe('a planted bug', () => {
  const options = { budget: 300 };
  const seeing =
    (change) =>
    (real, ...args) =>
      real(...args).map((seen) => ({ ...seen, ...change(seen) }));

  test('is needed for a violation', async () => {
    expect(linesOf(await simulated(CHECKOUT, options))).toEqual([]);
  });

  test.each([
    {
      bug: 'a miss counts before the step is quiet',
      message: /^G[14] .*(pay took effect 2 times|the effect of pay is live)/,
      sightingsOf: seeing(() => ({ isQuiet: true })),
    },
    {
      bug: 'a hit after the undo is taken for a miss',
      message: /^G1 pay is reported as confirmed while its effect is live/,
      sightingsOf: seeing(({ purpose }) => purpose === 'confirm' && { output: null }),
    },
    {
      bug: 'nothing is asked after the undo',
      message: /^G1 The run is reported as rolled-back while the effect of pay is live/,
      nextLook: (real, subject, round) => (subject?.fate === 'undone' ? { to: 'finish' } : real(subject, round)),
    },
    {
      bug: 'every undone step is called confirmed',
      message: /^G1 \w+ is reported as confirmed, and no find missed it/,
      stepStandings: seeing(({ fate }) => ({ isConfirmed: fate === 'undone' })),
    },
  ])('is found where $bug', async ({ bug: _bug, message, ...functions }) => {
    for (const [name, bug] of Object.entries(functions)) planted.set(name, bug);
    expect(linesOf(await simulated(CHECKOUT, options))).toContainEqual(expect.stringMatching(message));
  });
});

describe.each([{ stubs: true }, { stubs: false }])('in testSaga with %o a stubbed find', (options) => {
  const run = (more) => testSaga(specOf(CHECKOUT), { directory: SUPPORT, input: { id: 'r1' }, ...options, ...more });

  test('settles a lost reply, and confirms the undo', async () => {
    const { outcome, effects, steps } = await run({ faults: ['pay@after', 'ship=Declined'] });
    expect({ outcome, effects }).toEqual({ outcome: 'rolled-back', effects: [] });
    expect(steps[0]).toMatchObject({ path: 'pay', settledByFind: true, confirmed: true });
  });

  test('does not find a step that threw', async () => {
    const { outcome, effects, calls } = await run({ actions: { charge: () => Promise.reject(new Error('Down')) } });
    expect({ outcome, effects }).toEqual({ outcome: 'rolled-back', effects: [] });
    expect(calls.map(({ action }) => action)).not.toContain('refund');
  });
});
