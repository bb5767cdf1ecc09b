import { describe, expect, it } from 'vitest';
import { converseByScript } from '../../lib/model/scripted';
import { cancel, resume, undo } from '../../lib/runtime/operate/operations';
import { standingOf } from '../../lib/runtime/protocol/standing';
import { HookedStore } from '../support/hooked-store';
import { compiled, Trial } from '../support/trial';
import {
  answer,
  CLEAN,
  callsOf,
  DECLINED,
  ending,
  failing,
  LAST,
  landsAfter,
  onceAllLanded,
  transitionsOf,
} from './support';

const PAY = 'id: pay, do: make, find: seek, undo: refund, idempotent: false';
const WIRE = 'id: wire, do: send, find: seek, irreversible: Sent';
const APPROVE = [{ at: 'wire', answer: 'approve' }];
const committed = (...live) => ({ outcome: 'committed', listed: [], live });
const nothing = () => null;

async function confirmed(trial) {
  const run = await trial.find();
  const { steps } = standingOf(run.manifest, await run.ledger.read());
  return steps.filter(({ isConfirmed }) => isConfirmed).map(({ path }) => path);
}

/** Stops the execution while the call is out, after its effect has landed or not. */
const stopped = (trial, lands) => (land) => {
  if (lands) land();
  trial.deployment.executions[0].stop();
  throw failing('Lost');
};

describe('an unknown step that is found', () => {
  it('is done at once, and the run goes on with its output', async () => {
    const trial = new Trial(
      `steps: [{ ${PAY} }, { id: b, do: make, undo: unmake, with: { paid: "{% $steps.pay.ref %}" } }]`,
    );
    trial.faults = { 'make pay': ['after:Lost'] };
    expect(ending(trial, await trial.run())).toEqual(committed('b', 'pay'));
    const [pay, seek, b] = trial.log;
    expect({ calls: trial.calls, key: seek.key, input: seek.input, paid: b.input.paid }).toEqual({
      calls: ['make pay', 'seek pay', 'make b'],
      key: pay.key,
      input: pay.input,
      paid: 'found-pay',
    });
    expect(b.atMs - pay.atMs).toBeLessThan(1000);
  });

  it('is first simply retried, where its target honours keys', async () => {
    const trial = new Trial('steps: [{ id: a, do: make, find: seek, undo: unmake, retry: { attempts: 2 } }]');
    trial.faults = { 'make a': ['after:Lost'] };
    expect({ ...ending(trial, await trial.run()), calls: trial.calls }).toEqual({
      ...committed('a'),
      calls: ['make a', 'make a', 'seek a'],
    });
  });

  it('must still pass its check, and its undo gets the output that was lost', async () => {
    const trial = new Trial(
      `steps: [{ id: pay, do: make, idempotent: false, check: false, find: { do: seek, output: { id: "{% $output.ref %}" } }, undo: { do: refund, with: { id: "{% $output.id %}" } } }]`,
    );
    trial.faults = { 'make pay': ['after:Lost'], 'seek pay': ['ok', () => Promise.reject(failing('Down'))] };
    expect(ending(trial, await trial.run())).toEqual(CLEAN);
    expect(callsOf(trial, 'refund pay')).toMatchObject([{ input: { id: 'found-pay' }, undoing: { status: 'done' } }]);
  });

  it('only after an early miss is not sent twice', async () => {
    const trial = new Trial(`steps: [{ ${WIRE} }]`);
    trial.faults = { 'send wire': [landsAfter(trial, 29_000)] };
    expect(await onceAllLanded(trial, await trial.run({}, APPROVE))).toEqual(committed('wire'));
    expect(trial.calls).toEqual(['send wire', 'seek wire', 'seek wire']);
  });
});

describe('an unknown step that is missed once it is quiet', () => {
  it('is tried again under its retry and its approval, with nobody woken', async () => {
    const trial = new Trial(`steps: [{ ${WIRE}, onError: [{ then: escalate }] }]`);
    trial.faults = { 'send wire': ['Lost', 'ok'] };
    expect(ending(trial, await trial.run({}, APPROVE))).toEqual(committed('wire'));
    const [first, second] = callsOf(trial, 'send wire');
    expect({ isSameKey: first.key === second.key, notices: trial.notices }).toEqual({
      isSameKey: true,
      notices: ['gate'],
    });
    expect(second.atMs - first.atMs).toBeGreaterThanOrEqual(30_000);
  });

  it('needs no undo when its attempts are used up, and keeps its own error', async () => {
    const trial = new Trial(`steps: [{ ${PAY} }]`);
    trial.faults = { 'make pay': ['Down'] };
    const report = await trial.run();
    expect(report).toMatchObject({
      outcome: 'rolled-back',
      failure: { error: 'Down' },
      steps: [{ status: 'not-done', attempts: 3 }],
    });
    expect(callsOf(trial, 'refund pay')).toEqual([]);
  });

  it('goes by a tolerated error too', async () => {
    const trial = new Trial(
      'steps: [{ id: a, do: make, undo: unmake, retry: { attempts: 1 }, find: { do: seek, tolerates: [NotFound] } }]',
    );
    trial.faults = { 'make a': ['Lost'], 'seek a': ['NotFound'] };
    expect((await trial.run()).steps[0].status).toBe('not-done');
  });
});

describe('a find that proves nothing', () => {
  it.each([
    ['fails', 'find: seek', ['Down']],
    ['answers false', 'find: seek', [() => false]],
    ['answers an empty list', 'find: seek', [() => []]],
    ['cannot build its input', 'find: { do: seek, with: "{% $number($run) %}" }', ['ok']],
    ['cannot map its answer', 'find: { do: seek, output: "{% $number($run) %}" }', [() => ({ data: [] })]],
  ])('because it %s leaves the step unknown, to be undone but not confirmed', async (_, find, script) => {
    const trial = new Trial(`steps: [{ id: pay, do: make, undo: refund, idempotent: false, ${find} }]`);
    trial.faults = { 'make pay': ['after:Lost'], 'seek pay': script };
    const report = await trial.run();
    expect({ ...ending(trial, report), error: report.failure.error, confirmed: await confirmed(trial) }).toEqual({
      ...CLEAN,
      error: 'Lost',
      confirmed: [],
    });
    expect(callsOf(trial, 'refund pay')).toMatchObject([{ undoing: { status: 'unknown' } }]);
  });

  it.each([
    ['points it elsewhere', 'actions: { seek: { http: { url: "http://127.0.0.1:1/" } } }\nsteps: [{ PAY }]'],
    ['removes it', 'steps: [{ id: pay, do: make, undo: refund }]'],
  ])('because a deploy %s is not asked', async (_, after) => {
    const trial = new Trial(`steps: [{ ${PAY} }]`);
    const redeploy = (land) => {
      land();
      trial.deployment.redeploy(compiled(after.replace('PAY', PAY)));
      throw failing('Lost');
    };
    trial.faults = { 'make pay': [redeploy], 'seek pay': [nothing] };
    const report = await trial.run();
    expect({ ...ending(trial, report), error: report.failure.error, calls: trial.calls }).toEqual({
      ...CLEAN,
      error: 'Lost',
      calls: ['make pay', 'refund pay'],
    });
  });
});

describe('a run that is stopped in the middle of a step', () => {
  it.each([
    ['an irreversible step that did not happen wakes nobody', `{ ${WIRE} }`, false, CLEAN],
    ['a pivot that did not happen does not hold the run', `{ ${WIRE}, pivot: true }`, false, CLEAN],
    [
      'a pivot that did happen holds it',
      `{ ${WIRE}, pivot: true }`,
      true,
      { outcome: 'needs-attention', listed: ['wire', 'a'], live: ['a', 'wire'] },
    ],
  ])('is recovered by what is found: %s', async (_, step, lands, expected) => {
    const trial = new Trial(`steps: [{ id: a, do: make, undo: unmake }, ${step}]`);
    trial.faults = { 'send wire': [stopped(trial, lands)] };
    expect(ending(trial, await trial.run({}, APPROVE))).toEqual(expected);
  });
});

describe('a branch that was in flight when its block failed', () => {
  it('is looked for before it is cleared, and its undo gets the output', async () => {
    const trial = new Trial(`
      steps:
        - id: both
          critical: false
          parallel:
            - { id: pay, do: make, find: seek, undo: refund, retry: { interval: 1m } }
            - steps: [{ id: w, wait: 5s }, ${LAST}]
              id: other`);
    trial.faults = { 'make pay': ['after:Lost'], ...DECLINED };
    expect({ ...ending(trial, await trial.run()), confirmed: await confirmed(trial) }).toEqual({
      ...committed(),
      confirmed: ['pay'],
    });
    expect(callsOf(trial, 'refund pay')).toMatchObject([{ undoing: { output: { ref: 'found-pay' } } }]);
  });
});

describe('after an undo', () => {
  const TWO = (more = '') => `${more}
steps: [{ id: a, do: make, find: seek, undo: unmake }, { id: b, do: make, find: seek, undo: unmake }, ${LAST}]`;

  it.each([
    ['in its own execution', '', (trial) => trial.run()],
    ['in the recovery machine', '', (trial) => trial.run({}, []).then(() => trial.act(undo))],
    ['side by side', 'rollback: { order: parallel }', (trial) => trial.run()],
  ])('a miss confirms it %s', async (where, more, play) => {
    const trial = new Trial(TWO(more));
    trial.faults = where.includes('recovery') ? {} : DECLINED;
    expect({ ...ending(trial, await play(trial)), confirmed: await confirmed(trial) }).toEqual({
      ...CLEAN,
      confirmed: ['b', 'a'],
    });
    expect(trial.calls.filter((call) => call.endsWith(' b'))).toEqual(['make b', 'unmake b', 'seek b']);
  });

  it('a stale hit is asked again, and the undo is not repeated', async () => {
    const trial = new Trial(TWO());
    trial.faults = { 'seek b': [() => ({ ref: 'stale' }), 'ok'], ...DECLINED };
    expect(ending(trial, await trial.run())).toEqual(CLEAN);
    expect(trial.calls.slice(3)).toEqual(['unmake b', 'seek b', 'seek b', 'unmake a', 'seek a']);
  });

  it.each([
    ['halts the rollback', '', ['b', 'a']],
    ['is passed where the saga says so', 'rollback: { onUndoFailure: continue }', ['b']],
  ])('a hit that lasts is a leftover, which %s, and a resume undoes it under a new key', async (_, more, listed) => {
    const trial = new Trial(TWO(more));
    trial.faults = { 'unmake b': [nothing, 'ok'], ...DECLINED };
    const report = await trial.run();
    expect(ending(trial, report)).toEqual({ outcome: 'needs-attention', listed, live: listed.toSorted() });
    expect(report.leftovers[0].reason).toBe('seek still finds it, although its undo succeeded.');
    expect(ending(trial, await trial.act(resume))).toEqual(CLEAN);
    expect(new Set(callsOf(trial, 'unmake b').map(({ key }) => key)).size).toBe(2);
  });

  it('a hit that outlasted its retries, and is gone by the resume, needs no second undo', async () => {
    const trial = new Trial(TWO());
    const stale = () => ({ ref: 'stale' });
    trial.faults = { 'seek b': [stale, stale, stale, 'ok'], ...DECLINED };
    await trial.run();
    expect(ending(trial, await trial.act(resume))).toEqual(CLEAN);
    expect(callsOf(trial, 'unmake b')).toHaveLength(1);
  });

  it('a miss waits out the lag that settle declares', async () => {
    const trial = new Trial(`steps: [{ id: a, do: make, find: seek, undo: unmake, settle: 5m }, ${LAST}]`);
    const lagging = (land) => (trial.clock.now() - trial.log[0].atMs < 299_000 ? null : land());
    trial.faults = { 'unmake a': [nothing], 'seek a': [lagging], ...DECLINED };
    expect(ending(trial, await trial.run())).toEqual({ outcome: 'needs-attention', listed: ['a'], live: ['a'] });
  });

  it('a clearing that removed nothing does not let the run go on', async () => {
    const trial = new Trial('steps: [{ id: a, do: make, find: seek, undo: unmake, check: false, critical: false }]');
    trial.faults = { 'unmake a': [nothing] };
    expect(ending(trial, await trial.run())).toEqual({ outcome: 'needs-attention', listed: ['a'], live: ['a'] });
  });

  it.each(['', 'rollback: { order: parallel }'])(
    'a step that was to be covered, and is still there, gets its own undo on resume (%s)',
    async (more) => {
      const trial = new Trial(`${more}
steps: [{ id: hold, do: make, find: seek, undo: unmake }, { id: pay, do: make, undo: refund, supersedes: hold }, ${LAST}]`);
      trial.faults = DECLINED;
      expect(ending(trial, await trial.run())).toEqual({
        outcome: 'needs-attention',
        listed: ['hold'],
        live: ['hold'],
      });
      expect(ending(trial, await trial.act(resume))).toEqual(CLEAN);
    },
  );

  it('a miss does not make a partly undone step one that never happened', async () => {
    const trial = new Trial(`steps: [{ ${PAY}, residue: A fee stays }]`);
    trial.faults = { 'make pay': ['after:Lost'], 'seek pay': ['Down'], 'refund pay': ['after:Lost'] };
    await trial.run();
    trial.faults = {};
    expect(ending(trial, await trial.act(resume))).toEqual({ outcome: 'mitigated', listed: ['pay'], live: [] });
  });
});

describe('find', () => {
  it('is asked for each item of a loop by its own key', async () => {
    const trial = new Trial(`steps: [{ id: each, forEach: [1, 2, 3], concurrency: 3, steps: [{ ${PAY} }] }, ${LAST}]`);
    trial.faults = { 'make each[0].pay': ['after:Lost'], 'make each[2].pay': ['Lost', 'ok'], ...DECLINED };
    expect({ ...ending(trial, await trial.run()), confirmed: (await confirmed(trial)).length }).toEqual({
      ...CLEAN,
      confirmed: 3,
    });
    expect(trial.calls.filter((call) => call.startsWith('make'))).toHaveLength(4);
  });

  it("settles an agent's call before the model is told of it", async () => {
    const converse = converseByScript({ help: [{ tool: 'make', input: {} }, 'Done.'] });
    const trial = new Trial(
      `
      risk: low
      actions: { make: { input: { type: object } } }
      steps: [{ id: help, agent: { model: m, goal: Help, tools: [{ do: make, find: seek, undo: unmake, idempotent: false }] } }]`,
      { converse },
    );
    trial.faults = { 'make help[0].make': ['after:Lost'] };
    expect(ending(trial, await trial.run())).toEqual(committed('help[0].make'));
  });

  it('lets a retry at an escalation go on with what is found by then', async () => {
    const trial = new Trial(`steps: [{ ${PAY}, onError: [{ then: escalate }] }]`);
    trial.faults = { 'make pay': ['after:Lost'], 'seek pay': ['Down'] };
    await trial.run();
    trial.faults = {};
    expect(ending(trial, await answer(trial, 'pay', 'retry'))).toEqual(committed('pay'));
    expect(trial.calls.filter((call) => !call.startsWith('seek'))).toEqual(['make pay']);
  });

  it('is not asked of a step that a cancel found done', async () => {
    const trial = new Trial(`steps: [{ ${WIRE}, mitigate: apologise }, { id: s, signal: go }]`);
    await trial.run({}, APPROVE);
    await trial.act(cancel);
    expect(trial.calls).toEqual(['send wire', 'apologise wire']);
  });

  it('costs a run that commits with no fault no transition and no trip to the ledger', async () => {
    const costOf = async (step) => {
      const store = new HookedStore();
      const trial = new Trial(`steps: [{ ${step} }]`, { store });
      await trial.run();
      return { transitions: transitionsOf(trial), trips: store.trips, calls: trial.calls };
    };
    expect(await costOf(PAY)).toEqual(await costOf(PAY.replace('find: seek, ', '')));
  });
});
