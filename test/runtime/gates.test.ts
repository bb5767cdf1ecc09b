import { describe, expect, it } from 'vitest';
import { guard } from '../../lib/runtime/entry/guard';
import { decide } from '../../lib/runtime/operate/decisions';
import { GATED } from '../support/sagas';
import { OPERATOR, Trial } from '../support/trial';

const gated = (options) => GATED.replace('recalled }', `recalled, ${options} }`);
const approve = (trial, by = OPERATOR.by) =>
  trial.act((run) => decide(run, { path: 'ship', choice: 'approve' }, { ...OPERATOR, by }));

describe('a gate', () => {
  it('runs its step with the very input that was shown', async () => {
    const trial = new Trial(gated('with: { label: "{% $uuid() %}" }'));
    const { waiting } = await trial.run();
    await approve(trial);
    expect(trial.log[1].input).toEqual(waiting[0].show);
  });

  it('cannot be got round by calling the function directly', async () => {
    const trial = new Trial(GATED);
    await trial.run();
    const at = { run: (await trial.find()).ref, items: [], known: {} };
    await expect(guard(trial.deployment.ports, { op: 'do', step: 'ship', at, retries: 0 })).rejects.toThrow(
      'Saga.NotApproved',
    );
    expect(trial.calls).toEqual(['make a']);
  });

  it.each([
    [{ amount: 5 }, 'committed'],
    [{ amount: 500 }, 'waiting'],
    [{}, 'waiting'],
    [{ amount: 'five' }, 'waiting'],
  ])('is waived only by a "when" that is exactly false: %j is %s', async (input, outcome) => {
    const trial = new Trial(gated('approval: { when: "{% $input.amount > 100 %}" }'));
    expect((await trial.run(input)).outcome).toBe(outcome);
    const { facts } = await (await trial.find()).ledger.read();
    expect(facts.some((fact) => fact.choice === 'waived')).toBe(outcome === 'committed');
  });

  it('rolls back on expiry, and gives a late decision a clear answer without recording it', async () => {
    const trial = new Trial(GATED);
    await trial.run();
    trial.clock.skipTo(trial.clock.now() + 25 * 3_600_000);
    await expect(approve(trial)).rejects.toThrow(/expired at .* not recorded/);
    expect({ error: (await trial.settle()).failure.error, calls: trial.calls }).toEqual({
      error: 'Saga.ApprovalExpired',
      calls: ['make a', 'unmake a'],
    });
  });

  it('expires by its own Task if the sweeper never comes', async () => {
    const trial = new Trial(GATED);
    await trial.run();
    trial.clock.skipTo(trial.clock.now() + 25 * 3_600_000);
    await trial.clock.run();
    expect(trial.calls).toEqual(['make a', 'unmake a']);
  });

  it('takes the first decision, and refuses a second', async () => {
    const trial = new Trial(GATED);
    await trial.run();
    await approve(trial);
    await expect(approve(trial)).rejects.toThrow('already answered "approve" by ops@example.com');
    expect(trial.calls).toEqual(['make a', 'send ship']);
  });

  it('counts distinct people towards a quorum, and bars the requester', async () => {
    const trial = new Trial(
      gated('approval: { quorum: 2, exclude: requester }').replace('[ops@', '[b@example.com, c@example.com, ops@'),
    );
    trial.deployment.start({ $saga: { requestedBy: 'Asker@example.com' }, input: { id: 'r1' } });
    await trial.settle();
    await expect(approve(trial, 'asker@example.com')).rejects.toThrow('may not approve');
    await approve(trial, 'b@example.com');
    expect((await approve(trial, 'B@example.com')).outcome).toBe('waiting');
    expect((await approve(trial, 'c@example.com')).outcome).toBe('committed');
  });
});
