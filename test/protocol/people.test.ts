import { describe, expect, it } from 'vitest';
import { decide } from '../../lib/runtime/operate/decisions';
import { cancel, forget, resume } from '../../lib/runtime/operate/operations';
import { checkSignal, signal } from '../../lib/runtime/operate/signals';
import { HookedStore } from '../support/hooked-store';
import { OPERATOR, Trial } from '../support/trial';
import { answer } from './support';

const gated = (approval) => `
  approvers: { ops: [ada@example.org, bo@example.org, cy@example.org] }
  steps: [{ id: wire, do: send, irreversible: Sent, approval: { by: ops, ${approval} } }]`;
const approve = (trial, by) =>
  trial.act((run) => decide(run, { path: 'wire', choice: 'approve' }, { by, via: 'test' }));
const SPELLINGS = [
  'Ada Lovelace <ada@example.org>',
  '"L, Ada" <ADA@Example.org >',
  'mailto:ada@example.org',
  'ada@example.org (Ada)',
  ' ada@example.org\u200b',
];

describe('one person', () => {
  it.each(SPELLINGS)('is excluded as %j, whether they asked or approve under that name', async (spelling) => {
    for (const [requestedBy, by] of [
      [spelling, 'ada@example.org'],
      ['ada@example.org', spelling],
    ]) {
      const trial = new Trial(gated('exclude: requester'));
      trial.deployment.start({ $saga: { requestedBy }, input: { id: 'r1' } });
      await trial.settle();
      await expect(approve(trial, by)).rejects.toThrow('may not approve');
      expect(trial.effects).toEqual([]);
    }
  });

  it('counts once in a quorum', async () => {
    const trial = new Trial(gated('quorum: 2'));
    await trial.run();
    for (const by of ['ada@example.org', ...SPELLINGS]) await approve(trial, by);
    expect(trial.effects).toEqual([]);
    await approve(trial, 'Ada <bo@example.org>');
    expect(trial.effects).toEqual(['wire']);
  });
});

describe('a signal', () => {
  it("that is named like another step's id answers only its own step", async () => {
    const trial = new Trial(
      'steps: [{ id: both, parallel: [{ id: paid, signal: shipped }, { id: payment, signal: paid }] }]',
    );
    await trial.run();
    const { waiting } = await trial.act((run) => signal(run.ports, 'r1', 'paid', null, OPERATOR));
    expect(waiting.map(({ signal: name }) => name)).toEqual(['shipped']);
  });

  it("is refused under a looped step's bare id, which nothing would read", async () => {
    const trial = new Trial('steps: [{ id: each, forEach: [1, 2], steps: [{ id: s, signal: go }] }]');
    await trial.run();
    await expect(checkSignal(await trial.find(), 's')).rejects.toThrow('waits for no signal "s"');
    await expect(checkSignal(await trial.find(), 'each[1].s')).resolves.toBeUndefined();
  });
});

describe("an operator's act", () => {
  it('to resume an open run is recorded each time, with who and why', async () => {
    const trial = new Trial(gated(''));
    await trial.run();
    await trial.act(resume);
    await trial.act(resume);
    const { facts } = await (await trial.find()).ledger.read();
    expect(facts.filter(({ type }) => type === 'resumed')).toMatchObject([OPERATOR, OPERATOR]);
  });

  it('to cancel says that it changed nothing when another rollback won the race', async () => {
    const store = new HookedStore();
    const trial = new Trial(gated(''), { store });
    await trial.run();
    store.onWrite = async (_key, write) => {
      store.onWrite = (_, own) => own();
      await answer(trial, 'wire', 'reject');
      return write();
    };
    expect(await cancel(await trial.find(), OPERATOR)).toEqual({
      moot: 'Run "r1" is already rolled-back, after Saga.Rejected at wire.',
    });
  });
});

describe('a sensitive value that an operator quotes in a reason', () => {
  const who = { ...OPERATOR, reason: 'The card tok-4242 was stolen' };

  it.each([
    ['cancel', (run) => cancel(run, who)],
    ['reject', (run) => decide(run, { path: 'c', choice: 'reject' }, who)],
    ['signal', (run) => signal(run.ports, 'r1', 'go', null, who).then(() => cancel(run, OPERATOR))],
  ])('to %s is in no fact once the run is forgotten, nor in any execution', async (_, act) => {
    const trial = new Trial(`
      sensitive: [card]
      steps:
        - { id: a, do: send, with: {}, irreversible: Sent, approval: { waived: Routine } }
        - { id: c, do: make, with: {}, undo: unmake, approval: {} }
        - { id: s, signal: go }`);
    await trial.run({ card: 'tok-4242' });
    await trial.act(act);
    await answer(trial, 'plan', 'approve');
    await trial.act((run) => forget(run, who));
    const { facts } = await (await trial.find()).ledger.read();
    const endings = trial.deployment.executions.map(({ data }) => [data.cause, data.output]);
    expect(JSON.stringify([facts, endings])).toContain('was stolen');
    expect(JSON.stringify([facts, endings])).not.toContain('tok-4242');
  });
});
