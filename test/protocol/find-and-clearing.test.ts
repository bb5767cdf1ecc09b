import { describe, expect, it } from 'vitest';
import { finish, forget, resume, undo } from '../../lib/runtime/operate/operations';
import { compiled, OPERATOR, Trial } from '../support/trial';
import { answer, CLEAN, callsOf, DECLINED, ending, failing, LAST, resolved } from './support';

const nothing = () => null;
const stale = () => ({ ref: 'stale' });
const ESCALATES = 'id: a, do: make, find: seek, undo: refund, idempotent: false, onError: [{ then: escalate }]';
const HOLD = 'id: hold, do: make, undo: unmake';

describe('a retry of a step that was found', () => {
  it('makes the effect again after its undo, although a stale hit came between', async () => {
    const trial = new Trial(`steps: [{ ${ESCALATES} }]`);
    let afterUndo = 0;
    const seek = (land) => {
      if (!trial.calls.includes('refund a')) throw failing('Down');
      return afterUndo++ === 0 ? stale() : land();
    };
    trial.faults = { 'make a': ['after:Lost', 'ok'], 'seek a': [seek] };
    await trial.run();
    expect(ending(trial, await answer(trial, 'a', 'retry'))).toEqual({ outcome: 'committed', listed: [], live: ['a'] });
  });

  it('calls the action at the first retry, where the found output failed its check', async () => {
    const trial = new Trial(`steps: [{ ${ESCALATES}, check: "{% $output.ref = 'ref-a' %}" }]`);
    trial.faults = { 'make a': ['after:Lost', 'ok'] };
    await trial.run();
    expect(ending(trial, await answer(trial, 'a', 'retry'))).toEqual({ outcome: 'committed', listed: [], live: ['a'] });
  });
});

it('a find is asked about what its step read, also once that has been cleared', async () => {
  const capture =
    '{ id: pay, do: make, undo: refund, supersedes: hold, find: { do: seek, with: { hold: "{% $steps.hold.ref %}" } } }';
  const trial = new Trial(`steps: [{ id: g, critical: false, steps: [{ ${HOLD} }, ${capture}, ${LAST}] }]`);
  trial.faults = { ...DECLINED, 'refund pay': [nothing] };
  expect((await trial.run()).outcome).toBe('needs-attention');
  expect(new Set(callsOf(trial, 'seek pay').map(({ input }) => input.hold))).toEqual(new Set(['ref-hold']));
});

describe('an undo that ignores keys', () => {
  const REFUND = 'id: a, do: make, find: seek, undo: { do: refund, idempotent: false }';

  it('is confirmed once an index that lags by less than settle has caught up', async () => {
    const trial = new Trial(`steps: [{ ${REFUND}, settle: 1m }, { id: pause, wait: 5m }, ${LAST}]`);
    const lagging = (land) => (trial.clock.now() - callsOf(trial, 'refund a')[0].atMs < 50_000 ? stale() : land());
    trial.faults = { ...DECLINED, 'seek a': [lagging] };
    expect(ending(trial, await trial.run())).toEqual(CLEAN);
  });

  it('is sent again after a hit only on the word of a person', async () => {
    const trial = new Trial(`steps: [{ ${REFUND}, check: false, critical: false }]`);
    trial.faults = { 'refund a': [nothing, 'ok'] };
    await trial.run();
    expect((await trial.act(resume)).outcome).toBe('needs-attention');
    expect(callsOf(trial, 'refund a')).toHaveLength(1);
    await resolved(trial, { path: 'a', as: 'done' });
    expect(ending(trial, await trial.act(resume))).toEqual(CLEAN);
  });
});

describe('a wire that was never sent', () => {
  const wireBy = (find) =>
    new Trial(`steps: [{ id: wire, do: send, irreversible: Sent, approval: { waived: A test }, find: ${find} }]`);
  const MAPPED = '{ do: seek, output: { id: "{% $output.ref %}" } }';

  it('is sent after a miss, whatever the mapping would make of null', async () => {
    const trial = wireBy(MAPPED);
    trial.faults = { 'send wire': ['Lost', 'ok'] };
    expect(ending(trial, await trial.run())).toEqual({ outcome: 'committed', listed: [], live: ['wire'] });
  });

  it.each([
    [{ data: [] }, MAPPED],
    [0, 'seek'],
    ['', 'seek'],
  ])('is not taken for done on the answer %j', async (given, find) => {
    const trial = wireBy(find);
    trial.faults = { 'send wire': ['Lost'], 'seek wire': [() => given] };
    expect((await trial.run()).steps).toMatchObject([{ path: 'wire', status: 'unknown' }]);
  });
});

describe('an undone step that nobody has looked for', () => {
  it('is looked for by the rollback that cut its clearing short', async () => {
    const cleared = '{ id: a, do: make, find: seek, undo: unmake, settle: 1m, check: false, critical: false }';
    const trial = new Trial(`deadline: 20s\nsteps: [${cleared}]`);
    trial.faults = { 'unmake a': [nothing, 'ok'] };
    expect(ending(trial, await trial.run())).toEqual(CLEAN);
  });

  it('is looked for where a person has undone the step that covers it', async () => {
    const trial = new Trial(
      `steps: [{ ${HOLD}, find: seek }, { id: pay, do: make, undo: refund, supersedes: hold }, ${LAST}]`,
    );
    trial.faults = { ...DECLINED, 'refund pay': ['Down'] };
    await trial.run();
    trial.quiet();
    trial.remove('pay');
    await resolved(trial, { path: 'pay', as: 'undone' });
    expect(ending(trial, await trial.act(resume))).toEqual(CLEAN);
  });
});

it('a run is not finished over a step that the undo of a later one took, until a person has found it there', async () => {
  const trial = new Trial(`steps: [{ ${HOLD} }, { id: pay, do: make, find: seek, undo: refund, supersedes: hold }]`);
  await trial.run();
  trial.faults = { 'refund pay': [() => trial.remove('hold')] };
  await trial.act(undo);
  await resolved(trial, { path: 'pay', as: 'done' });
  await expect(trial.act(finish)).rejects.toThrow('hold has been undone, or may have been');
  await resolved(trial, { path: 'hold', as: 'done' });
  expect((await trial.act(finish)).outcome).toBe('committed');
});

describe("after a deploy has removed the saga's last find", () => {
  const sagaWith = (find) =>
    `steps: [{ id: first, do: make, undo: unmake }, { ${HOLD}, ${find} }, { id: pay, do: make, undo: refund, supersedes: hold }, ${LAST}]`;

  it('the recovery machine undoes an effect that the find had still seen', async () => {
    const trial = new Trial(`steps: [{ ${HOLD}, find: seek }, ${LAST}]`);
    trial.faults = { ...DECLINED, 'unmake hold': [nothing, 'ok'] };
    expect((await trial.run()).outcome).toBe('needs-attention');
    trial.deployment.redeploy(compiled(`steps: [{ ${HOLD} }, ${LAST}]`));
    expect(ending(trial, await trial.act(resume))).toEqual(CLEAN);
  });

  it('it goes on past a covered step that it cannot look for', async () => {
    const trial = new Trial(sagaWith('find: seek'));
    const refund = (land) => {
      trial.remove('hold');
      return land();
    };
    trial.faults = { ...DECLINED, 'refund pay': ['Down', 'Down', 'Down', refund] };
    await trial.run();
    trial.deployment.redeploy(compiled(sagaWith('')));
    expect(ending(trial, await trial.act(resume))).toEqual(CLEAN);
  });
});

it.each(["$output ? { 'id': $output.card }", '$number($output.card)'])(
  "a sensitive field of a find's answer is masked and erased where %s has copied it",
  async (mapping) => {
    const step = `{ id: a, do: make, idempotent: false, undo: refund, find: { do: seek, output: "{% ${mapping} %}" } }`;
    const trial = new Trial(`sensitive: [card]\noutput: "{% $steps.a %}"\nsteps: [${step}]`);
    trial.faults = { 'make a': ['after:Lost'], 'seek a': [(land) => land() && { card: 'SECRET-1111' }] };
    expect(JSON.stringify(await trial.run())).not.toContain('SECRET');
    await forget(await trial.find(), OPERATOR);
    expect(JSON.stringify((await (await trial.find()).ledger.read()).facts)).not.toContain('SECRET');
  },
);
