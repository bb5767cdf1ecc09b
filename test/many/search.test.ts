import { describe, expect, test } from 'vitest';
import { inboxOf } from '../../lib/approvals';
import { MeteredStore } from '../../lib/cost/metered-store';
import { runIndex } from '../../lib/ledger/lists/run-index';
import { MemoryStore } from '../../lib/ledger/memory-store';
import { decide } from '../../lib/runtime/operate/decisions';
import { finish, resume, undo } from '../../lib/runtime/operate/operations';
import { removeOldRuns } from '../../lib/runtime/operate/retention';
import { searchRuns } from '../../lib/view/search';
import { compiled, OPERATOR } from '../support/trial';
import { Fleet, LABELLED, LAST, names, OPS, PAY } from './support';

describe.each(['', 'express: true'])('runs are found (%j)', (top) => {
  async function mixed() {
    const fleet = new Fleet(`${top}\n${LABELLED}\nsteps: [${PAY}, ${LAST}]`);
    await fleet.startAll([{ id: 'well', customer: 'c7' }, { id: 'unlabelled' }]);
    fleet.faults['look last'] = ['Declined'];
    await fleet.startAll([{ id: 'back', customer: 7 }]);
    fleet.faults['unmake pay'] = ['RefundsDown'];
    await fleet.startAll([{ id: 'stuck', customer: 'c7' }]);
    fleet.faults = {};
    return fleet;
  }

  test.each([
    [{}, ['stuck', 'back', 'unlabelled', 'well']],
    [{ labels: { customer: 'c7' } }, ['stuck', 'well']],
    [{ labels: { customer: '7' } }, ['back']],
    [{ labels: { customer: 'c7' }, outcome: 'committed' }, ['well']],
    [{ outcome: 'committed' }, ['unlabelled', 'well']],
    [{ outcome: 'needs-attention' }, ['stuck']],
    [{ outcome: 'running' }, []],
    [{ error: 'Declined' }, ['stuck', 'back']],
    [{ error: 'RefundsDown' }, ['stuck']],
    [{ step: 'pay' }, ['stuck']],
    [{ step: 'pay', error: 'Declined' }, []],
  ])('by %j', async (filter, runs) => {
    expect(await (await mixed()).found(filter)).toEqual(runs);
  });

  test('by what they are now, and by the errors that they had', async () => {
    const fleet = await mixed();
    await resume(await fleet.find('stuck'), OPERATOR);
    await undo(await fleet.find('well'), OPERATOR);
    expect(await fleet.found({ outcome: 'running' })).toEqual(['stuck', 'well']);
    expect(await fleet.found({ error: 'RefundsDown' })).toEqual(['stuck']);
    await fleet.deployment.settle();
    expect(await fleet.found({ outcome: 'rolled-back' })).toEqual(['stuck', 'back', 'well']);
    expect(await fleet.found({ outcome: 'committed' })).toEqual(['unlabelled']);
    expect(await fleet.found({ error: 'RefundsDown' })).toEqual(['stuck']);
    expect(await fleet.found({ labels: { customer: 'c7' } })).toEqual(['stuck', 'well']);
  });

  test('by the error of a step that waits for a decision, or that went well on a retry', async () => {
    const fleet = new Fleet(
      `${top}\n${OPS}\nsteps: [{ id: each, forEach: [1], steps: [{ id: pay, do: make, undo: unmake, retry: { attempts: 1 }, onError: [{ then: escalate }] }] }]`,
    );
    fleet.faults['make each[0].pay'] = ['BankDown'];
    await fleet.startAll(['r1', 'r2']);
    fleet.faults = {};
    await decide(await fleet.find('r1'), { path: 'each[0].pay', choice: 'retry' }, OPERATOR);
    await fleet.deployment.settle();
    expect(await fleet.found({ error: 'BankDown', step: 'pay' })).toEqual(['r2', 'r1']);
    expect(await fleet.found({ error: 'BankDown', outcome: 'waiting' })).toEqual(['r2']);
    expect(await fleet.found({ outcome: 'committed' })).toEqual(['r1']);
    expect((await inboxOf(fleet.ports)).groups).toMatchObject([
      { kind: 'escalation', step: 'pay', error: 'BankDown', runs: 1 },
    ]);
  });
});

test('a run whose undo was called off is listed as committed again', async () => {
  const fleet = new Fleet(`actions: { unmake: { rejects: [No] } }\nsteps: [${PAY}]`);
  await fleet.startAll(['r1']);
  fleet.faults['unmake pay'] = ['No'];
  await fleet.act(undo);
  await fleet.act(finish);
  expect({
    committed: await fleet.found({ outcome: 'committed' }),
    needsAttention: await fleet.found({ outcome: 'needs-attention' }),
  }).toEqual({ committed: ['r1'], needsAttention: [] });
});

test('the inbox groups runs by the undo that failed', async () => {
  const fleet = new Fleet(`steps: [${PAY}, ${LAST}]`);
  fleet.faults = { 'look last': ['Declined'], 'unmake pay': ['Closed', 'RefundsDown'] };
  await fleet.startAll(names(4));
  const { groups } = await inboxOf(fleet.ports, 1);
  expect(groups.map(({ kind, step, error, runs }) => ({ kind, step, error, runs }))).toEqual([
    { kind: 'attention', step: 'pay', error: 'RefundsDown', runs: 3 },
    { kind: 'attention', step: 'pay', error: 'Closed', runs: 1 },
  ]);
  expect(groups[0].lastMs - groups[0].firstMs).toBeGreaterThanOrEqual(2000);
});

describe('a label', () => {
  test('never holds a sensitive value, however it is reached', async () => {
    const labels = 'labels: { all: "{% $string($input.card) %}", copy: "{% $input.note %}", plain: "{% $input.id %}" }';
    const fleet = new Fleet(`sensitive: [pan]\n${labels}\nsteps: [${PAY}]`);
    expect((await fleet.run({ card: { pan: '4242424242' }, note: 'is 4242424242' })).labels).toEqual({
      all: '{}',
      plain: 'r1',
    });
  });

  test('is right where another field only looks like a sensitive one', async () => {
    const fleet = new Fleet(`sensitive: [zip]\nlabels: { large: "{% $input.cents > 5000 %}" }\nsteps: [${PAY}]`);
    expect((await fleet.run({ zip: '10001', cents: 10001 })).labels).toEqual({ large: 'true' });
  });

  test('leaves the index when a step shows its value to be sensitive', async () => {
    const fleet = new Fleet(`sensitive: [email]\n${LABELLED}\nsteps: [${PAY}]`);
    fleet.faults['make pay'] = [() => ({ email: 'zed@example.com' })];
    await fleet.run({ customer: 'zed@example.com' });
    expect(JSON.stringify(await searchRuns([fleet.ports], {}, { limit: 1 }))).not.toContain('zed@');
    expect(await fleet.found({ labels: { customer: 'zed@example.com' } })).toEqual([]);
  });

  test('that is a record refuses the start, and nothing runs', async () => {
    const fleet = new Fleet(`${LABELLED}\nsteps: [${PAY}]`);
    const { data } = fleet.start({ customer: { number: 7 } });
    await fleet.clock.run();
    expect({ error: data.error, calls: fleet.calls }).toEqual({ error: 'Saga.InvalidInput', calls: [] });
    expect(data.cause).toContain('must give a number, true, false or a text');
  });

  test('may not read a sensitive field', () => {
    const labelled = (field) =>
      `sensitive: [email]\nlabels: { who: "{% $lowercase($input.user.${field}) %}" }\nsteps: [${PAY}]`;
    expect(() => compiled(labelled('Email'))).toThrow('sensitive-label');
    expect(compiled(labelled('number')).manifest.labels).toHaveProperty('who');
  });

  test('is one of at most five', () => {
    expect(() => compiled(`labels: { a: 1, b: 2, c: 3, d: 4, e: 5, f: 6 }\nsteps: [${PAY}]`)).toThrow(
      'at most 5 labels',
    );
  });

  test('goes with its run when retention removes that', async () => {
    const fleet = new Fleet(`${LABELLED}\nsteps: [${PAY}, ${LAST}]`);
    fleet.faults['look last'] = ['ok', 'Declined'];
    await fleet.startAll(names(2).map((id) => ({ id, customer: 'c7' })));
    const index = runIndex(fleet.ports.store, fleet.ports.scope);
    const tags = [
      ['label', 'customer', 'c7'],
      ['outcome', 'committed'],
      ['error', 'Declined'],
    ];
    const entries = async () => (await Promise.all(tags.map((tag) => index.tagged(tag, {})))).flat().length;
    expect(await entries()).toBe(4);
    for (const _ of ['mark', 'delete']) {
      fleet.clock.skipTo(fleet.clock.now() + 2 * 86_400_000);
      await removeOldRuns(fleet.ports, { keepMs: 86_400_000, hasTime: () => true });
    }
    expect(await entries()).toBe(0);
  });
});

describe('among many runs', () => {
  async function indexed(count, format = 2) {
    const store = new MeteredStore(new MemoryStore());
    const ports = { scope: 'local/many', store, newId: () => 'id' };
    const index = runIndex(store, ports.scope, format);
    for (let at = 0; at < count; at++) {
      const line = { run: `r${at}`, openedAtMs: at * 1000, labels: { customer: at < 3 ? 'rare' : 'common' } };
      await index.add(line);
      await (at < 3 ? index.commit({ ...line, outcome: 'committed' }) : index.put({ ...line, outcome: 'rolled-back' }));
    }
    return { ports, store };
  }

  test.each([{ labels: { customer: 'rare' } }, { outcome: 'committed' }])(
    '%j takes no more requests than among few',
    async (filter) => {
      const requests = [];
      for (const count of [10, 3000]) {
        const { ports, store } = await indexed(count);
        const before = store.used.roundTrips;
        expect((await searchRuns([ports], filter, { limit: 50 })).runs.map(({ run }) => run)).toEqual([
          'r2',
          'r1',
          'r0',
        ]);
        requests.push(store.used.roundTrips - before);
      }
      expect(requests[1]).toBe(requests[0]);
    },
  );

  test.each([1, 2])('pages of format %i miss and repeat none, within a time range', async (format) => {
    const { ports } = await indexed(120, format);
    const filter = { outcome: 'rolled-back', fromMs: 10_000, toMs: 100_000 };
    const runs = [];
    let after: string | undefined;
    do {
      const page = await searchRuns([ports], filter, { limit: 7, after });
      runs.push(...page.runs.map(({ run }) => run));
      after = page.next;
    } while (after);
    expect(runs).toEqual(Array.from({ length: 90 }, (_, at) => `r${99 - at}`));
  });
});
