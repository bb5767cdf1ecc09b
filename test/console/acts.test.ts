import { describe, expect, it } from 'vitest';
import { scriptedConverse } from '../../lib/model/scripted';
import { consoleOver } from './over-trial';

const GATED = `
approvers: { ops: [a@example.com, b@example.com, c@example.com] }
steps:
  - { id: hold, do: make, undo: unmake }
  - { id: pay, do: make, undo: refund }
  - { id: ship, do: send, irreversible: Gone, approval: { by: ops } }
`;
const PLAIN = 'steps: [{ id: hold, do: make, undo: unmake }, { id: pay, do: make, undo: refund }]';
const ESCALATING = PLAIN.replace('undo: refund', 'undo: refund, onError: [{ then: escalate }]');

const atShip = (verb) => ({ verb, path: 'ship', gate: 'approval-0' });
const atPay = (verb) => ({ verb, path: 'pay', gate: 'escalation-0' });

describe('a preview', () => {
  it.each([
    ['reject', GATED, {}, atShip('reject'), ['pay', 'hold'], []],
    ['cancel', GATED, {}, { verb: 'cancel' }, ['pay', 'hold'], []],
    ['undo', PLAIN, {}, { verb: 'undo' }, ['pay', 'hold'], []],
    ['resume', PLAIN, { 'make pay': ['after:Lost'], 'unmake hold': ['Down'] }, { verb: 'resume' }, ['hold'], []],
    ['skip', ESCALATING, { 'make pay': ['after:Lost'] }, atPay('skip'), ['pay'], ['hold']],
    ['rollback', ESCALATING, { 'make pay': ['after:Lost'] }, atPay('rollback'), ['pay', 'hold'], []],
  ])('of %s changes nothing, and lists the undos that then run', async (_verb, yaml, faults, intent, undone, left) => {
    const { trial, preview, act, view } = await consoleOver(yaml, faults);
    trial.faults = {};
    const before = { view: await view(), calls: trial.log.length };
    const { plan } = await preview(intent);
    await trial.settle();
    expect({ view: await view(), calls: trial.log.length }).toEqual(before);

    expect(await act(intent)).toEqual({});
    expect(plan.map((line) => line.path)).toEqual(undone);
    expect(trial.log.slice(before.calls).map((call) => call.step)).toEqual(undone);
    expect(trial.effects).toEqual(left);
  });

  it.each([
    ['the same idempotency key', ESCALATING, true],
    ['a new key', ESCALATING.replace('onError', 'idempotent: false, onError'), false],
  ])('of a retry promises %s only where that is so', async (words, yaml, isSame) => {
    const { trial, preview, act } = await consoleOver(yaml, { 'make pay': ['after:Lost'] });
    trial.faults = {};
    expect((await preview(atPay('retry'))).summary).toContain(words);
    await act(atPay('retry'));
    const keys = new Set(trial.log.filter(({ call }) => call === 'make pay').map(({ key }) => key));
    expect(keys.size === 1).toBe(isSame);
    expect(trial.effects).toEqual(['hold', 'pay']);
  });

  it('gives the refusal that the act would meet', async () => {
    const { preview, act, trial } = await consoleOver(
      GATED.replace('by: ops', `by: ops, exclude: "{% 'a@example.com' %}"`),
    );
    const refusal = await preview(atShip('approve'));
    expect(refusal).toMatchObject({ isRefused: true, summary: expect.stringContaining('may not approve') });
    expect((await act(atShip('approve'))).message).toBe(refusal.summary);
    expect(trial.effects).toEqual(['hold', 'pay']);
  });

  it('says what will stay when an undo crosses an irreversible step', async () => {
    const { act, preview } = await consoleOver(GATED);
    await act(atShip('approve'));
    const { plan, warnings } = await preview({ verb: 'undo' });
    expect(plan.filter((line) => line.stays).map((line) => line.path)).toEqual(['ship']);
    expect(warnings.join()).toContain('will wait for an approval');
  });
});

describe('an act', () => {
  it('is refused when the run has changed since its preview', async () => {
    const { ask, act, preview, trial } = await consoleOver(PLAIN, {
      'make pay': ['after:Lost'],
      'refund pay': ['Down'],
    });
    const intent = { verb: 'resolve', path: 'pay', as: 'undone' };
    const { basis } = await preview(intent);
    await act({ verb: 'resume' });
    expect((await ask('/act', { intent, basis })).message).toContain('changed since the preview');
    expect((await trial.settle()).leftovers.map(({ path }) => path)).toContain('pay');
  });

  it('finishes by hand a run that halted past its pivot, given a reason', async () => {
    const { trial, act, view, preview } = await consoleOver(
      'steps: [{ id: wire, do: make, undo: unmake, pivot: true }, { id: book, do: make }]',
      { 'make book': ['Down'] },
    );
    await trial.settle([{ at: 'book', answer: 'expire' }]);
    expect((await view()).verbs).toEqual(['finish']);
    expect((await preview({ verb: 'finish' })).summary).toContain('closes as committed');
    expect((await act({ verb: 'finish' })).message).toContain('give a reason');
    await act({ verb: 'finish' }, { reason: 'Booked by hand' });
    expect((await view()).report.outcome).toBe('committed');
    expect(trial.effects).toEqual(['wire']);
  });

  it('counts towards a quorum under the name that a local operator gives', async () => {
    const { act, preview, trial } = await consoleOver(GATED.replace('by: ops', 'by: ops, quorum: 2'));
    expect((await preview(atShip('approve'))).summary).toContain('1 of 2');
    await act(atShip('approve'));
    await act(atShip('approve'), { by: 'b@example.com' });
    expect(trial.effects).toEqual(['hold', 'pay', 'ship']);
  });

  it("on a stack is the caller's, whatever name the page sends", async () => {
    const { act, view, trial } = await consoleOver(
      GATED.replace('by: ops', 'by: ops, quorum: 2'),
      {},
      { stack: 'Shop' },
    );
    for (const by of ['b@example.com', 'c@example.com']) await act(atShip('approve'), { by });
    expect((await view()).gates[0].approvedBy).toEqual(['a@example.com']);
    expect(trial.effects).toEqual(['hold', 'pay']);
  });
});

describe("a run's page", () => {
  it("shows why a model's replies were refused, and that the authored plan ran instead", async () => {
    const converse = scriptedConverse(['No plan', { rollback_plan: {} }]);
    const planned = `risk: low\nplanner: { model: scripted }\n${PLAIN}`;
    const { view } = await consoleOver(planned, { 'make pay': ['Lost'] }, {}, { converse });
    expect(await view()).toMatchObject({
      plans: [{ round: 1, source: 'authored', modelProblem: expect.any(String) }],
      modelCalls: [
        { topic: 'rollback-plan/1', reply: 'No plan', problems: [expect.stringContaining('JSON')] },
        { topic: 'rollback-plan/1', problems: expect.arrayContaining([expect.stringContaining('workflow_id')]) },
      ],
    });
  });

  it.each([
    ['a waiting run', GATED, {}, ['cancel'], []],
    ['a committed run', PLAIN, {}, ['undo'], []],
    ['a run past its pivot', PLAIN.replace('undo: refund', 'undo: refund, pivot: true'), {}, [], []],
    ['a rolled-back run', PLAIN, { 'make pay': ['Lost'] }, [], []],
    ['a halted rollback', PLAIN, { 'make pay': ['Lost'], 'unmake hold': ['Down'] }, ['resume'], ['hold']],
  ])('offers for %s only what can be done', async (_what, yaml, faults, verbs, resolvable) => {
    expect(await (await consoleOver(yaml, faults)).view()).toMatchObject({ verbs, resolvable });
  });
});
