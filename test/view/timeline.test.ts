import { describe, expect, it } from 'vitest';
import { decide } from '../../lib/runtime/operate/decisions';
import { cancel, resume } from '../../lib/runtime/operate/operations';
import { resolve } from '../../lib/runtime/operate/resolve';
import { MaskedRun } from '../../lib/view/masked-run';
import { Desk } from '../approvals/desk';

const STOP = '{ id: stop, do: look, readOnly: true, check: false }';
const ONCE = 'retry: { attempts: 1 }';

async function ran(steps, faults = {}, header = '') {
  const trial = new Desk(`${header}\nsteps: [${steps}]`);
  trial.faults = faults;
  await trial.run();
  return trial;
}

async function told(trial, path?) {
  const moments = (await MaskedRun.read(await trial.find())).timeline();
  return moments.filter((moment) => moment.path === path).map(({ text }) => text);
}

describe('the timeline', () => {
  it('calls a mitigation a mitigation, and a partial undo partial', async () => {
    const trial = await ran(
      `{ id: hold, do: make, undo: unmake, residue: A fee },
       { id: mail, do: send, irreversible: Sent, mitigate: apologise, approval: { waived: A test } }, ${STOP}`,
    );
    expect(trial.effects).toEqual(['mail']);
    expect((await told(trial, 'mail')).at(-1)).toBe('apologise mitigated it; the effect stays');
    expect((await told(trial, 'hold')).at(-1)).toBe('unmake undid it in part');
  });

  it('shows a tolerated error', async () => {
    const trial = await ran(`{ id: a, do: make, undo: { do: unmake, tolerates: [Gone] } }, ${STOP}`, {
      'unmake a': ['after:Gone'],
    });
    expect((await told(trial, 'a')).at(-1)).toContain(
      'unmake answered Gone, which is tolerated, so it counts as undone',
    );
  });

  it('says why a tolerated error did not count', async () => {
    const undo = `{ do: unmake, tolerates: [Gone], with: { id: "{% $output.ref %}", run: "{% $input.id %}" } }`;
    const trial = await ran(`{ id: a, do: make, undo: ${undo} }`, { 'make a': ['after:Lost'], 'unmake a': ['Gone'] });
    expect(trial.effects).toEqual(['a']);
    expect((await told(trial, 'a')).at(-1)).toMatch(
      /failed with Gone, and its request lacked .*, so not known to be undone/,
    );
  });

  it('counts only the second undo of a step that settles', async () => {
    const trial = await ran(`{ id: a, do: make, undo: unmake, settle: 1h, ${ONCE} }`, { 'make a': ['Lost'] });
    expect((await told(trial, 'a')).slice(1)).toEqual([
      'unmake ran, but that counts only once no request of the step can still arrive',
      'unmake (attempt 2) undid it',
    ]);
  });

  it('does not take a conflict with a lost request for a rejection', async () => {
    const trial = await ran('{ id: a, do: make, undo: unmake, rejects: [Conflict] }', {
      'make a': ['Lost', 'Conflict', 'ok'],
    });
    expect((await told(trial, 'a'))[1]).toContain('a conflict that may be with its own earlier request');
  });

  it('claims no effect of a read, and no success of a verification that returned false', async () => {
    const faults = { 'look b': ['Down'] };
    const header = 'rollback: { verify: [look] }';
    const trial = await ran(
      `{ id: a, do: make, undo: unmake }, { id: b, do: look, readOnly: true, ${ONCE} }`,
      faults,
      header,
    );
    const texts = (await MaskedRun.read(await trial.find())).timeline().map(({ text }) => text);
    expect(texts).toContain('look failed with Down. scripted fault in look b');
    expect(texts).toContain('look did not return true');
  });

  it.each([
    ['resolved', (run, who) => resolve(run, { path: 'a', as: 'done' }, who), 1, 'the run goes on with it as resolved'],
    [
      'retried',
      (run, who) => decide(run, { path: 'a', choice: 'retry' }, who),
      2,
      'a retry was chosen by ops@example.com: A test',
    ],
  ])('says of a step that was %s that it was', async (_how, act, calls, words) => {
    const trial = await ran(`{ id: a, do: make, undo: unmake, ${ONCE}, onError: [{ then: escalate }] }`, {
      'make a': ['after:Lost', 'ok'],
    });
    await trial.act(act);
    expect(trial.calls).toHaveLength(calls);
    expect((await told(trial, 'a')).filter((text) => /retry|goes on/.test(text))).toEqual([words]);
  });

  it.each([
    ['undo: unmake', [], 'the run goes on without it, after Lost'],
    [
      'irreversible: Sent, approval: { waived: A test }',
      ['a'],
      'the run goes on without it, after Lost; left behind: a',
    ],
  ])('says "left behind" of a skipped step only if something is: %s', async (effect, effects, words) => {
    const trial = await ran(`{ id: a, do: make, ${effect}, onError: [{ then: skip }] }`, { 'make a': ['after:Lost'] });
    expect(trial.effects).toEqual(effects);
    expect(await told(trial, 'a')).toContain(words);
  });

  it('names who resumed an open run, and why', async () => {
    const trial = await ran('{ id: a, signal: paid }');
    await trial.act(resume);
    expect(await told(trial)).toContain('resumed by ops@example.com: A test');
  });

  it('tells of a cancel that came before the pivot had happened', async () => {
    const trial = await ran(
      '{ id: a, do: make, undo: unmake }, { id: p, do: make, undo: unmake, pivot: true, rejects: [No], onError: [{ then: escalate }] }',
      { 'make p': ['No'] },
    );
    await trial.act(cancel);
    expect(trial.effects).toEqual([]);
    expect(await told(trial)).toContain('turned back while its pivot had not happened');
  });

  it('lists no undo of a plan that is halted', async () => {
    const trial = await ran(`{ id: p, do: make, undo: unmake, pivot: true }, ${STOP}`);
    await trial.settle([{ at: 'stop', answer: 'expire' }]);
    expect(trial.effects).toEqual(['p']);
    expect(await told(trial)).toContain('the authored plan does not run: the run is past its pivot, p');
  });
});

describe('the report', () => {
  it.each([
    ['a rollback', '', 'rolled-back'],
    ['a skip', ', onError: [{ then: skip }]', 'committed'],
  ])('says for which step %s waits, and until when', async (_what, rule, outcome) => {
    const trial = new Desk(`steps: [{ id: a, do: make, undo: unmake, timeout: 5m, ${ONCE}${rule} }]`);
    const reports = [];
    const look = async () => reports.push((await MaskedRun.read(await trial.find())).report());
    trial.faults['make a'] = [
      () => {
        trial.clock.at(trial.clock.now() + 60_000, () => trial.clock.track(look()));
        throw new Error('Lost');
      },
    ];
    const closed = await trial.run();
    expect(reports).toMatchObject([{ outcome: 'running', quiet: { path: 'a' } }]);
    expect((trial.log[1].atMs - Date.parse(reports[0].quiet.until)) / 10_000).toBeCloseTo(0, 0);
    expect({ outcome: closed.outcome, quiet: closed.quiet }).toEqual({ outcome, quiet: undefined });
  });

  it("keeps its own plan's fields where sensitive ones have their names", async () => {
    const trial = new Desk(
      `sensitive: [source, order, path, kind]\nsteps: [{ id: a, do: make, undo: unmake }, ${STOP}]`,
    );
    const report = await trial.run({ source: 'tok_4242' });
    expect(report.plan).toMatchObject({ source: 'authored', order: 'reverse', entries: [{ path: 'a', kind: 'undo' }] });
    const masked = await MaskedRun.read(await trial.find());
    expect(JSON.stringify([report, masked.details(), masked.timeline(), masked.facts()])).not.toContain('tok_4242');
  });
});
