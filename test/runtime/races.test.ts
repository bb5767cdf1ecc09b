import { describe, expect, it, vi } from 'vitest';
import { awaitRest } from '../../lib/client/start';
import { decide } from '../../lib/runtime/operate/decisions';
import { finish } from '../../lib/runtime/operate/operations';
import { resolve } from '../../lib/runtime/operate/resolve';
import { reportAttempt } from '../../lib/runtime/protocol/transitions/attempts';
import { HookedStore } from '../support/hooked-store';
import { GATED, pathsOf } from '../support/sagas';
import { OPERATOR, Trial } from '../support/trial';

const HOUR = 3_600_000;
const FAILING = '{ id: z, do: look, readOnly: true, check: false }';
const retry = (run, who) => decide(run, { path: 'a', choice: 'retry' }, who);

describe('a step whose undo is only partial', () => {
  const partial = (options) => `{ id: a, do: make, undo: unmake, residue: The fee stays, ${options} }`;

  it('is undone again when it lands after the run closed as mitigated', async () => {
    const trial = new Trial(`steps: [${partial('retry: { attempts: 1 }')}]`);
    trial.faults = { 'make a': [(land) => trial.clock.sleep(HOUR).then(land)] };
    const report = await trial.run();
    expect({
      outcome: report.outcome,
      round: report.round,
      leftovers: pathsOf(report),
      effects: trial.effects,
    }).toEqual({ outcome: 'mitigated', round: 2, leftovers: ['a'], effects: [] });
  });

  it('is reported as live when it lands after the run committed without it', async () => {
    const trial = new Trial(`steps: [${partial('retry: { attempts: 1 }, critical: false')}]`);
    trial.faults = { 'make a': [(land) => trial.clock.sleep(HOUR).then(land)] };
    const { outcome, leftovers } = await trial.run();
    expect({ outcome, leftovers, effects: trial.effects }).toEqual({
      outcome: 'committed',
      leftovers: [{ path: 'a', reason: 'It took effect after its undo had run.', declared: false }],
      effects: ['a'],
    });
    expect(trial.deployment.notices.at(-1).subject).toBe('trial: an effect landed late');
  });

  it.each([
    ['Declined', 'mitigated'],
    ['ok', 'committed'],
  ])('keeps the residue of a take that was undone for a retry which ends %s', async (second, outcome) => {
    const options = 'idempotent: false, rejects: [Declined], onError: [{ errors: [Lost], then: escalate }]';
    const trial = new Trial(`steps: [${partial(options)}]`);
    trial.faults = { 'make a': ['after:Lost', second] };
    await trial.run();
    const report = await trial.act(retry);
    expect({ outcome: report.outcome, leftovers: report.leftovers, calls: trial.calls }).toEqual({
      outcome,
      leftovers: [{ path: 'a', reason: 'Undone only in part: The fee stays', declared: true }],
      calls: ['make a', 'unmake a', 'make a'],
    });
  });
});

describe('a retry at an escalation', () => {
  it.each([
    ['a success', { outcome: 'done', output: null }, 'committed'],
    ['another failure', { outcome: 'unknown', error: 'Reset' }, 'waiting'],
  ])('does not repeat an irreversible step that reports %s just as the retry is decided', async (_, late, outcome) => {
    const store = new HookedStore();
    const step = '{ id: a, do: send, irreversible: Sent, approval: { waived: Small }, onError: [{ then: escalate }] }';
    const trial = new Trial(`steps: [${step}]`, { store });
    trial.faults = { 'send a': ['after:Lost', 'ok'] };
    await trial.run();
    trial.quiet();
    await trial.act((run, who) => resolve(run, { path: 'a', as: 'not-done' }, who));
    store.onWrite = async (key, write) => {
      if (key !== 'step/a/gate/escalation-0/decision') return write();
      const run = await trial.find();
      await reportAttempt(run, (await run.ledger.readStep('a')).attempts[0].begin, late);
      return write();
    };
    expect({ outcome: (await trial.act(retry)).outcome, calls: trial.calls }).toEqual({ outcome, calls: ['send a'] });
  });

  it('is undone by a rollback although a finding of "undone" was written while it ran', async () => {
    const store = new HookedStore();
    const step = '{ id: a, do: make, undo: unmake, retry: { attempts: 1 }, onError: [{ then: escalate }] }';
    const trial = new Trial(`steps: [${step}, { id: s, signal: go }, ${FAILING}]`, { store });
    trial.faults = { 'make a': ['Lost', 'ok'] };
    await trial.run();
    store.onWrite = async (key, write) => {
      if (key === 'step/a/resolution/00001') await trial.act(retry);
      return write();
    };
    trial.quiet();
    await resolve(await trial.find(), { path: 'a', as: 'undone' }, OPERATOR);
    const { outcome } = await trial.settle([{ at: 's', answer: 'expire' }]);
    expect({ outcome, effects: trial.effects }).toEqual({ outcome: 'rolled-back', effects: [] });
  });
});

describe('a sensitive field that is named like a part of a plan', () => {
  it('leaves an undo its authored input once the plan is read back', async () => {
    const trial = new Trial(`
      sensitive: [payload]
      rollback: { approval: always }
      steps: [{ id: a, do: make, undo: unmake }, ${FAILING}]`);
    await trial.run({ payload: 'secret text' }, [{ at: 'plan', answer: 'approve' }]);
    expect(trial.log.at(-1)).toMatchObject({ call: 'unmake a', input: { id: 'r1', payload: 'secret text' } });
  });
});

describe('a second late report of a step', () => {
  it('is undone although it came while the sweeper was dropping the first', async () => {
    const store = new HookedStore();
    const trial = new Trial('steps: [{ id: a, do: make, undo: unmake, retry: { attempts: 2 } }]', { store });
    const landings = [];
    const lose = (land) => {
      landings.push(land);
      throw new Error('The reply was lost');
    };
    const report = async (index) => {
      const run = await trial.find();
      const { attempts } = await run.ledger.readStep('a');
      await reportAttempt(run, attempts[index].begin, { outcome: 'done', output: landings[index]() });
    };
    trial.faults = { 'make a': [lose] };
    await trial.run();
    await report(0);
    store.onWrite = async (key, write) => {
      if (!key.startsWith('late/')) return write();
      store.onWrite = (_, next) => next();
      await trial.clock.run();
      await report(1);
      return write();
    };
    const { outcome, round } = await trial.settle();
    expect({ outcome, round, effects: trial.effects }).toEqual({ outcome: 'rolled-back', round: 3, effects: [] });
  });
});

describe('finishing a run by hand', () => {
  it('commits although the command died right after it opened the round', async () => {
    const store = new HookedStore();
    const trial = new Trial(`steps: [{ id: a, do: make, pivot: true }, ${FAILING}]`, { store });
    expect((await trial.run({}, [{ at: 'z', answer: 'expire' }])).outcome).toBe('needs-attention');
    store.onWrite = async (key, write) => {
      if (key !== 'round/00002/round') return write();
      await write();
      throw new Error('Killed');
    };
    await expect(finish(await trial.find(), OPERATOR)).rejects.toThrow('Killed');
    expect((await trial.settle()).outcome).toBe('committed');
  });
});

describe('the "when" of a step', () => {
  it('still guards a gated step that is retried after the condition failed', async () => {
    const trial = new Trial(`
      steps:
        - id: a
          do: send
          irreversible: Sent
          when: "{% $number($input.amount) > 0 %}"
          approval: { when: false }
          onError: [{ then: escalate }]`);
    await trial.run({ amount: 'none' });
    const { waiting } = await trial.act(retry);
    expect({ waitingGates: waiting.map(({ gate }) => gate), calls: trial.calls }).toEqual({
      waitingGates: ['escalation-1'],
      calls: [],
    });
  });

  it('is not asked again when a first call is delivered twice', async () => {
    const random = vi.spyOn(Math, 'random').mockReturnValue(0);
    const intercept = async ({ event }, invoke) => {
      if (event.op !== 'do') return invoke();
      await invoke();
      random.mockReturnValue(0.9);
      return invoke();
    };
    const trial = new Trial('steps: [{ id: a, do: make, undo: unmake, when: "{% $random() < 0.5 %}" }]', { intercept });
    const { steps } = await trial.run().finally(() => random.mockRestore());
    expect({ stepStatus: steps[0].status, effects: trial.effects }).toEqual({ stepStatus: 'done', effects: ['a'] });
  });
});

describe('a person who answers an escalation with rollback', () => {
  it('is not overruled by a block that may be skipped', async () => {
    const trial = new Trial(`
      steps:
        - { id: first, do: make, undo: unmake }
        - id: extras
          critical: false
          steps: [{ id: a, do: make, undo: unmake, onError: [{ then: escalate }] }]`);
    trial.faults = { 'make a': ['Lost'] };
    const { outcome, failure } = await trial.run({}, [{ at: 'a', answer: 'rollback' }]);
    expect({ outcome, failedStep: failure?.step, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      failedStep: 'a',
      effects: [],
    });
  });
});

describe('waiting for a deployed run', () => {
  it('does not stop at a gate that is decided right after it was seen, as a waived one is', async () => {
    const store = new HookedStore();
    const trial = new Trial(GATED, { store });
    await trial.run();
    const run = await trial.find();
    expect(await awaitRest(run, 0, true)).toBe(true);
    const query = store.query.bind(store);
    store.query = async (partition, options) => {
      const items = await query(partition, options);
      if (options?.prefix) return items;
      store.query = query;
      await run.ledger.write({ ...OPERATOR, type: 'decision', path: 'ship', gate: 'approval-0', choice: 'waived' });
      return items;
    };
    expect(await awaitRest(run, 0, true)).toBe(false);
  });
});
