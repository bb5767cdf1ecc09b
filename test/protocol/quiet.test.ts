import { describe, expect, it } from 'vitest';
import { cancel } from '../../lib/runtime/operate/operations';
import { compiled, Trial } from '../support/trial';
import {
  answer,
  CLEAN,
  callsOf,
  DECLINED,
  failing,
  LAST,
  landsAfter,
  lost,
  onceAllLanded,
  resolved,
  transitionsOf,
} from './support';

const ONCE = 'id: a, do: make, undo: unmake, timeout: 5m, retry: { attempts: 1 }';

describe('a request that lands after its early error', () => {
  it('is undone, once, when its timeout has run out', async () => {
    const trial = new Trial(`steps: [{ ${ONCE} }]`);
    trial.faults = { 'make a': [landsAfter(trial, 299_000)] };
    expect(await onceAllLanded(trial, await trial.run())).toEqual(CLEAN);
    expect(trial.calls).toEqual(['make a', 'unmake a']);
  });

  it('is undone by the recovery machine too', async () => {
    const trial = new Trial(`steps: [{ ${ONCE}, onError: [{ then: escalate }] }]`);
    trial.faults = { 'make a': [landsAfter(trial, 299_000)] };
    await trial.run();
    trial.deployment.executions[0].stop();
    expect(await onceAllLanded(trial, await trial.settle())).toEqual(CLEAN);
  });

  it('is waited for although a later attempt succeeded', async () => {
    const trial = new Trial(`steps: [{ id: a, do: make, undo: unmake }, ${LAST}]`);
    trial.faults = { 'make a': [landsAfter(trial, 29_000), 'ok'], ...DECLINED };
    expect(await onceAllLanded(trial, await trial.run())).toEqual(CLEAN);
  });

  it.each([
    ['skip', []],
    ['{ fallback: { id: b, do: make, undo: unmake } }', ['b']],
  ])('is cleared before the run goes on by %s', async (then, live) => {
    const trial = new Trial(`steps: [{ ${ONCE}, onError: [{ then: ${then} }] }]`);
    trial.faults = { 'make a': [landsAfter(trial, 299_000)] };
    expect(await onceAllLanded(trial, await trial.run())).toEqual({ outcome: 'committed', listed: [], live });
  });

  it('is waited for by an execution whose definition has no state to wait in', async () => {
    const trial = new Trial(`steps: [{ ${ONCE} }]`);
    const asReleased = JSON.parse(JSON.stringify(trial.saga.definition).replaceAll(',"canWait":true', ''));
    trial.deployment.redeploy({ ...compiled(`steps: [{ ${ONCE} }]`), definition: asReleased });
    trial.faults = { 'make a': [landsAfter(trial, 299_000)] };
    expect(await onceAllLanded(trial, await trial.run())).toEqual(CLEAN);
    expect(trial.deployment.executions[0].data.entered['Wait for quiet']).toBeUndefined();
  });

  it('cannot be declared not done until it can no longer arrive', async () => {
    const trial = new Trial(`steps: [{ ${ONCE}, idempotent: false, onError: [{ then: escalate }] }]`);
    trial.faults = { 'make a': ['Lost', 'ok'] };
    await trial.run();
    await expect(resolved(trial, { path: 'a', as: 'not-done' })).rejects.toThrow(
      'can still arrive until 2026-01-01T00:05',
    );
    trial.clock.skipTo(trial.clock.now() + 300_000);
    await resolved(trial, { path: 'a', as: 'not-done' });
    expect((await answer(trial, 'a', 'retry')).outcome).toBe('committed');
  });
});

describe('waiting for quiet', () => {
  const SAGA =
    'steps: [{ id: a, do: make, undo: unmake }, { id: b, do: make, undo: unmake, retry: { attempts: 1 }, check: false }]';

  it('takes two transitions, and none where no step is unknown', async () => {
    const [known, unknown] = [new Trial(SAGA), new Trial(SAGA)];
    unknown.faults = { 'make b': ['after:Lost'] };
    await known.run();
    await unknown.run();
    // Open and two steps; the planner, its Choice and two undos; Close and the Fail state.
    expect({ known: transitionsOf(known), unknown: transitionsOf(unknown) }).toEqual({ known: 9, unknown: 11 });
  });

  it('is not spent on a step that was refused', async () => {
    const trial = new Trial(`steps: [{ id: a, do: make, undo: unmake }, { id: s, signal: go }]`);
    await trial.run();
    await trial.act(cancel);
    expect(trial.log.at(-1).atMs - trial.log[0].atMs).toBeLessThan(1000);
  });
});

describe('with settle', () => {
  it('an undo that lost its reply before the request landed does not count when it is replayed', async () => {
    const trial = new Trial(`
      steps:
        - id: a
          do: make
          timeout: 1s
          settle: 5s
          retry: { attempts: 1 }
          undo: { do: unmake, retry: { interval: 30s } }`);
    const served = new Set();
    // A target that honours keys answers a repeat without acting.
    const honouring = (land, { key }) => !served.has(key) && served.add(key) && land();
    const unanswered = (land, context) => lost(() => honouring(land, context));
    trial.faults = { 'make a': [landsAfter(trial, 5000)], 'unmake a': [unanswered, honouring] };
    expect(await onceAllLanded(trial, await trial.run())).toEqual(CLEAN);
  });
});

describe('a conflict', () => {
  const BOOK = 'id: a, do: make, undo: { do: unmake, tolerates: [Http.409] }, rejects: [Http.409, Declined]';

  it('after a lost reply is asked again, and no fallback runs beside the first request', async () => {
    const trial = new Trial(`
      steps:
        - { ${BOOK}, onError: [{ errors: [Http.409], then: { fallback: { id: b, do: make, undo: unmake } } }] }`);
    trial.faults = { 'make a': [landsAfter(trial, 20_000), 'Http.409', 'ok'] };
    expect(await onceAllLanded(trial, await trial.run())).toEqual({ outcome: 'committed', listed: [], live: ['a'] });
  });

  it.each([
    ['that comes first', ['Http.409'], ['make a']],
    [
      'is not what any other refusal after a lost reply is, which',
      ['Lost', 'Declined'],
      ['make a', 'make a', 'unmake a'],
    ],
  ])('%s is not asked again', async (_, script, calls) => {
    const trial = new Trial(`steps: [{ ${BOOK} }]`);
    trial.faults = { 'make a': script };
    await trial.run();
    expect(trial.calls).toEqual(calls);
  });

  it("that an undo tolerates is not believed within the step's settle", async () => {
    const trial = new Trial(`steps: [{ ${BOOK}, settle: 5m }, ${LAST}]`);
    const inUse = (land) =>
      trial.clock.now() - trial.log[0].atMs < 200_000 ? Promise.reject(failing('Http.409')) : land();
    trial.faults = { 'unmake a': ['Lost', inUse], ...DECLINED };
    expect(await onceAllLanded(trial, await trial.run())).toEqual(CLEAN);
  });

  it('that an undo tolerates proves nothing while its own lost request is at work', async () => {
    const trial = new Trial(`steps: [{ ${BOOK} }, ${LAST}]`);
    trial.faults = { 'unmake a': ['Lost', 'Http.409', 'ok'], ...DECLINED };
    expect(await onceAllLanded(trial, await trial.run())).toEqual(CLEAN);
    expect(callsOf(trial, 'unmake a')).toHaveLength(3);
  });
});
