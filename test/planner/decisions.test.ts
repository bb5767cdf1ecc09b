import { describe, expect, it } from 'vitest';
import { scriptedConverse } from '../../lib/model/scripted';
import { Trial } from '../support/trial';

const A = '{ id: a, do: make, undo: unmake }';
const PAY = '{ id: pay, do: make, undo: { choose: [unmake, refund] } }';
const REFUND = { step_id: 'pay', tool_name: 'refund', payload: { ref: 'ref-pay' } };
const loop = (items, ...steps) => `{ id: each, forEach: "{% [1..${items}] %}", steps: [${steps}] }`;

function failing(steps, replies) {
  const converse = scriptedConverse(replies);
  const t = new Trial(
    `
    risk: low
    planner: { model: test-model }
    actions: { refund: { input: { type: object, required: [ref], properties: { lines: { type: array } } } } }
    steps: [${steps}, { id: last, do: look, readOnly: true, rejects: [Declined] }]`,
    { converse },
  );
  t.faults = { 'look last': ['Declined'] };
  const undos = () => t.log.filter(({ undoing }) => undoing).map(({ call }) => call);
  const told = (number) => converse.requests.at(number).messages.at(-1).content[0].text;
  return Object.assign(t, { requests: converse.requests, undos, told });
}

describe("a model's decisions", () => {
  it('become a whole plan, in which every authored undo runs', async () => {
    const state = { step_id: 'a', required_state_rollback: { key: 'tier', previous_value: 'gold' } };
    const t = failing([A, PAY], [{ decisions: [state, REFUND], final_state_assertions: ['Paid back'] }]);
    const { outcome, plan } = await t.run();
    expect({ outcome, undos: t.undos() }).toEqual({ outcome: 'rolled-back', undos: ['refund pay', 'unmake a'] });
    expect(plan).toMatchObject({
      source: 'model',
      entries: [{ path: 'pay', action: 'refund', payload: { ref: 'ref-pay' } }, { path: 'a' }],
      assertions: ['Paid back'],
      stateToRestore: [{ path: 'a', key: 'tier', previousValue: 'gold' }],
    });
  });

  it('go back with the step that still needs one, and its choices', async () => {
    const t = failing([A, PAY], [{ decisions: [] }, { decisions: [REFUND] }]);
    expect((await t.run()).outcome).toBe('rolled-back');
    expect(t.told(1)).toMatch(
      /pay\\": it needs a decision. Give the tool_name \\"unmake\\" or \\"refund\\", or a task/,
    );
  });

  it("leave a default as it is authored, with its step's input", async () => {
    const t = failing(
      ['{ id: pay, do: make, undo: { choose: [unmake, refund], default: refund } }'],
      [{ decisions: [] }],
    );
    const { plan } = await t.run({ ref: 'own' });
    expect({ planSource: plan.source, differences: plan.differences, undoInput: t.log.at(-1).input }).toEqual({
      planSource: 'model',
      differences: [],
      undoInput: { id: 'r1', ref: 'own' },
    });
  });

  it('cannot replace a mitigation with a task', async () => {
    const mail =
      '{ id: mail, do: send, irreversible: It was read, mitigate: apologise, approval: { waived: Routine } }';
    const t = failing([mail], [{ decisions: [{ step_id: 'mail', task: 'Ring them' }] }]);
    const { outcome, plan } = await t.run();
    expect({ outcome, undos: t.undos(), note: plan.entries[0].note }).toEqual({
      outcome: 'mitigated',
      undos: ['apologise mail'],
      note: 'Ring them',
    });
  });

  const json = JSON.stringify({ decisions: [REFUND] });
  const draft = JSON.stringify({ decisions: [{ step_id: 'pay', tool_name: 'unmake' }] });

  it.each([
    ['beside longer JSON that is quoted', `The output was ${JSON.stringify({ log: 'x'.repeat(200) })}. So: ${json}`],
    ['after inline reasoning with a draft', `<thinking>\`\`\`json\n${draft}\n\`\`\`</thinking>${json}`],
    ['before reasoning that is never closed', `${json}\n<thinking>Or ${draft}`],
    ['as JSON text', { tool: 'plan', input: { decisions: JSON.stringify([REFUND]) } }],
  ])('are found %s', async (_where, reply) => {
    const t = failing([PAY], [reply]);
    await t.run();
    expect({ undos: t.undos(), requestCount: t.requests.length }).toEqual({ undos: ['refund pay'], requestCount: 1 });
  });

  it('have a list in a payload decoded, and then grounded', async () => {
    const withLines = (lines) => ({ decisions: [{ ...REFUND, payload: JSON.stringify({ ref: 'ref-pay', lines }) }] });
    const t = failing([PAY], [withLines('[71]'), withLines('[17]')]);
    await t.run({ line: 17 });
    expect(t.told(1)).toMatch(/71 is not in the recorded data/);
    expect(t.log.at(-1).input).toEqual({ ref: 'ref-pay', lines: [17] });
  });

  it('plan a run of 1,000 authored undos and one choice, from a short prompt', async () => {
    const t = failing([PAY, loop(1000, A)], [{ decisions: [REFUND] }]);
    const { outcome, plan } = await t.run();
    expect({ outcome, planSource: plan.source, entryCount: plan.entries.length, effects: t.effects }).toEqual({
      outcome: 'rolled-back',
      planSource: 'model',
      entryCount: 1001,
      effects: [],
    });
    expect(t.undos().slice(-3)).toEqual(['unmake each[1].a', 'unmake each[0].a', 'refund pay']);
    expect(t.told(0)).toMatch(/ref-pay[\s\S]*each\[999\][\s\S]*<items_not_shown>\s*\{\s*"a": 980/);
    expect(t.told(0).length).toBeLessThan(15_000);
  });

  it('are asked with every item of a long loop in which something is chosen', async () => {
    const t = failing([loop(110, '{ id: quote, do: look, readOnly: true }', PAY)], ['No.']);
    t.faults = new Proxy(t.faults, {
      get: (own, call) => own[call] ?? [(land) => ({ ...land(), note: 'n'.repeat(500) })],
    });
    await t.run();
    expect(t.told(0).match(/"ref-each\[\d+\]\.quote"/g)).toHaveLength(110);
  });
});
