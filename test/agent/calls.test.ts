import { describe, expect, it } from 'vitest';
import { decide } from '../../lib/runtime/operate/decisions';
import { cancel, undo } from '../../lib/runtime/operate/operations';
import { call, desk, MAKE } from './desk';

const answer = (t, path, choice) => t.act((run, who) => decide(run, { path, choice }, who));
const waitingAt = (report) => report.waiting.map(({ path }) => path);

describe("an agent's gated calls", () => {
  it('get three gates for three calls of one tool, answered out of order; nothing repeats, and the rejected call never runs', async () => {
    const t = desk({}, [[1, 2, 3].map((n) => call('send', { n })), 'Done']);
    const { waiting } = await t.run();
    expect(waiting.map(({ path, show }) => ({ path, n: show.n }))).toEqual([
      { path: 'help[0].send', n: 1 },
      { path: 'help[1].send', n: 2 },
      { path: 'help[2].send', n: 3 },
    ]);
    await answer(t, 'help[2].send', 'approve');
    expect({ waitingAt: waitingAt(await answer(t, 'help[1].send', 'reject')), calls: t.calls }).toEqual({
      waitingAt: ['help[0].send'],
      calls: [],
    });
    expect((await answer(t, 'help[0].send', 'approve')).outcome).toBe('committed');
    expect({ calls: t.calls, requestCount: t.requests.length }).toEqual({
      calls: ['send help[0].send', 'send help[2].send', 'look last'],
      requestCount: 2,
    });
    expect(t.results()[1]).toMatchObject({ error: 'Saga.Rejected', message: expect.stringContaining('A test') });
    expect(t.notices.filter((kind) => kind === 'gate')).toHaveLength(3);
  });

  it('cannot slip under a limit on their sum by coming in one turn', async () => {
    const tool = '{ do: make, undo: unmake, approval: { when: "{% $sum([$args.n, $calls.input.n]) > 10 %}" } }';
    const t = desk({ tools: [tool] }, [[call('make', { n: 6 }), call('make', { n: 6 })], 'Done']);
    expect({ waitingAt: waitingAt(await t.run()), effects: t.effects }).toEqual({
      waitingAt: ['help[1].make'],
      effects: ['help[0].make'],
    });
  });

  it('roll the run back if nobody answers', async () => {
    const t = desk({}, [[call('make'), call('send')], 'Done']);
    const { outcome, failure } = await t.run({}, [{ at: 'send', answer: 'expire' }]);
    expect({ outcome, error: failure.error, effects: t.effects, requestCount: t.requests.length }).toEqual({
      outcome: 'rolled-back',
      error: 'Saga.ApprovalExpired',
      effects: [],
      requestCount: 1,
    });
  });

  it('are all withdrawn by a cancel, and the model is not asked again', async () => {
    const t = desk({}, [[call('make'), call('send'), call('send')], 'Done']);
    await t.run();
    const report = await t.act(cancel);
    expect({
      outcome: report.outcome,
      waiting: report.waiting,
      effects: t.effects,
      requestCount: t.requests.length,
    }).toEqual({ outcome: 'rolled-back', waiting: [], effects: [], requestCount: 1 });
  });
});

describe("an agent's failed call", () => {
  it('is undone before the model hears of it, if it may have taken effect', async () => {
    const t = desk({}, [call('make'), 'Done']);
    t.faults = { 'make help[0].make': ['after:Timeout'] };
    const { outcome, leftovers } = await t.run();
    expect({ outcome, leftovers, effects: t.effects, lastButOneCall: t.calls.at(-2) }).toEqual({
      outcome: 'committed',
      leftovers: [],
      effects: [],
      lastButOneCall: 'unmake help[0].make',
    });
    expect(t.results()).toMatchObject([{ error: 'Timeout', effect: expect.stringMatching(/has been undone/) }]);
  });

  it('ends the run as needing attention if that undo fails', async () => {
    const t = desk({}, [call('make'), 'Done']);
    t.faults = { 'make help[0].make': ['after:Timeout'], 'unmake help[0].make': ['Down'] };
    const { outcome, leftovers } = await t.run();
    expect({ outcome, leftovers: leftovers.map(({ path }) => path), requestCount: t.requests.length }).toEqual({
      outcome: 'needs-attention',
      leftovers: ['help[0].make'],
      requestCount: 1,
    });
  });

  it('is listed if it is irreversible and unknown, and its tool is not called again', async () => {
    const t = desk({}, [call('send'), call('send'), 'Done']);
    t.faults = { 'send help[0].send': ['after:Timeout'] };
    const { outcome, leftovers } = await t.run({}, [{ at: 'help', answer: 'approve' }]);
    expect({ outcome, leftovers: leftovers.map(({ path }) => path), calls: t.calls }).toEqual({
      outcome: 'committed',
      leftovers: ['help[0].send'],
      calls: ['send help[0].send', 'look last'],
    });
    expect(t.results()[0].message).toMatch(/not called again/);
  });

  it('fails the agent if it succeeded at the wrong thing', async () => {
    const tool = '{ do: make, undo: unmake, check: "{% $output.got.n < 5 %}" }';
    const t = desk({ tools: [tool] }, [[1, 9, 1].map((n) => call('make', { n })), 'Done']);
    const { failure } = await t.run();
    expect({ failedStep: failure.step, error: failure.error, effects: t.effects, callCount: t.calls.length }).toEqual({
      failedStep: 'help[1].make',
      error: 'Saga.CheckFailed',
      effects: [],
      callCount: 4,
    });
  });

  it("is cleared with all the others before the agent's own fallback runs", async () => {
    const step = 'onError: [{ errors: [Saga.MaxTurns], then: { fallback: { id: spare, do: make, undo: unmake } } }]';
    const t = desk({ tools: [MAKE], agent: 'maxTurns: 2', step }, [call('make')]);
    expect({ outcome: (await t.run()).outcome, effects: t.effects }).toEqual({
      outcome: 'committed',
      effects: ['spare'],
    });
  });
});

describe('the undo of a call that the model plans', () => {
  const CHOOSING = {
    tools: ['{ do: make, undo: { choose: [unmake, refund] } }'],
    top: 'actions: { refund: { input: { type: object, required: [n] } } }',
  };
  const plan = (tool_name, payload, compensation_type = 'automatic') => ({
    step_id: 'help[0].make',
    compensation_type,
    compensation_actions: tool_name ? [{ tool_name, payload }] : [],
    rollback_ordering_constraint: 'strict_reverse',
  });
  const made = call('make', { n: 7 });

  it('is in the ledger before the call runs, and undoes it later with no model', async () => {
    const t = desk(CHOOSING, [made, plan('refund', { n: 7 }), 'Done']);
    const stored = async () => (await (await t.find()).ledger.readStep('help[0].make')).undoPlan;
    t.faults = { 'make help[0].make': [async (land) => ({ ...land(), action: (await stored())?.action })] };
    await t.run();
    expect(t.results()[0].action).toBe('refund');
    expect({ outcome: (await t.act(undo)).outcome, effects: t.effects, requestCount: t.requests.length }).toEqual({
      outcome: 'rolled-back',
      effects: [],
      requestCount: 3,
    });
    expect(t.log.at(-1)).toMatchObject({ call: 'refund help[0].make', input: { n: 7 } });
  });

  it('is made for each call of a turn once those before it are over, and not taken from another call', async () => {
    const second = { ...plan('unmake'), step_id: 'help[1].make' };
    const t = desk(CHOOSING, [[made, made], plan('refund', { n: 7 }), plan('refund', { n: 7 }), second, 'Done']);
    t.faults = { 'look last': ['Declined'] };
    await t.run();
    expect(t.requests[2].messages[0].content[0].text).toContain('ref-help[0].make');
    expect(t.calls.slice(-2)).toEqual(['unmake help[1].make', 'refund help[0].make']);
  });

  it('clears a call whose outcome is unknown', async () => {
    const t = desk(CHOOSING, [made, plan('refund', { n: 7 }), 'Done']);
    t.faults = { 'make help[0].make': ['after:Timeout'] };
    expect({ outcome: (await t.run()).outcome, effects: t.effects, undoInput: t.log.at(-2).input }).toEqual({
      outcome: 'committed',
      effects: [],
      undoInput: { n: 7 },
    });
  });

  it('waits for approval at high risk, as any plan of a model does', async () => {
    const t = desk({ ...CHOOSING, risk: 'high' }, [made, plan('refund', { n: 7 }), 'Done']);
    t.faults = { 'make help[0].make': ['after:Timeout'] };
    const report = await t.run();
    expect({ waitingAt: waitingAt(report), planned: report.plan.differences[0].planned }).toEqual({
      waitingAt: ['plan'],
      planned: expect.stringContaining('refund'),
    });
    expect({ outcome: (await answer(t, 'plan', 'approve')).outcome, effects: t.effects }).toEqual({
      outcome: 'rolled-back',
      effects: [],
    });
  });

  it('gets one repair, and then a person decides whether the call runs', async () => {
    const t = desk(CHOOSING, [made, plan('refund', { n: 700 }), plan('make', {}), 'Done']);
    const [gate] = (await t.run()).waiting;
    expect({ gate: gate.path, shown: gate.show, calls: t.calls, requestCount: t.requests.length }).toEqual({
      gate: 'help[0].make',
      shown: { n: 7 },
      calls: [],
      requestCount: 3,
    });
    expect(gate.reason).toMatch(/"make" is not declared/);
    expect(t.requests[2].messages.at(-1).content[0].text).toMatch(/700 is not in the recorded data/);
    expect({ outcome: (await answer(t, gate.path, 'reject')).outcome, effects: t.effects }).toEqual({
      outcome: 'committed',
      effects: [],
    });
  });

  it('sends a call that only a person could undo to a gate, and a rollback hands it over', async () => {
    const t = desk(CHOOSING, [made, plan(undefined, {}, 'manual'), 'Done']);
    t.faults = { 'look last': ['Declined'] };
    expect({ waitingAt: waitingAt(await t.run()), calls: t.calls }).toEqual({ waitingAt: ['help[0].make'], calls: [] });
    const { outcome, leftovers } = await t.settle([{ at: 'all', answer: 'approve' }]);
    expect({ outcome, leftoverReason: leftovers[0].reason, effects: t.effects }).toEqual({
      outcome: 'needs-attention',
      leftoverReason: expect.stringMatching(/Needs a person/),
      effects: ['help[0].make'],
    });
  });

  it("overrules a tool's own waiver", async () => {
    const tools = ['{ do: make, undo: unmake, planBefore: always, approval: { when: "{% false %}" } }'];
    const t = desk({ tools }, [made, plan(undefined, {}, 'irreversible'), 'Done']);
    expect({ waitingAt: waitingAt(await t.run()), calls: t.calls }).toEqual({ waitingAt: ['help[0].make'], calls: [] });
  });

  it('is asked for under planBefore: always, and cannot alter the authored one', async () => {
    const t = desk({ tools: [MAKE], agent: 'planBefore: always' }, [made, plan('unmake', { n: 999 }), 'Done']);
    t.faults = { 'look last': ['Declined'] };
    expect({
      outcome: (await t.run()).outcome,
      requestCount: t.requests.length,
      undoInput: t.log.at(-1).input,
    }).toEqual({ outcome: 'rolled-back', requestCount: 3, undoInput: { n: 7 } });
  });
});
