import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { cancel, forget } from '../../lib/runtime/operate/operations';
import { OPERATOR } from '../support/trial';
import { consoleOver } from './over-trial';
import { serveShop } from './served';

const HOLD = '{ id: hold, do: make, undo: unmake }';
const STOP = '{ id: stop, do: look, readOnly: true, check: false }';
const WIRE = 'id: wire, do: send, irreversible: Gone, approval: { waived: A test }';
const ESCALATE = 'retry: { attempts: 1 }, onError: [{ then: escalate }]';
const KEYLESS = `steps: [${HOLD}, { id: pay, do: make, undo: { do: refund, idempotent: false } }, { id: top, do: make, undo: unmake }, ${STOP}]`;

const running = ({ plan }) => plan.filter(({ runs }) => runs).map(({ path }) => path);
const staying = ({ plan }) =>
  plan
    .filter(({ stays }) => stays)
    .map(({ path }) => path)
    .sort();

/** Acts, and holds the preview to the calls that were then made and the effects that stayed. */
async function expectAsPreviewed({ trial, preview, act }, intent) {
  trial.faults = {};
  const [promised, before] = [await preview(intent), trial.log.length];
  await act(intent);
  const called = trial.log.slice(before).flatMap(({ step, undoing }) => (undoing ? step : []));
  expect(running(promised)).toEqual(called);
  expect(trial.effects).toEqual(expect.arrayContaining(staying(promised)));
  return promised;
}

describe('a preview lists as running only what then runs', () => {
  it.each([
    ['halts', '', [], ['hold', 'pay']],
    ['goes on', 'rollback: { onUndoFailure: continue }\n', ['hold'], ['pay']],
  ])('where a resumed rollback %s at an undo that cannot run', async (_how, header, runs, stays) => {
    const faults = { 'refund pay': ['Lost'], 'unmake hold': ['Down'] };
    const promised = await expectAsPreviewed(await consoleOver(header + KEYLESS, faults), { verb: 'resume' });
    expect({ runs: running(promised), stays: staying(promised) }).toEqual({ runs, stays });
    expect(promised.warnings.join()).toContain('closes as needs-attention');
  });

  it('where an undo halts for want of a plan', async () => {
    const yaml = `planner: { model: a-model }
actions: { refund: { input: { type: object } }, unmake: { input: { type: object } } }
steps: [${HOLD}, { id: pay, do: make, undo: { choose: [unmake, refund] } }]`;
    const { preview } = await consoleOver(`risk: low\n${yaml}`);
    const { plan, warnings } = await preview({ verb: 'undo' });
    expect(plan[0].text).toBe('undo with the action that a model chooses');
    expect(warnings).toContain('If the model gives no valid plan, nothing is undone.');
  });

  it('where an unknown irreversible step is skipped', async () => {
    const desk = await consoleOver(`steps: [${HOLD}, { ${WIRE}, mitigate: apologise, ${ESCALATE} }]`, {
      'send wire': ['after:Lost'],
    });
    const promised = await expectAsPreviewed(desk, { verb: 'skip', path: 'wire', gate: 'escalation-0' });
    expect(promised.summary).toBe(
      'The run goes on without wire. What is not undone stays, and is listed as a leftover.',
    );
    expect(staying(promised)).toEqual(['wire']);
  });

  it("where a rejection meets a block's rule", async () => {
    const gated = '{ id: ask, do: make, undo: unmake, approval: { by: ops } }';
    const desk = await consoleOver(`approvers: { ops: [a@example.com] }
steps:
  - ${HOLD}
  - { id: each, forEach: "{% [1] %}", onError: [{ errors: [Saga.Rejected], then: skip }], steps: [{ id: one, do: make, undo: unmake }, ${gated}] }`);
    const promised = await expectAsPreviewed(desk, { verb: 'reject', path: 'each[0].ask', gate: 'approval-0' });
    expect(running(promised)).toEqual(['each[0].one']);
  });

  it('where a rejection follows a pivot that was skipped', async () => {
    const desk = await consoleOver(`approvers: { ops: [a@example.com] }
steps:
  - ${HOLD}
  - { id: p, do: make, undo: unmake, pivot: true, when: "{% false %}" }
  - { id: ask, do: make, undo: unmake, approval: { by: ops } }`);
    expect(running(await expectAsPreviewed(desk, { verb: 'reject', path: 'ask', gate: 'approval-0' }))).toEqual([
      'hold',
    ]);
  });
});

describe('the console offers', () => {
  it('no undo of a forgotten run', async () => {
    const { trial, view } = await consoleOver(`sensitive: [id]\nsteps: [${HOLD}]`);
    await forget(await trial.find(), OPERATOR);
    expect((await view()).verbs).toEqual([]);
  });

  it('no answer at a gate that has expired', async () => {
    const { trial, view } = await consoleOver(`steps: [{ id: a, do: make, undo: unmake, ${ESCALATE} }]`, {
      'make a': ['Lost'],
    });
    trial.clock.skipTo((await view()).gates[0].expiresAtMs);
    const { gates, resolvable, verbs } = await view();
    expect({ options: gates[0].options, resolvable, verbs }).toEqual({
      options: [],
      resolvable: [],
      verbs: ['cancel', 'resume'],
    });
    expect(gates[0].sections.map(({ heading }) => heading).join()).not.toContain('If you');
  });

  it('to call off an undo whose plan was rejected, and shows that plan as not run', async () => {
    const { trial, act, view, preview } = await consoleOver(`steps: [${HOLD}, { ${WIRE} }]`);
    await act({ verb: 'undo' });
    const reject = { verb: 'reject', path: 'plan', gate: 'plan-2' };
    expect((await preview(reject)).summary).toContain('calls the undo off');
    await act(reject);
    const { verbs, plans } = await view();
    expect({ verbs, runs: running({ plan: plans[0].lines }) }).toEqual({ verbs: ['resume', 'finish'], runs: [] });
    expect((await preview({ verb: 'finish' })).summary).toContain('The undo is called off');
    await act({ verb: 'finish' }, { reason: 'A mistake' });
    expect({ outcome: (await view()).report.outcome, effects: trial.effects }).toEqual({
      outcome: 'committed',
      effects: ['hold', 'wire'],
    });
  });

  it('to record a mitigation that may have gone out, which is then not sent again', async () => {
    const yaml = `steps: [{ ${WIRE}, mitigate: { do: apologise, idempotent: false } }, ${STOP}]`;
    const { trial, act, view, preview } = await consoleOver(yaml, { 'apologise wire': ['Lost'] });
    expect((await view()).mitigable).toEqual(['wire']);
    const intent = { verb: 'resolve', path: 'wire', as: 'mitigated' };
    expect((await preview(intent)).summary).toContain('has been mitigated. The run then resumes by itself');
    await act(intent);
    expect((await view()).report.outcome).toBe('mitigated');
    expect(trial.calls.filter((call) => call === 'apologise wire')).toHaveLength(1);
  });
});

it('says that a step resolved as done after its undo is undone again, and gives its leftover the new reason', async () => {
  const { trial, act, view, preview } = await consoleOver(KEYLESS, { 'refund pay': ['Lost'] });
  trial.quiet();
  const intent = { verb: 'resolve', path: 'pay', as: 'done' };
  expect((await preview(intent)).summary).toContain('What a resume then does about pay: undo with refund.');
  await act(intent);
  expect((await view()).report.leftovers[0].reason).toContain('a@example.com found that it took effect');
  expect(running(await expectAsPreviewed({ trial, act, preview }, { verb: 'resume' }))).toEqual(['pay', 'hold']);
});

it('tells of a cancel that lost its race, before and after', async () => {
  const { trial, act, preview } = await consoleOver(`steps: [${HOLD}, { id: wait, signal: paid }]`);
  await trial.act(cancel);
  expect(await preview({ verb: 'cancel' })).toMatchObject({
    isRefused: true,
    summary: expect.stringContaining('change nothing'),
  });
  expect(await act({ verb: 'cancel' })).toEqual({ moot: 'Run "r1" is already rolled-back, after Saga.Cancelled.' });
});

describe('the preview of a local run', () => {
  async function halted() {
    const shop = await serveShop();
    onTestFinished(shop.stop);
    const post = async (path, body) => {
      const headers = { authorization: `Bearer ${shop.url.split(/[#=]/).at(-1)}`, origin: shop.origin };
      const request = { method: 'POST', headers, body: JSON.stringify({ saga: 'shop', run: 'r1', ...body }) };
      return (await fetch(`${shop.origin}/api${path}`, request)).json();
    };
    const edit = (from, to) => writeFileSync(shop.file, readFileSync(shop.file, 'utf8').replace(from, to));
    return { shop, post, edit };
  }

  it("goes by the saga's file as it is now", async () => {
    const { shop, post, edit } = await halted();
    await shop.start({ id: 'r1' }, 'pay@after', 'pay:undo');
    edit('undo: refund', 'undo: unmake');
    const promised = await post('/preview', { intent: { verb: 'resume' } });
    expect(promised.plan.map(({ text }) => text)).toEqual([
      'stays, as its undo cannot run: a deploy removed the action "refund"',
      'stays, as the rollback halts at pay',
    ]);
  });

  it('skips the wait for quiet as the act does', async () => {
    const { shop, post, edit } = await halted();
    edit('rejects: [Declined]', ESCALATE);
    await shop.start({ id: 'r1' }, 'pay');
    const intent = { verb: 'resolve', path: 'pay', as: 'not-done' };
    const { isRefused, summary, basis } = await post('/preview', { intent });
    expect({ isRefused, summary }).toEqual({ summary: expect.stringContaining('never took effect') });
    expect(await post('/act', { intent, basis })).toEqual({});
  });
});
