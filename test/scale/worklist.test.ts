import { describe, expect, test } from 'vitest';
import { MeteredStore } from '../../lib/cost/metered-store';
import { runIndex } from '../../lib/ledger/lists/run-index';
import { queryAll, shardOf, shardsOf } from '../../lib/ledger/lists/shards';
import { workKey } from '../../lib/ledger/lists/work';
import { worklist } from '../../lib/ledger/lists/worklist';
import { MemoryStore } from '../../lib/ledger/memory-store';
import { sweep, sweepAfter } from '../../lib/runtime/entry/sweeper';
import { decide } from '../../lib/runtime/operate/decisions';
import { cancel } from '../../lib/runtime/operate/operations';
import { signal } from '../../lib/runtime/operate/signals';
import { reportOf } from '../../lib/view/report';
import { findRuns } from '../../lib/view/search';
import { HookedStore } from '../support/hooked-store';
import { OPERATOR, Trial } from '../support/trial';

const MINUTE = 60_000;
const A = '{ id: a, do: make, undo: unmake }';
const GATE = '{ id: ship, do: send, irreversible: Sent, approval: { timeout: 3d, remind: 1d } }';

/** Runs whose only help is the sweeper on its schedule. Virtual time stands still but for `pass`. */
async function waiting(steps, { runs = 1, top = '', ...options } = {}) {
  const trial = new Trial(`${top}\nsteps: [${steps}]`, options);
  const { deployment, clock } = trial;
  const pass = async (minutes, ports = deployment.ports) => {
    const reports = [];
    for (let minute = 0; minute < minutes; minute++) {
      clock.skipTo(clock.now() + MINUTE);
      reports.push(await sweep(ports));
      await clock.run();
    }
    expect(reports.flatMap(({ errors }) => errors)).toEqual([]);
    return reports.at(-1);
  };
  for (let run = 1; run <= runs; run++) trial.start({ id: `r${run}` });
  await clock.run();
  await pass(4);
  const outcome = async (id) => (await reportOf(await trial.find(id))).outcome;
  return { trial, deployment, clock, pass, outcome };
}

/** A caller that dies once it has written its fact, before Step Functions hears of it. */
const dying = (ports) => {
  const die = () => Promise.reject(new Error('It died.'));
  return { ...ports, machines: { ...ports.machines, answer: die, startRecovery: die } };
};

describe('a start that dies', () => {
  test('after its opening leaves a run that is listed once it is taken over', async () => {
    const store = new HookedStore();
    const trial = new Trial(`express: true\nsteps: [${A}, ${GATE}]`, { store });
    store.onWrite = async (key, write) => {
      const won = await write();
      if (key !== 'opening') return won;
      trial.deployment.executions[0].stop();
      throw new Error('It died.');
    };
    await trial.run();
    expect((await findRuns([trial.deployment.ports], {})).runs).toMatchObject([{ run: 'r1', outcome: 'waiting' }]);
  });

  test('before it loses no later start that opens just as the sweeper tidies up', async () => {
    const store = new HookedStore();
    const trial = new Trial(`express: true\nsteps: [${A}, { id: b, do: make, undo: unmake }]`, { store });
    const { deployment, clock } = trial;
    const die = () => deployment.executions.at(-1).stop();
    store.onWrite = async (key, write) => (key === 'opening' ? Promise.reject(new Error(die())) : write());
    trial.start();
    await clock.run();
    clock.skipTo(clock.now() + 21 * MINUTE);

    const gate = () => {
      let open: () => void;
      return { opened: new Promise((resolve) => (open = resolve)), open };
    };
    const [atOpening, swept] = [gate(), gate()];
    let retried: Promise<void> | undefined;
    trial.faults = { 'make a': [(land) => [die(), land()][1]] };
    store.onWrite = async (key, write) => {
      if (key === 'opening') await [atOpening.open(), swept.opened][1];
      else if (key.startsWith('round/') && !retried) {
        trial.start();
        retried = clock.run();
        await atOpening.opened;
      }
      return write();
    };
    await sweep(deployment.ports);
    swept.open();
    await retried;
    clock.skipTo(clock.now() + 10 * MINUTE);
    await sweep(deployment.ports);
    await clock.run();
    expect({ outcome: (await reportOf(await trial.find())).outcome, effects: trial.effects }).toEqual({
      outcome: 'committed',
      effects: ['a', 'b'],
    });
  });
});

describe('a run that waits', () => {
  test('costs a sweep nothing, however many there are', async () => {
    const requests = [];
    for (const runs of [1, 30]) {
      const { deployment, pass } = await waiting([A, GATE], { runs });
      const store = new MeteredStore(deployment.ports.store);
      const machines = { ...deployment.ports.machines, status: () => Promise.reject(new Error('It was asked.')) };
      expect((await pass(1, { ...deployment.ports, store, machines })).swept).toBe(0);
      requests.push(store.used.roundTrips);
    }
    expect(requests[1]).toBe(requests[0]);
  });

  test('is still reminded of, and expires', async () => {
    const { trial, clock, pass, outcome } = await waiting([A, GATE]);
    for (let day = 1; day <= 3; day++) {
      clock.skipTo(clock.now() + 24 * 60 * MINUTE - 2 * MINUTE);
      await pass(2);
    }
    expect({ notices: trial.notices, outcome: await outcome(), live: trial.effects }).toEqual({
      notices: ['gate', 'reminder', 'reminder'],
      outcome: 'rolled-back',
      live: [],
    });
  });

  test.each([
    ['the next sweep', ({ pass }) => pass(1)],
    ['its status event', ({ deployment }) => sweepAfter(deployment.ports, deployment.executions[1].data.id)],
  ])('is rolled back by %s once its execution is stopped, and no other run is', async (_, notice) => {
    const world = await waiting([A, GATE], { runs: 3 });
    world.deployment.executions[1].stop();
    await notice(world);
    await world.clock.run();
    const [r1, r2, r3] = await Promise.all(['r1', 'r2', 'r3'].map(world.outcome));
    expect({ r1, r2, r3 }).toEqual({ r1: 'waiting', r2: 'rolled-back', r3: 'waiting' });
  });

  test('is found after a week if no listing shows that its execution ended', async () => {
    const { deployment, clock, pass, outcome } = await waiting([A, '{ id: paid, signal: paid, timeout: 30d }']);
    const blind = { ...deployment.ports, machines: { ...deployment.ports.machines, endedSince: async () => [] } };
    deployment.executions[0].stop();
    clock.skipTo(clock.now() + 7 * 24 * 60 * MINUTE);
    await pass(1, blind);
    expect(await outcome()).toBe('rolled-back');
  });

  test.each([
    ['a decision', GATE, 'committed', (run) => decide(run, { path: 'ship', choice: 'approve' }, OPERATOR)],
    ['a cancel', GATE, 'rolled-back', (run) => cancel(run, OPERATOR)],
    ['a signal', '{ id: paid, signal: paid }', 'committed', (run) => signal(run.ports, 'r1', 'paid', 1, OPERATOR)],
  ])('goes on after %s whose sender died half way', async (_, step, expected, act) => {
    const { trial, pass, outcome } = await waiting([A, step]);
    const run = await trial.find();
    await expect(act({ ...run, ports: dying(run.ports) })).rejects.toThrow('It died.');
    await pass(4);
    expect(await outcome()).toBe(expected);
  });
});

describe('a notice that cannot be delivered', () => {
  test('is tried less and less often, and is delivered once it can be', async () => {
    const tries = [];
    const notify = async () => (tries.push(1) < 9 ? Promise.reject(new Error('Down')) : undefined);
    const { trial, pass } = await waiting([A, GATE], { notify });
    await pass(26);
    expect({ tries: tries.length, delivered: trial.notices }).toEqual({ tries: 7, delivered: [] });
    await pass(35);
    expect(trial.notices).toEqual(['gate']);
  });

  test('never stands ahead of a round, though it hangs', async () => {
    let notify = () => Promise.reject(new Error('Down'));
    const { deployment, clock, outcome } = await waiting([A, GATE], { runs: 20, notify: () => notify() });
    const hung = new Promise((resolve) => {
      notify = () => new Promise(() => resolve());
    });
    deployment.executions[19].stop();
    clock.skipTo(clock.now() + 30 * MINUTE);
    void sweep(deployment.ports);
    await hung;
    await clock.run();
    expect(await outcome('r20')).toBe('rolled-back');
  });
});

test.each(['', 'express: true', 'express: true\ndeadline: 30s'])(
  'a run that commits leaves the sweeper nothing (%j)',
  async (top) => {
    const trial = new Trial(`${top}\nsteps: [${A}]`);
    trial.start();
    await trial.clock.run();
    const list = worklist(trial.deployment.ports);
    expect({ items: await list.list(), due: await list.due.dueBy(1e14) }).toEqual({ items: [], due: [] });
  },
);

test("what the first release's code lists for a newer run is swept once, and listed once", async () => {
  const { trial, deployment, pass } = await waiting([A, GATE]);
  const { ports } = deployment;
  const old = worklist(ports, 1);
  const items = await worklist(ports).list();
  for (const item of items) await old.put(item);
  await worklist(ports).remove(workKey(items.find(({ kind }) => kind === 'gate')));
  const [line] = await runIndex(ports.store, ports.scope).list();
  await runIndex(ports.store, ports.scope, 1).put({ ...line, outcome: 'committed' });
  await pass(1);
  expect(await old.inFormat1(['round', 'gate'])).toEqual([]);
  expect((await worklist(ports).list()).map(({ kind }) => kind).sort()).toEqual(['gate', 'round']);
  expect((await findRuns([ports], {})).runs).toMatchObject([{ run: 'r1', outcome: 'waiting' }]);
  expect(trial.notices).toEqual(['gate']);
});

test.each([false, true])('shards page as one partition would, however unevenly they are filled', async (descending) => {
  const store = new MemoryStore();
  const keys = Array.from({ length: 500 }, (_, at) => String(1000 + at));
  for (const [at, key] of keys.entries()) await store.put(shardOf('s', 'runs', at % 200 < 120 ? 'one' : key), key, {});
  const seen = [];
  for (let size = 64; size === 64; ) {
    const page = await queryAll(store, shardsOf('s', 'runs'), { after: seen.at(-1), limit: 64, descending });
    seen.push(...page.map(({ key }) => key));
    size = page.length;
  }
  expect(seen).toEqual(descending ? keys.toReversed() : keys);
});
