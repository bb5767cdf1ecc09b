import { describe, expect, it } from 'vitest';
import { timelineOf } from '../../lib/view/timeline';
import { pathsOf, THREE } from '../support/sagas';
import { Trial } from '../support/trial';

const chain = (count) =>
  `steps:\n${Array.from({ length: count }, (_, n) => `  - { id: s${n}, do: make, undo: unmake, rejects: [No] }`).join('\n')}`;

describe('a rollback', () => {
  it('reads as this transcript', async () => {
    const trial = new Trial(THREE);
    trial.faults = { 'make c': ['after:SocketHangUp', 'Declined'], 'unmake b': ['Busy', 'ok'] };
    await trial.run();
    const run = await trial.find();
    expect(timelineOf(run.manifest, await run.ledger.read()).map(({ path = '-', text }) => `${path} ${text}`)).toEqual([
      '- opened',
      'a make succeeded',
      'b make succeeded',
      'c make failed with SocketHangUp, so it may have taken effect. scripted fault in make c',
      'c make (attempt 2) failed with Declined, so this attempt did nothing. scripted fault in make c',
      '- rolling back after Declined at c',
      '- the authored plan: undo c, then undo b, then undo a',
      'c unmake undid it',
      'b unmake failed with Busy, so not known to be undone. scripted fault in unmake b',
      'b unmake (attempt 2) undid it',
      'a unmake undid it',
      '- closed as rolled-back',
    ]);
  });

  it('undoes by its key a step that lost its reply and was then rejected', async () => {
    const trial = new Trial(THREE);
    trial.faults = { 'make c': ['after:SocketHangUp', 'Declined'] };
    expect({ outcome: (await trial.run()).outcome, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      effects: [],
    });
    expect(trial.log[4]).toMatchObject({
      call: 'unmake c',
      undoing: { key: trial.log[2].key, status: 'unknown', output: undefined },
    });
  });

  it.each([1, 5, 12])('takes N + 2 transitions to commit %i steps, and at most K + 4 more to undo K', async (count) => {
    const committed = new Trial(chain(count));
    await committed.run();
    expect(committed.deployment.executions[0].data.transitions).toBe(count + 2);
    for (const undone of [0, count - 1]) {
      const failed = new Trial(chain(count));
      failed.faults = { [`make s${undone}`]: ['No'] };
      await failed.run();
      const forward = 1 + undone + 1;
      expect(failed.deployment.executions[0].data.transitions - forward).toBe(undone + 4);
    }
  });

  it('halts at an undo that always fails, lists what is left and tells a person', async () => {
    const trial = new Trial(THREE);
    trial.faults = { 'make c': ['Declined'], 'unmake b': ['Down'] };
    const report = await trial.run();
    expect({
      outcome: report.outcome,
      leftovers: pathsOf(report),
      effects: trial.effects,
      notices: trial.notices,
    }).toEqual({
      outcome: 'needs-attention',
      leftovers: ['a', 'b'],
      effects: ['a', 'b'],
      notices: ['needs-attention'],
    });
    expect(trial.calls.slice(3)).toEqual(['unmake b', 'unmake b', 'unmake b']);
  });

  it("names the first error, and lists an undo's error apart", async () => {
    const trial = new Trial(`rollback: { onUndoFailure: continue }${THREE}`);
    trial.faults = { 'make c': ['Declined'], 'unmake b': ['Down'] };
    const { failure, leftovers } = await trial.run();
    expect({ failedStep: failure.step, error: failure.error, effects: trial.effects }).toEqual({
      failedStep: 'c',
      error: 'Declined',
      effects: ['b'],
    });
    expect(leftovers).toEqual([{ path: 'b', declared: false, reason: expect.stringContaining('Down') }]);
    const { error, cause } = trial.deployment.executions[0].data;
    expect({ error, cause: JSON.parse(cause) }).toMatchObject({
      error: 'Saga.NeedsAttention',
      cause: { outcome: 'needs-attention', step: 'c', error: 'Declined', leftovers: ['b'] },
    });
  });

  it('keeps its outcome when the notice cannot be sent, and sends it later', async () => {
    let isDown = true;
    const trial = new Trial(THREE, { notify: async () => isDown && Promise.reject(new Error('SNS is down')) });
    trial.faults = { 'make c': ['Declined'], 'unmake b': ['Down'] };
    expect({ outcome: (await trial.run()).outcome, notices: trial.notices }).toEqual({
      outcome: 'needs-attention',
      notices: [],
    });
    isDown = false;
    await trial.settle();
    await trial.settle();
    expect(trial.notices).toEqual(['needs-attention']);
  });

  it('counts a tolerated error as undone, matching by code too', async () => {
    const trial = new Trial(`steps: [{ id: a, do: make, undo: { do: unmake, tolerates: [ENOENT] }, check: false }]`);
    trial.faults = { 'unmake a': [() => Promise.reject(Object.assign(new TypeError('gone'), { code: 'ENOENT' }))] };
    expect({ outcome: (await trial.run()).outcome, calls: trial.calls }).toEqual({
      outcome: 'rolled-back',
      calls: ['make a', 'unmake a'],
    });
  });

  it("says why when an undo's own expression fails", async () => {
    const trial = new Trial(
      `steps: [{ id: a, do: make, undo: { do: unmake, with: "{% $number($output.ref) %}" }, check: false }]`,
    );
    const { outcome, leftovers } = await trial.run();
    expect({ outcome, leftoverReason: leftovers[0].reason }).toEqual({
      outcome: 'needs-attention',
      leftoverReason: expect.stringContaining('$number($output.ref)'),
    });
  });

  it.each([
    ['done', 'ok', true, ['refund capture']],
    ['unknown', 'after:Down', true, ['refund capture', 'unmake hold']],
    ['done, and failed its check', 'ok', false, ['refund capture', 'unmake hold']],
  ])('lets a step that supersedes cover the other only when it went through (%s)', async (_, fault, check, undos) => {
    const trial = new Trial(`
      steps:
        - { id: hold, do: make, undo: unmake }
        - { id: capture, do: make, undo: refund, supersedes: hold, check: ${check} }
        - { id: last, do: make, undo: unmake, rejects: [Declined] }`);
    trial.faults = { 'make capture': [fault], 'make last': ['Declined'] };
    expect((await trial.run()).outcome).toBe('rolled-back');
    expect(trial.calls.filter((call) => !call.startsWith('make'))).toEqual(undos);
  });

  it('is only mitigated where an undo leaves a residue', async () => {
    const trial = new Trial(`steps: [{ id: a, do: make, undo: unmake, residue: The fee stays, check: false }]`);
    expect(await trial.run()).toMatchObject({
      outcome: 'mitigated',
      leftovers: [{ path: 'a', reason: expect.stringContaining('The fee stays') }],
    });
  });

  it.each([
    [true, 'rolled-back'],
    ['true', 'needs-attention'],
    [false, 'needs-attention'],
  ])('with a verification that returns %j is %s', async (answer, outcome) => {
    const trial = new Trial(`rollback: { verify: [look] }${THREE}`);
    trial.faults = { 'make c': ['Declined'], 'look verify:1:0': [() => answer] };
    expect({ outcome: (await trial.run()).outcome, lastCall: trial.calls.at(-1) }).toEqual({
      outcome,
      lastCall: 'look verify:1:0',
    });
  });

  it('runs undos side by side where the saga allows it', async () => {
    const trial = new Trial(`rollback: { order: parallel }${THREE}`);
    const slowly = (land) => trial.clock.sleep(20_000).then(land);
    trial.faults = { 'make c': ['Declined'], 'unmake a': [slowly], 'unmake b': [slowly] };
    expect({ outcome: (await trial.run()).outcome, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      effects: [],
    });
    expect(trial.clock.skippedMs).toBeLessThan(21_000);
  });

  it('tells a person when it outlasts its rto', async () => {
    const trial = new Trial(`rto: 10s${THREE}`);
    trial.faults = { 'make c': ['Declined'], 'unmake a': [(land) => trial.clock.sleep(20_000).then(land)] };
    expect({ outcome: (await trial.run()).outcome, notices: trial.notices }).toEqual({
      outcome: 'rolled-back',
      notices: ['rto'],
    });
  });

  it.each([
    ['approve', 'mitigated', ['mail']],
    ['reject', 'needs-attention', ['a', 'mail']],
    ['expire', 'needs-attention', ['a', 'mail']],
  ])('that crosses an irreversible effect waits for a person, and on %s is %s', async (answer, outcome, left) => {
    const trial = new Trial(`
        steps:
          - { id: a, do: make, undo: unmake }
          - { id: mail, do: send, irreversible: It was read, approval: { waived: Routine } }
          - { id: c, do: look, readOnly: true, check: false }`);
    expect({ outcome: (await trial.run()).outcome, effects: trial.effects }).toEqual({
      outcome: 'waiting',
      effects: ['a', 'mail'],
    });
    const report = await trial.settle([{ at: 'plan', answer }]);
    expect({ outcome: report.outcome, leftovers: pathsOf(report), effects: trial.effects }).toEqual({
      outcome,
      leftovers: left,
      effects: left,
    });
  });
});
