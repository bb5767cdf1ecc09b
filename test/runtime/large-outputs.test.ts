import { describe, expect, it } from 'vitest';
import { notify } from '../../lib/approvals/notifier';
import { maskerFor } from '../../lib/ledger/masker';
import { MemoryStore } from '../../lib/ledger/memory-store';
import { HELD_BYTES, isLeftOut, readLeftOut, readOutline } from '../../lib/ledger/outline';
import { scriptedConverse } from '../../lib/model/scripted';
import { resume } from '../../lib/runtime/operate/operations';
import { Trial } from '../support/trial';

const ITEMS = 60;
const BULK = 'word '.repeat(20_000);

/** Notes the most facts that one query has returned. */
class WatchedStore extends MemoryStore {
  mostFacts = 0;

  async query(partition, query) {
    const items = await super.query(partition, query);
    this.mostFacts = Math.max(this.mostFacts, items.length);
    return items;
  }
}

/** A loop whose outputs outgrow an outline, then `pay`, whose facts come after them, and a step that fails. */
function failing({ top = '', pay = 'undo: unmake' }, options = {}) {
  const store = new WatchedStore();
  const t = new Trial(
    `
    ${top}
    steps:
      - id: each
        forEach: "{% [1..${ITEMS}] %}"
        steps: [{ id: a, do: make, undo: { do: unmake, with: { ref: "{% $output.ref %}" } } }]
      - { id: pay, do: make, ${pay} }
      - { id: last, do: look, readOnly: true, rejects: [Declined], with: { note: "{% $input.note %}" } }`,
    { store, ...options },
  );
  const large = (land, { step }) => ({ ...land(), card: `card ${step} ends`, bulk: BULK });
  for (let at = 0; at < ITEMS; at++) t.faults[`make each[${at}].a`] = [large];
  Object.assign(t.faults, { 'make pay': [large], 'look last': ['Declined'] });
  const play = async (input = {}) => {
    t.start(input);
    await t.clock.run();
    return store.mostFacts;
  };
  return Object.assign(t, { play });
}

const CHOOSING = {
  top: `risk: low
    sensitive: [card]
    planner: { model: m }
    actions: { refund: { input: { type: object, required: [ref] } } }`,
  pay: 'undo: { choose: [unmake, refund] }',
};

const choosing = (tool_name, payload = {}) => ({ decisions: [{ step_id: 'pay', tool_name, payload }] });

describe('a run with more data than a function should hold', () => {
  it('is planned, undone and closed a page of facts at a time, each undo with its own output', async () => {
    const t = failing({});
    expect(await t.play()).toBeLessThanOrEqual(100);
    expect((await t.settle()).outcome).toBe('rolled-back');
    expect(t.log.find(({ call }) => call === 'unmake each[9].a')).toMatchObject({
      input: { ref: 'ref-each[9].a' },
      undoing: { output: { bulk: BULK } },
    });
  });

  it('has an outline of bounded size, which masks what the whole run would and leads to what it leaves out', async () => {
    const t = failing({ top: 'sensitive: [card]' });
    await t.play();
    const { ledger } = await t.find();
    const outline = await readOutline(ledger);
    const { output } = outline.steps.get('pay').attempts[0].end;
    expect(JSON.stringify(outline.facts).length).toBeLessThan(HELD_BYTES + 200_000);
    expect(outline.facts).toHaveLength((await ledger.read()).facts.length);
    expect(isLeftOut(output)).toBe(true);
    expect(await readLeftOut(ledger, output)).toMatchObject({ ref: 'ref-pay', bulk: BULK });
    expect(maskerFor(['card'], outline)('Not card pay ends.')).toBe('Not [masked].');
  });

  it("tells a person of a failed undo, masked and with the failed step's input, a page at a time", async () => {
    const briefs = [];
    const channel = () => [{ name: 'desk', send: async (message) => briefs.push(message) }];
    const t = failing(
      { top: 'sensitive: [card]' },
      { notify: (notice) => notify({ channels: [channel] }, t.deployment.ports, notice) },
    );
    t.faults['unmake each[0].a'] = [() => Promise.reject(new Error('No such card pay ends'))];
    expect(await t.play({ note: 'handle with care '.repeat(100) })).toBeLessThanOrEqual(100);
    expect(JSON.stringify(briefs)).toMatch(/No such \[masked\].*handle with care/);
  });

  it('shows a model the start of a value that was left out, and puts back its sensitive field', async () => {
    const converse = scriptedConverse([choosing('refund', { ref: 'ref-pay', card: '[masked]' })]);
    const t = failing(CHOOSING, { converse });
    expect(await t.play()).toBeLessThanOrEqual(100);
    expect(t.log.find(({ call }) => call === 'refund pay').input).toEqual({ ref: 'ref-pay', card: 'card pay ends' });
    expect(JSON.stringify(converse.requests)).toMatch(/ref-pay/);
    expect(JSON.stringify(converse.requests)).not.toMatch(/card \S+ ends/);
  });

  it('plans a chosen undo that was tried with the input that it had', async () => {
    const t = failing(CHOOSING, { converse: scriptedConverse([choosing('unmake')]) });
    const note = 'handle with care '.repeat(100);
    t.faults['unmake pay'] = ['Down'];
    await t.play({ note });
    t.faults = {};
    const { outcome, plan } = await t.act(resume);
    expect({ outcome, payload: plan.entries[0].payload }).toEqual({
      outcome: 'rolled-back',
      payload: { id: 'r1', note },
    });
  });
});
