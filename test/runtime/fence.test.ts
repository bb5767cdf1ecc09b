import { describe, expect, it } from 'vitest';
import { StatesError } from '../../lib/local/engine/states';
import { cancel } from '../../lib/runtime/operate/operations';
import { HookedStore } from '../support/hooked-store';
import { THREE } from '../support/sagas';
import { OPERATOR, Trial } from '../support/trial';

const HOUR = 3_600_000;
const one = (options) =>
  `steps: [{ id: a, do: make, undo: unmake, retry: { attempts: 1 }, ${options} }, { id: z, do: look, readOnly: true, check: false }]`;

/** A trial whose first write of b's begin is held back, before or after it lands, while the run is cancelled. */
function racing(isBeginFirst) {
  const store = new HookedStore();
  const trial = new Trial(THREE, { store });
  store.onWrite = async (key, write) => {
    if (key !== 'step/b/do/00001/begin') return write();
    const written = isBeginFirst && (await write());
    await cancel(await trial.find(), OPERATOR);
    await trial.clock.sleep(3000);
    return written || write();
  };
  return trial;
}

describe('the fence', () => {
  it.each([
    ['before', false],
    ['after', true],
  ])('stops a step that is overtaken by a rollback %s its begin', async (_, isBeginFirst) => {
    const trial = racing(isBeginFirst);
    expect({ outcome: (await trial.run()).outcome, calls: trial.calls, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      calls: ['make a', 'unmake a'],
      effects: [],
    });
  });

  it('holds the undo back until a step that passed it has ended', async () => {
    const trial = new Trial(THREE);
    trial.faults = {
      'make b': [
        async (land) => {
          await cancel(await trial.find(), OPERATOR);
          await trial.clock.sleep(25_000);
          return land();
        },
      ],
    };
    expect({ outcome: (await trial.run()).outcome, calls: trial.calls, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      calls: ['make a', 'make b', 'unmake b', 'unmake a'],
      effects: [],
    });
    expect(trial.log[2].undoing.status).toBe('done');
  });

  it('undoes again an action that is released after its own undo', async () => {
    const trial = new Trial(one(''));
    trial.faults = { 'make a': [(land) => trial.clock.sleep(HOUR).then(land)] };
    const { outcome, round } = await trial.run();
    expect({ outcome, round, calls: trial.calls, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      round: 2,
      calls: ['make a', 'unmake a', 'unmake a'],
      effects: [],
    });
    expect(trial.log[1].key).not.toBe(trial.log[2].key);
  });

  it('undoes an unknown step again after settle, which catches a request that was under way', async () => {
    const trial = new Trial(one('settle: 5m'));
    trial.faults = {
      'make a': [
        (land) => {
          trial.clock.at(trial.clock.now() + 4 * 60_000, land);
          throw new Error('The reply was lost');
        },
      ],
    };
    expect({ outcome: (await trial.run()).outcome, calls: trial.calls, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      calls: ['make a', 'unmake a', 'unmake a'],
      effects: [],
    });
  });

  it('lets a step in flight in another branch settle, and undoes the branches before what precedes the fork', async () => {
    const trial = new Trial(`
      steps:
        - { id: first, do: make, undo: unmake }
        - id: fork
          parallel:
            - { id: a, do: make, undo: unmake, rejects: [Declined] }
            - { id: slow, steps: [{ id: b, do: make, undo: unmake }, { id: never, do: make, undo: unmake }] }
            - { id: c, do: make, undo: unmake }
            - { id: gate, do: send, irreversible: Gone }`);
    const declined = () => Promise.reject(Object.assign(new Error('no'), { name: 'Declined' }));
    trial.faults = {
      'make a': [() => trial.clock.sleep(1000).then(declined)],
      'make b': [(land) => trial.clock.sleep(20_000).then(land)],
    };
    const report = await trial.run();
    expect({
      outcome: report.outcome,
      waiting: report.waiting,
      undos: trial.calls.slice(4),
      effects: trial.effects,
    }).toEqual({ outcome: 'rolled-back', waiting: [], undos: ['unmake c', 'unmake b', 'unmake first'], effects: [] });
  });
});

describe('a handler that dies holding its key', () => {
  function dying(yaml) {
    const store = new HookedStore();
    let deaths = 0;
    store.onWrite = (key, write) =>
      key === 'step/a/do/00001/end' && deaths++ === 0 ? Promise.reject(new Error('killed')) : write();
    return new Trial(yaml, { store });
  }

  it('runs again with that key once the lease has ended', async () => {
    const trial = dying('steps: [{ id: a, do: make, undo: unmake }]');
    expect({ outcome: (await trial.run()).outcome, effects: trial.effects }).toEqual({
      outcome: 'committed',
      effects: ['a'],
    });
    expect({ key: trial.log[1].key, attempt: trial.log[1].attempt }).toEqual({ key: trial.log[0].key, attempt: 2 });
    expect(trial.log[1].atMs - trial.log[0].atMs).toBeGreaterThan(35_000);
  });

  it('does not run again if it is irreversible', async () => {
    const trial = dying(
      'steps: [{ id: a, do: send, irreversible: Gone, mitigate: apologise, approval: { waived: Routine } }]',
    );
    expect({ outcome: (await trial.run()).outcome, calls: trial.calls }).toEqual({
      outcome: 'mitigated',
      calls: ['send a', 'apologise a'],
    });
  });
});

describe('Lambda', () => {
  it('may throttle an irreversible step, which then runs once', async () => {
    let throttles = 4;
    const intercept = async ({ event }, invoke) => {
      if (event.op === 'do' && throttles-- > 0) throw new StatesError('Lambda.TooManyRequestsException');
      return invoke();
    };
    const trial = new Trial('steps: [{ id: a, do: send, irreversible: Gone, approval: { waived: Routine } }]', {
      intercept,
    });
    expect({ outcome: (await trial.run()).outcome, calls: trial.calls }).toEqual({
      outcome: 'committed',
      calls: ['send a'],
    });
  });

  it('may deliver every call twice, and no action runs twice', async () => {
    const trial = new Trial(THREE, {
      intercept: (_, invoke) =>
        invoke()
          .catch(() => {})
          .then(() => invoke()),
    });
    trial.faults = { 'make c': ['Declined'] };
    expect({ outcome: (await trial.run()).outcome, calls: trial.calls }).toEqual({
      outcome: 'rolled-back',
      calls: ['make a', 'make b', 'make c', 'unmake b', 'unmake a'],
    });
  });
});

describe('the ledger', () => {
  async function costOf(yaml, input, faults = {}) {
    const store = new HookedStore();
    const trial = new Trial(yaml, { store });
    trial.faults = faults;
    trial.start(input);
    await trial.clock.run();
    return store;
  }

  it('takes three round trips for a plain step, even one that reads earlier outputs', async () => {
    const first = '{ id: a, do: make, undo: unmake }';
    const second = '{ id: b, do: make, undo: unmake, with: { ref: "{% $steps.a.ref %}", id: "{% $input.id %}" } }';
    expect(
      (await costOf(`steps: [${first}, ${second}]`, {})).trips - (await costOf(`steps: [${first}]`, {})).trips,
    ).toBe(3);
  });

  it.each([
    ['commit', {}, 3],
    // The tenth is for reading the facts a page at a time.
    ['roll back', { 'look z': ['Down'] }, 7.1],
  ])('grows linearly with a loop, to %s', async (_, faults, tripsPerItem) => {
    const yaml =
      'steps: [{ id: l, forEach: "{% $input.items %}", steps: [{ id: a, do: make, undo: unmake }] }, { id: z, do: look, readOnly: true }]';
    const [small, large] = await Promise.all(
      [100, 1000].map((length) => costOf(yaml, { items: Array(length).fill('x') }, faults)),
    );
    expect((large.trips - small.trips) / 900).toBeCloseTo(tripsPerItem, 1);
    expect(large.itemsRead / small.itemsRead).toBeLessThan(13);
  });
});
