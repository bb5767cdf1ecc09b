import { describe, expect, it } from 'vitest';
import { decide } from '../../lib/runtime/operate/decisions';
import { cancel } from '../../lib/runtime/operate/operations';
import { HookedStore } from '../support/hooked-store';
import { OPERATOR, Trial } from '../support/trial';
import { answer, CLEAN, ending, resolved } from './support';

const saga = (then, rest = '') => `
  deadline: 1h
  steps:
    - { id: a, do: make, undo: unmake }
    - { id: pay, do: make, pivot: true, rejects: [Declined], onError: [{ then: ${then} }] }
    ${rest}`;

async function declined(yaml, options) {
  const trial = new Trial(yaml, options);
  trial.faults = { 'make pay': ['Declined', 'ok'] };
  await trial.run();
  return trial;
}

describe('a pivot that provably did not happen', () => {
  it('lets the run be cancelled', async () => {
    const trial = await declined(saga('escalate'));
    const report = await trial.act(cancel);
    expect({ ...ending(trial, report), error: report.failure.error }).toEqual({ ...CLEAN, error: 'Saga.Cancelled' });
  });

  it.each([
    ['a signal', '- { id: s, signal: go, timeout: 3d }'],
    ['a step', '- { id: w, wait: 2h }\n    - { id: c, do: make }'],
    ['the commit', '- { id: w, wait: 2h }'],
  ])('leaves the deadline to stop %s', async (_, rest) => {
    const trial = await declined(saga('skip', rest));
    trial.clock.skipTo(trial.clock.now() + 3_600_000);
    const report = await trial.settle();
    expect({ ...ending(trial, report), error: report.failure.error }).toEqual({
      ...CLEAN,
      error: 'Saga.DeadlineExceeded',
    });
  });

  it('is not retried once a cancel has won, however close the race', async () => {
    const store = new HookedStore();
    const trial = await declined(saga('escalate'), { store });
    store.onWrite = async (key, write) => {
      store.onWrite = key.includes('/crossing/') ? (_, own) => own() : store.onWrite;
      if (key.includes('/crossing/')) await cancel(await trial.find(), OPERATOR);
      return write();
    };
    expect(ending(trial, await answer(trial, 'pay', 'retry'))).toEqual(CLEAN);
  });

  it('refuses a cancel that its retry has just beaten, and commits', async () => {
    const store = new HookedStore();
    const trial = await declined(saga('escalate'), { store });
    let refusal = new Error('The cancel was not refused');
    store.onWrite = async (key, write) => {
      if (key === 'step/pay/do/00002/begin')
        refusal = await cancel(await trial.find(), OPERATOR).catch((error) => error);
      return write();
    };
    expect(ending(trial, await answer(trial, 'pay', 'retry'))).toEqual({
      outcome: 'committed',
      listed: [],
      live: ['a', 'pay'],
    });
    expect(refusal.message).toContain('has reached its pivot');
  });

  it('still allows no way back once a later step without an undo has run', async () => {
    const trial = await declined(saga('skip', '- { id: c, do: make }\n    - { id: s, signal: go }'));
    await expect(trial.act(cancel)).rejects.toThrow('has reached its pivot');
  });
});

describe('a pivot that may have happened', () => {
  it('refuses a cancel until a person has found that it did not', async () => {
    const trial = new Trial(saga('escalate'));
    trial.faults = { 'make pay': ['Lost'] };
    await trial.run();
    await expect(trial.act(cancel)).rejects.toThrow('has reached its pivot');
    trial.quiet();
    await resolved(trial, { path: 'pay', as: 'not-done' });
    expect(ending(trial, await trial.act(cancel))).toEqual(CLEAN);
  });
});

describe("a pivot's fallback", () => {
  it.each([
    ['a step', '{ id: other, do: make }', 'other'],
    ['a step with an undo', '{ id: other, do: make, undo: unmake }', 'other'],
    ['a loop', '{ id: each, forEach: [1], steps: [{ id: other, do: make, undo: unmake }] }', 'each[0].other'],
  ])('is a pivot too, as %s', async (_, fallback, path) => {
    const trial = new Trial(saga(`{ fallback: ${fallback} }`, '- { id: c, do: look, readOnly: true }'));
    trial.faults = { 'make pay': ['Declined'], 'look c': ['Down'] };
    expect((await trial.run()).waiting).toMatchObject([{ path: 'c', choices: ['retry', 'skip'] }]);
    await expect(trial.act(cancel)).rejects.toThrow('has reached its pivot');
    await expect(decide(await trial.find(), { path: 'c', choice: 'rollback' }, OPERATOR)).rejects.toThrow(
      'past its pivot',
    );
    expect(trial.effects).toEqual(['a', path]);
  });
});
