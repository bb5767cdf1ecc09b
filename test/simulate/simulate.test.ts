import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Explorer } from '../../lib/simulate/explore';
import { linesOf, simulated } from './sagas';

const ONE = `
  steps:
    - { id: a, do: make, undo: unmake, rejects: [Declined] }`;
const TWO = `${ONE}
    - { id: b, do: make, undo: unmake }`;

const endingOf = ({ results }, scenario) => results.find((result) => result.scenario === scenario);
const replayed = async (saga, replay, options) => (await simulated(saga, { replay, ...options })).results[0];

describe('the scenarios', () => {
  test('with no limit, every single fault and every pair runs once', async () => {
    // Two steps, and an undo that only a failure leads to.
    const place = (at) => ({ at, visit: 1, kinds: ['error'] });
    const after = { a: [place('b'), place('undo')], b: [place('undo')], undo: [] };
    const played = [];
    async function play(scenario) {
      played.push(scenario.faults.map((fault) => fault.at).join(' '));
      return after[scenario.faults.at(-1).at];
    }
    const explorer = new Explorer({ budget: Number.POSITIVE_INFINITY, orders: 0, seed: 1, play, msLeft: () => 1 });
    const sampling = await explorer.explore([place('a'), place('b')]);
    expect(played.sort()).toEqual(['a', 'a b', 'a undo', 'b', 'b undo']);
    expect(sampling).toMatchObject({ singles: { run: 3, total: 3 }, pairs: { run: 2, total: 2 }, isExhaustive: true });
  });

  test('a sample says how much it left out, and depends on its seed alone', async () => {
    const [one, same, other] = await Promise.all([1, 1, 2].map((seed) => simulated(TWO, { budget: 40, seed })));
    const { singles, pairs, limitedBy } = one.sampling;
    expect({ scenarios: one.scenarios, sumOfParts: 1 + singles.run + pairs.run, limitedBy }).toEqual({
      scenarios: 40,
      sumOfParts: 40,
      limitedBy: 'budget',
    });
    expect(singles.run).toBeLessThan(singles.total);
    expect(same.results).toEqual(one.results);
    expect(other.results).not.toEqual(one.results);
  });

  test('a time limit ends the simulation, and is reported', async () => {
    const { scenarios, sampling } = await simulated(TWO, { timeLimitMs: 0 });
    expect({ scenarios, limitedBy: sampling.limitedBy }).toEqual({ scenarios: 1, limitedBy: 'time' });
  });

  test('by default a slow machine tries every single fault, and fewer pairs', async () => {
    let nowMs = Date.now();
    const clock = vi.spyOn(Date, 'now').mockImplementation(() => nowMs);
    onTestFinished(() => clock.mockRestore());
    const { sampling } = await simulated(ONE, { budget: undefined, onScenario: () => (nowMs += 200) });
    const { singles, pairs, limitedBy } = sampling;
    expect(singles.total * 200).toBeGreaterThan(20_000);
    expect({ singles: singles.run, pairs: pairs.run, limitedBy }).toEqual({
      singles: singles.total,
      pairs: 100,
      limitedBy: 'time',
    });
  });

  test('the single faults reach the undos, the recovery machine and the Catch edges', async () => {
    const simulation = await simulated(TWO, { budget: 900 });
    expect({ violations: linesOf(simulation), singlesRun: simulation.sampling.singles.run }).toEqual({
      violations: [],
      singlesRun: simulation.sampling.singles.total,
    });
    expect(endingOf(simulation, 'reject@a')).toMatchObject({ outcome: 'rolled-back', failure: { error: 'Declined' } });
    expect(endingOf(simulation, 'error@a')).toMatchObject({ outcome: 'committed', effects: ['a', 'b'] });
    const stuck = simulation.results.find(({ faults }) => faults[1]?.kind === 'outage' && faults[1].phase === 'undo');
    expect(stuck.outcome).toBe('needs-attention');
    expect(simulation.coverage.catches.missed).toEqual(['Approve plan -> Close', 'recovery/Approve plan -> Close']);
    expect(simulation.coverage.states.missed).not.toContain('recovery/Undo with unmake');
  });

  test('a fault that the run never comes to is a violation', async () => {
    expect(linesOf(await simulated(ONE, { replay: 'error@a:undo' }))).toEqual([expect.stringMatching(/^fired /)]);
  });

  test('other orders let branches overtake each other', async () => {
    const saga = `
      steps:
        - id: both
          parallel: [{ id: left, do: make, undo: unmake }, { id: right, do: make, undo: unmake }]`;
    const orders = await Promise.all([0, 1, 2, 3].map((order) => replayed(saga, `order=${order}`)));
    expect(new Set(orders.map(({ effects }) => effects.join()))).toEqual(new Set(['left,right', 'right,left']));
  });

  test('an irreversible step is approved, rejected or left to expire', async () => {
    const saga = 'steps: [{ id: ship, do: send, irreversible: It has left, approval: { quorum: 2 } }]';
    const endings = await Promise.all(
      ['none', 'refuse@gate:ship', 'expire@gate:ship'].map((each) => replayed(saga, each)),
    );
    expect(endings.map(({ failure, effects }) => ({ error: failure?.error, effects }))).toEqual([
      { error: undefined, effects: ['ship'] },
      { error: 'Saga.Rejected', effects: [] },
      { error: 'Saga.ApprovalExpired', effects: [] },
    ]);
  });

  test("the stand-in model's plan is valid, and an agent calls each of its tools", async () => {
    const saga = `
      risk: low
      planner: { model: m }
      actions:
        make: { input: { type: object, properties: { amount: { type: integer } }, required: [amount] } }
        refund: { input: { type: object, properties: { id: { type: string } }, required: [id] } }
        look: { input: { type: object } }
      steps:
        - id: help
          agent:
            goal: Settle it
            tools: [{ do: look, readOnly: true }, { do: make, undo: { choose: [refund] } }]
        - { id: last, do: make, undo: { choose: [refund] } }`;
    expect(await replayed(saga, 'none')).toMatchObject({ outcome: 'committed', effects: ['help[1].make', 'last'] });
    expect(await replayed(saga, 'outage-after@last')).toMatchObject({ outcome: 'rolled-back', effects: [] });
    expect(await replayed(saga, 'outage-after@last + invalid@model:plan')).toMatchObject({
      outcome: 'needs-attention',
    });
  });

  test('an ordinary rollback that cannot meet the rto is a violation', async () => {
    const saga = (rto) => `{ rto: ${rto}, steps: [{ id: a, do: make, undo: unmake, settle: 5m }] }`;
    expect(linesOf(await simulated(saga('1m'), { bail: true }))).toEqual([
      expect.stringMatching(/^rto .* the rto is 1m/),
    ]);
    expect(linesOf(await simulated(saga('10m'), { budget: 100 }))).toEqual([]);
  });
});

describe('outputs', () => {
  const READING = `
    steps:
      - { id: list, do: look, readOnly: true, until: "{% $output.state = 'ready' %}" }
      - id: lines
        forEach: "{% $steps.list.lines %}"
        steps: [{ id: hold, do: make, undo: unmake, check: "{% $output.amount < 10 %}" }]
      - { id: gift, when: "{% $steps.list.isGift %}", do: make, undo: unmake }`;

  test('conditions on made-up outputs are tried both ways, and a warning says so', async () => {
    const simulation = await simulated(READING, { budget: 60 });
    expect(linesOf(simulation)).toEqual([]);
    expect(simulation.results[0].effects).toEqual(['lines[0].hold', 'lines[1].hold', 'gift']);
    expect(simulation.warnings).toEqual([expect.stringContaining('list, lines, hold, gift')]);
    expect((await replayed(READING, 'false@when:gift')).effects).not.toContain('gift');
    expect((await replayed(READING, 'miss@lines[1].hold')).failure.error).toBe('Saga.CheckFailed');
    expect((await replayed(READING, 'never@list')).failure.error).toBe('Saga.PollLimit');
  });

  test('with fixtures the conditions hold as written, and what never ran is named', async () => {
    const fixtures = { list: { state: 'ready', lines: [1, 2, 3], isGift: false }, hold: { amount: 5 } };
    const { results, warnings } = await simulated(READING, { fixtures, budget: 1 });
    expect({ effectCount: results[0].effects.length, warnings }).toEqual({
      effectCount: 3,
      warnings: [expect.stringContaining('No scenario ran gift')],
    });
    const failing = await simulated(READING, { fixtures: { ...fixtures, 'lines[1].hold': { amount: 50 } }, budget: 1 });
    expect(failing.warnings[0]).toMatch(/With no fault .* lines\[1\].hold fails with Saga.CheckFailed/);
  });

  test("an action's schema gives a loop its items", async () => {
    const output = '{ properties: { lines: { type: array, minItems: 3, items: { type: string } } } }';
    const saga = `\n    actions: { look: { output: ${output} } }${READING}`;
    expect((await replayed(saga, 'none')).effects).toContain('lines[2].hold');
  });

  test('an undo whose `with` fails without the output is a violation', async () => {
    const saga = `
      steps:
        - { id: a, do: make, undo: { do: unmake, with: "{% $exists($output) ? $output : $error('No receipt') %}" } }`;
    expect(linesOf(await simulated(saga, { bail: true }))).toEqual([expect.stringMatching(/^undo .*No receipt/)]);
  });
});

describe('real handlers', () => {
  function bookings(cancel) {
    const held = new Set();
    const make = (_input, { key }) => ({ count: held.add(key).size });
    return { held, actions: { make, unmake: (input, { undoing }) => cancel(held, undoing, input) } };
  }

  test('a sound undo passes, and no scenario leaves its effects to the next', async () => {
    const { held, actions } = bookings((all, { key }) => all.delete(key));
    expect({ violations: linesOf(await simulated(TWO, { actions, budget: 80 })), stillHeld: held.size }).toEqual({
      violations: [],
      stillHeld: 0,
    });
  });

  test('an undo that fails when there is nothing to undo is caught both ways', async () => {
    const { actions } = bookings((all, { key }) => all.delete(key) || Promise.reject(new Error('No such booking')));
    expect(linesOf(await simulated(ONE, { actions, budget: 60 })).join('\n')).toMatch(
      /^(?=.*a second time: Error: No such booking)(?=.*was unknown: Error: No such booking)/s,
    );
  });

  test('an error that quotes a sensitive value is masked', async () => {
    const { actions } = bookings((_all, _undoing, { card }) => Promise.reject(new Error(`Bad card ${card}`)));
    const input = { id: 'r1', card: '4111111111111111' };
    const { violations } = await simulated(`\n  sensitive: [card]${ONE}`, { actions, input, bail: true });
    expect(violations[0].message).toContain('Bad card [masked]');
    expect(JSON.stringify(violations)).not.toContain(input.card);
  });
});

test.each([
  [{ budget: 0 }, /"budget" must be a whole number from 1/],
  [{ replay: 'rejct@a' }, /Did you mean "reject"/],
  [{ fixtures: { b: {} } }, /names no step, action or signal/],
  [{ input: {} }, /business key/],
])('%j is refused before any scenario runs', async (options, message) => {
  await expect(simulated(ONE, options)).rejects.toThrow(message);
});
