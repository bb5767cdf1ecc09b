import { describe, expect, it } from 'vitest';
import { worklist } from '../../lib/ledger/lists/worklist';
import { cancel, finish, resume, undo } from '../../lib/runtime/operate/operations';
import { resolve } from '../../lib/runtime/operate/resolve';
import { startRecovery } from '../../lib/runtime/rounds/recovery';
import { HookedStore } from '../support/hooked-store';
import { GATED, pathsOf, THREE } from '../support/sagas';
import { compiled, OPERATOR, Trial } from '../support/trial';

const openWork = ({ deployment: { ports } }) => worklist(ports).list();

describe('a stopped execution', () => {
  const STATES = ['Do a', 'Do b', 'Do c', 'Plan rollback', 'Start where', 'Undo b', 'Undo a', 'Close'];

  function stoppedAt(state) {
    let isStopped = false;
    const onEnter = (execution, entered) => {
      if (entered !== state || isStopped) return;
      isStopped = true;
      execution.stop();
    };
    const trial = new Trial(THREE, { onEnter });
    trial.faults = { 'make c': ['Declined'] };
    return trial;
  }

  it.each(STATES)('is rolled back from the ledger when stopped at %s, and a redrive goes nowhere', async (state) => {
    const trial = stoppedAt(state);
    expect({ outcome: (await trial.run()).outcome, effects: trial.effects, openWork: await openWork(trial) }).toEqual({
      outcome: 'rolled-back',
      effects: [],
      openWork: [],
    });
    const { calls } = trial;
    const [execution] = trial.deployment.executions;
    expect(execution.data.status).toBe('ABORTED');
    execution.redrive();
    expect({
      outcome: (await trial.settle()).outcome,
      calls: trial.calls,
      executionError: execution.data.error,
    }).toEqual({ outcome: 'rolled-back', calls, executionError: 'Saga.RolledBack' });
  });

  it('has its step in flight covered', async () => {
    const trial = new Trial(THREE);
    trial.faults = {
      'make b': [
        async (land) => {
          trial.deployment.executions[0].stop();
          await startRecovery(await trial.find(), 1);
          return trial.clock.sleep(20_000).then(land);
        },
      ],
    };
    const { outcome, failure } = await trial.run();
    expect({ outcome, error: failure.error, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      error: 'Saga.ExecutionEnded',
      effects: [],
    });
  });

  it('that is a duplicate does not harm the original', async () => {
    const trial = new Trial(GATED);
    await trial.run();
    trial.start().stop();
    trial.start();
    expect((await trial.settle()).outcome).toBe('waiting');
    expect((await trial.settle([{ at: 'ship', answer: 'approve' }])).outcome).toBe('committed');
  });

  it('past its pivot needs attention, and nothing is undone', async () => {
    const yaml = `steps: [{ id: a, do: make, undo: unmake }, { id: p, do: make, pivot: true }, { id: z, do: make }]`;
    const trial = new Trial(yaml, { onEnter: (execution, state) => state === 'Do z' && execution.stop() });
    const report = await trial.run();
    expect({ outcome: report.outcome, leftovers: pathsOf(report), effects: trial.effects }).toEqual({
      outcome: 'needs-attention',
      leftovers: ['a', 'p'],
      effects: ['a', 'p'],
    });
    await expect(trial.act(resume)).rejects.toThrow('past its pivot');
    expect({
      outcome: (await trial.act(finish)).outcome,
      effects: trial.effects,
      openWork: await openWork(trial),
    }).toEqual({ outcome: 'committed', effects: ['a', 'p'], openWork: [] });
    await expect(trial.act(finish)).rejects.toThrow('has not halted');
  });
});

describe('a crash after each ledger write of a rollback', () => {
  it('is finished by recovery, and a second recovery changes nothing', async () => {
    let crashes = 0;
    for (let crashAt = 1; crashAt === crashes + 1; crashAt++) {
      const store = new HookedStore();
      const trial = new Trial(THREE, { store });
      trial.faults = { 'make c': ['Declined'] };
      let writes = 0;
      store.onWrite = async (key, write) => {
        const written = await write();
        if ((writes > 0 || key.endsWith('/verdict')) && ++writes === crashAt) {
          crashes++;
          trial.deployment.executions[0].stop();
          throw new Error('killed');
        }
        return written;
      };
      expect({ outcome: (await trial.run()).outcome, effects: trial.effects, openWork: await openWork(trial) }).toEqual(
        { outcome: 'rolled-back', effects: [], openWork: [] },
      );
      store.onWrite = (_key, write) => write();
      const run = await trial.find();
      const before = { calls: trial.calls, facts: (await run.ledger.read()).facts };
      await run.ports.machines.startRecovery('again', { run: 'r1', round: 1 });
      await trial.settle();
      expect({ calls: trial.calls, facts: (await run.ledger.read()).facts }).toEqual(before);
    }
    expect(crashes).toBeGreaterThanOrEqual(8);
  });
});

describe('the deadline', () => {
  it.each([
    ['make b', 'Saga.DeadlineExceeded'],
    ['unmake b', 'Declined'],
  ])('may pass during "%s", and the rollback completes', async (call, error) => {
    const trial = new Trial(`deadline: 10s${THREE}`);
    trial.faults = { 'make c': ['Declined'], [call]: [(land) => trial.clock.sleep(20_000).then(land)] };
    const { outcome, failure } = await trial.run();
    expect({ outcome, error: failure.error, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      error,
      effects: [],
    });
  });

  it('cuts a wait short', async () => {
    const trial = new Trial('{ deadline: 1m, steps: [{ id: a, do: make, undo: unmake }, { id: w, wait: 3d }] }');
    expect({ error: (await trial.run()).failure.error, effects: trial.effects }).toEqual({
      error: 'Saga.DeadlineExceeded',
      effects: [],
    });
    expect(trial.clock.skippedMs).toBeLessThan(62_000);
  });

  it('closes a gate', async () => {
    const trial = new Trial(`deadline: 1h${GATED}`);
    await trial.run();
    trial.clock.skipTo(trial.clock.now() + 3_600_000);
    expect({ error: (await trial.settle()).failure.error, effects: trial.effects }).toEqual({
      error: 'Saga.DeadlineExceeded',
      effects: [],
    });
  });
});

describe('an operator', () => {
  it('may cancel twice, once during the rollback, and each undo takes effect once', async () => {
    const trial = new Trial(THREE);
    const cancelling = async (land) => {
      await cancel(await trial.find(), OPERATOR);
      return land();
    };
    trial.faults = { 'make b': [cancelling], 'unmake b': [cancelling] };
    const { outcome, failure } = await trial.run();
    expect({ outcome, message: failure.message, calls: trial.calls }).toEqual({
      outcome: 'rolled-back',
      message: 'Cancelled by ops@example.com: A test',
      calls: ['make a', 'make b', 'unmake b', 'unmake a'],
    });
  });

  it('may cancel a run that sleeps, without waiting for it to wake', async () => {
    const trial = new Trial(
      'steps: [{ id: a, do: make, undo: unmake }, { id: w, wait: 3d }, { id: b, do: make, undo: unmake }]',
    );
    const startMs = trial.clock.now();
    trial.clock.at(startMs + 60_000, () => trial.clock.track(trial.find().then((run) => cancel(run, OPERATOR))));
    expect({ outcome: (await trial.run()).outcome, calls: trial.calls }).toEqual({
      outcome: 'rolled-back',
      calls: ['make a', 'unmake a'],
    });
    expect(trial.log[1].atMs - startMs).toBeLessThan(61_000);
  });

  it('cannot cancel a committed run, and may undo it, once', async () => {
    const trial = new Trial(THREE);
    await trial.run();
    await expect(trial.act(cancel)).rejects.toThrow('has committed');
    const run = await trial.find();
    await Promise.all([undo(run, OPERATOR), undo(await trial.find(), OPERATOR)]);
    expect(await trial.act(undo)).toMatchObject({ outcome: 'rolled-back', round: 2 });
    expect(trial.calls.slice(3)).toEqual(['unmake c', 'unmake b', 'unmake a']);
  });

  it('may resume a halted rollback, whose undo keeps its key', async () => {
    const trial = new Trial(THREE);
    trial.faults = { 'make c': ['Declined'], 'unmake b': ['Down', 'Down', 'Down', 'ok'] };
    await trial.run();
    expect({
      outcome: (await trial.act(resume)).outcome,
      effects: trial.effects,
      openWork: await openWork(trial),
    }).toEqual({ outcome: 'rolled-back', effects: [], openWork: [] });
    expect(new Set(trial.log.filter(({ call }) => call === 'unmake b').map(({ key }) => key)).size).toBe(1);
  });

  it('sees a resolved step leave the leftovers at once', async () => {
    const trial = new Trial(THREE);
    trial.faults = { 'make c': ['Declined'], 'unmake b': ['Down'] };
    await trial.run();
    const report = await trial.act((run) => resolve(run, { path: 'b', as: 'undone' }, OPERATOR));
    expect({ outcome: report.outcome, leftovers: pathsOf(report) }).toEqual({
      outcome: 'needs-attention',
      leftovers: ['a'],
    });
  });

  it('may resolve a leftover by hand, and the last one closes the run', async () => {
    const trial = new Trial(THREE);
    trial.faults = { 'make c': ['Declined'], 'unmake a': ['Down'] };
    await trial.run();
    const resolving = (as) => trial.act((run) => resolve(run, { path: 'a', as }, OPERATOR));
    await expect(resolving('not-done')).rejects.toThrow('record of a succeeding');
    const calls = trial.calls;
    expect({ outcome: (await resolving('undone')).outcome, calls: trial.calls }).toEqual({
      outcome: 'rolled-back',
      calls,
    });
  });
});

describe('a deploy while a run waits at a gate', () => {
  async function rejectedAfter(change) {
    const trial = new Trial(GATED);
    await trial.run();
    trial.deployment.redeploy(compiled(change(GATED)));
    return { report: await trial.settle([{ at: 'ship', answer: 'reject' }]), effects: trial.effects };
  }

  it('may rename a step, whose undo still runs', async () => {
    expect(await rejectedAfter((yaml) => yaml.replace('id: a,', 'id: renamed,'))).toMatchObject({
      report: { outcome: 'rolled-back' },
      effects: [],
    });
  });

  it.each([
    ['removes the undo', (yaml) => yaml.replace('unmake', 'refund'), 'removed the action "unmake"'],
    [
      'points the undo elsewhere',
      (yaml) => `actions: { unmake: { handler: ./handlers.mjs#look } }${yaml}`,
      'another target',
    ],
  ])('that %s leaves the step to a person', async (_, change, reason) => {
    expect(await rejectedAfter(change)).toMatchObject({
      report: { outcome: 'needs-attention', leftovers: [{ path: 'a', reason: expect.stringContaining(reason) }] },
      effects: ['a'],
    });
  });
});

describe('the history limit', () => {
  it('is kept by the longest loop that one execution takes, with every retry used, whose rollback goes on in recovery', async () => {
    const trial = new Trial(
      'steps: [{ id: l, forEach: "{% $input.items %}", maxItems: 1897, steps: [{ id: a, do: make, undo: unmake }] }, { id: z, do: look, readOnly: true, check: false }]',
    );
    const { maxItems } = trial.saga.manifest.steps[0];
    const third = (land, { attempt }) => (attempt === 3 ? land() : Promise.reject(new Error('busy')));
    trial.faults = new Proxy({}, { get: (_, call) => (call === 'look z' ? undefined : [third]) });
    const { outcome, failure } = await trial.run({ items: Array(maxItems).fill(0) });
    expect({ maxItems, outcome, error: failure.error, effects: trial.effects }).toEqual({
      maxItems: 1897,
      outcome: 'rolled-back',
      error: 'Saga.CheckFailed',
      effects: [],
    });
    expect(trial.deployment.executions.map(({ data }) => data.error)).toEqual([
      'Saga.Recovering',
      undefined,
      undefined,
    ]);
  });

  it.each([3, 500])(
    'leaves a loop of %i items, with no maxItems, to the undo states of its own execution',
    async (length) => {
      const trial = new Trial(
        'steps: [{ id: l, forEach: "{% $input.items %}", steps: [{ id: a, do: make, undo: unmake }] }, { id: z, do: look, readOnly: true, check: false }]',
      );
      await trial.run({ items: Array(length).fill(0) });
      expect({
        executionErrors: trial.deployment.executions.map(({ data }) => data.error),
        effects: trial.effects,
      }).toEqual({ executionErrors: ['Saga.RolledBack'], effects: [] });
    },
  );

  it('caps polling', async () => {
    const trial = new Trial(
      'steps: [{ id: a, do: make, undo: unmake }, { id: p, do: look, readOnly: true, until: "{% false %}" }]',
    );
    expect({ error: (await trial.run()).failure.error, callCount: trial.log.length, effects: trial.effects }).toEqual({
      error: 'Saga.PollLimit',
      callCount: 1002,
      effects: [],
    });
  });

  it('refuses at compile time a loop that would pass it', () => {
    const yaml = 'steps: [{ id: l, forEach: [], maxItems: 12000, steps: [{ id: a, do: make, undo: unmake }] }]';
    expect(() => compiled(yaml)).toThrow(/too-large[\s\S]*"l" takes the most: lower its maxItems/);
  });
});
