import { describe, expect, it } from 'vitest';
import { decide } from '../../lib/runtime/operate/decisions';
import { cancel } from '../../lib/runtime/operate/operations';
import { resolve } from '../../lib/runtime/operate/resolve';
import { reportAttempt } from '../../lib/runtime/protocol/transitions/attempts';
import { pathsOf } from '../support/sagas';
import { OPERATOR, Trial } from '../support/trial';

const withB = (options) => `
steps:
  - { id: a, do: make, undo: unmake }
  - { id: b, ${options} }
  - { id: z, do: look, readOnly: true, with: { b: "{% $steps.b.ref %}" } }`;
const answer = (trial, choice, path = 'b') => trial.act((run) => decide(run, { path, choice }, OPERATOR));
const gapsOf = (trial) =>
  trial.log.slice(2, -1).map((entry, index) => Math.round((entry.atMs - trial.log[index + 1].atMs) / 1000));

describe('retries', () => {
  it.each([
    ['backoff: 3, maxDelay: 20s', [4, 12, 20]],
    ['jitter: true', [2, 4, 8]],
  ])('are spaced by their policy (%s)', async (policy, gaps) => {
    const trial = new Trial(withB(`do: make, undo: unmake, retry: { attempts: 4, interval: 4s, ${policy} }`));
    trial.faults = { 'make b': ['Busy', 'Busy', 'Busy', 'ok'] };
    expect({ outcome: (await trial.run()).outcome, gaps: gapsOf(trial) }).toEqual({ outcome: 'committed', gaps });
  });

  it('reach a rejection only through a rule', async () => {
    const trial = new Trial(
      withB(
        'do: make, undo: unmake, rejects: [Full], onError: [{ errors: [Full], retry: { attempts: 5, interval: 1m, backoff: 1 } }]',
      ),
    );
    trial.faults = { 'make b': ['Full'] };
    expect({ outcome: (await trial.run()).outcome, gaps: gapsOf(trial), lastCall: trial.calls.at(-1) }).toEqual({
      outcome: 'rolled-back',
      gaps: [60, 60, 60, 60],
      lastCall: 'unmake a',
    });
  });

  it('send the same input, whatever its expression would give now', async () => {
    const trial = new Trial(withB('do: make, undo: unmake, with: "{% $uuid() %}"'));
    trial.faults = { 'make b': ['Busy', 'ok'] };
    await trial.run();
    expect(trial.log[2].input).toBe(trial.log[1].input);
  });

  it('leave alone an unknown attempt on a target that ignores keys', async () => {
    const trial = new Trial(withB('do: make, undo: unmake, idempotent: false'));
    trial.faults = { 'make b': ['after:Down', 'ok'] };
    expect({ outcome: (await trial.run()).outcome, calls: trial.calls }).toEqual({
      outcome: 'rolled-back',
      calls: ['make a', 'make b', 'unmake b', 'unmake a'],
    });
  });
});

describe('a skip', () => {
  it('undoes an unknown step first, tells whom the rule names, and gives the output null', async () => {
    const trial = new Trial(withB('do: make, undo: unmake, onError: [{ then: skip, notify: true }]'));
    trial.faults = { 'make b': ['after:Down'] };
    expect({
      outcome: (await trial.run()).outcome,
      effects: trial.effects,
      notices: trial.notices,
      lastInput: trial.log.at(-1).input,
    }).toEqual({ outcome: 'committed', effects: ['a'], notices: ['step-failed'], lastInput: {} });
  });

  it('lists an unknown irreversible step as a leftover of the committed run', async () => {
    const trial = new Trial(withB('do: send, irreversible: Read, critical: false, approval: { waived: Routine }'));
    trial.faults = { 'send b': ['after:Down'] };
    const report = await trial.run();
    expect({ outcome: report.outcome, leftovers: pathsOf(report), notices: trial.notices }).toEqual({
      outcome: 'committed',
      leftovers: ['b'],
      notices: ['leftover'],
    });
  });

  it('becomes a rollback if the step cannot be undone first', async () => {
    const trial = new Trial(withB('do: make, undo: unmake, critical: false'));
    trial.faults = { 'make b': ['after:Down'], 'unmake b': ['Stuck', 'Stuck', 'Stuck', 'ok'] };
    const { outcome, failure } = await trial.run();
    expect({ outcome, error: failure.error, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      error: 'Down',
      effects: [],
    });
  });

  it.each([
    ['critical: false', 'rolled-back'],
    ['onError: [{ errors: [Saga.Rejected], then: skip }]', 'committed'],
  ])("overrides a person's rejection only by name (%s)", async (rule, outcome) => {
    const trial = new Trial(withB(`do: send, irreversible: Read, ${rule}`));
    expect({
      outcome: (await trial.run({}, [{ at: 'b', answer: 'reject' }])).outcome,
      wasSent: trial.calls.includes('send b'),
    }).toEqual({ outcome, wasSent: false });
  });
});

describe('a fallback', () => {
  it('is undone in its place when the run rolls back later', async () => {
    const trial = new Trial(
      withB(
        'do: make, undo: unmake, rejects: [Full], onError: [{ errors: [Full], then: { fallback: { id: spare, do: make, undo: unmake } } }]',
      ),
    );
    trial.faults = { 'make b': ['Full'], 'look z': ['Down'] };
    expect({ outcome: (await trial.run()).outcome, lastCalls: trial.calls.slice(-2), effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      lastCalls: ['unmake spare', 'unmake a'],
      effects: [],
    });
  });
});

describe('an escalation', () => {
  async function escalated(options) {
    const trial = new Trial(
      withB(`do: make, undo: unmake, retry: { attempts: 1 }, onError: [{ then: escalate }], ${options}`),
    );
    trial.faults = { 'make b': ['after:Down', 'ok'] };
    expect((await trial.run()).waiting).toMatchObject([{ path: 'b', choices: ['retry', 'skip', 'rollback'] }]);
    return trial;
  }

  it.each([
    ['retry', 'committed', ['a', 'b']],
    ['skip', 'committed', ['a']],
    ['rollback', 'rolled-back', []],
  ])('answered with %s is %s', async (choice, outcome, effects) => {
    const trial = await escalated('');
    expect({ outcome: (await answer(trial, choice)).outcome, effects: trial.effects }).toEqual({ outcome, effects });
  });

  it('retries with a new key a step that had to be undone first', async () => {
    const trial = await escalated('idempotent: false');
    await answer(trial, 'retry');
    expect({ callsOfB: trial.calls.slice(1, 4), effects: trial.effects }).toEqual({
      callsOfB: ['make b', 'unmake b', 'make b'],
      effects: ['a', 'b'],
    });
    expect(trial.log[3].key).not.toBe(trial.log[1].key);
  });
});

describe('a pivot', () => {
  const PIVOT = withB('do: send, irreversible: Gone, pivot: true, rejects: [Refused], approval: { waived: Checked }');

  it('that is proven not done reopens rollback', async () => {
    const trial = new Trial(PIVOT);
    trial.faults = { 'send b': ['Refused'] };
    expect({ outcome: (await trial.run()).outcome, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      effects: [],
    });
  });

  it('that is unknown is neither retried nor rolled back until a person has found out', async () => {
    const trial = new Trial(PIVOT);
    trial.faults = { 'send b': ['after:Down'] };
    expect((await trial.run()).waiting).toMatchObject([{ choices: ['skip'] }]);
    await expect(answer(trial, 'retry')).rejects.toThrow('first resolve');
    await expect(trial.act(cancel)).rejects.toThrow('only goes forward');
    const report = await trial.act((run) =>
      resolve(run, { path: 'b', as: 'done', output: { ref: 'found' } }, OPERATOR),
    );
    expect({ outcome: report.outcome, calls: trial.calls, lastInput: trial.log.at(-1).input }).toEqual({
      outcome: 'committed',
      calls: ['make a', 'send b', 'look z'],
      lastInput: { b: 'found' },
    });
  });

  it.each([
    ['retry', 'committed', ['a', 'b']],
    ['rollback', 'rolled-back', []],
  ])('that a person found not done may %s', async (choice, outcome, effects) => {
    const trial = new Trial(PIVOT);
    trial.faults = { 'send b': ['Down', 'ok'] };
    await trial.run();
    trial.quiet();
    await trial.act((run) => resolve(run, { path: 'b', as: 'not-done' }, OPERATOR));
    expect({ outcome: (await answer(trial, choice)).outcome, effects: trial.effects }).toEqual({ outcome, effects });
  });

  it('that was wrongly found not done, and so took effect twice, is listed and told of', async () => {
    const trial = new Trial(PIVOT);
    trial.faults = { 'send b': ['after:Down', 'ok'] };
    await trial.run();
    trial.quiet();
    await trial.act((run) => resolve(run, { path: 'b', as: 'not-done' }, OPERATOR));
    await answer(trial, 'retry');
    const report = await trial.act(async (run) =>
      reportAttempt(run, (await run.ledger.readStep('b')).attempts[0].begin, { outcome: 'done', output: null }),
    );
    expect({ outcome: report.outcome, leftovers: pathsOf(report), lastNotice: trial.notices.at(-1) }).toEqual({
      outcome: 'committed',
      leftovers: ['b'],
      lastNotice: 'leftover',
    });
  });

  it('turns a later failure into an escalation without the choice of rollback, whatever the deadline', async () => {
    const trial = new Trial(`deadline: 1m${PIVOT}`);
    trial.faults = { 'look z': ['Down', 'Down', 'Down', 'ok'] };
    expect((await trial.run()).waiting).toMatchObject([{ path: 'z', choices: ['retry', 'skip'] }]);
    trial.clock.skipTo(trial.clock.now() + 3_600_000);
    expect((await answer(trial, 'retry', 'z')).outcome).toBe('committed');
  });
});
