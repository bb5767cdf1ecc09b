import { describe, expect, it } from 'vitest';
import { finish, resume, undo } from '../../lib/runtime/operate/operations';
import { signal } from '../../lib/runtime/operate/signals';
import { compiled, OPERATOR, Trial } from '../support/trial';
import { answer, CLEAN, callsOf, DECLINED, ending, failing, LAST, resolved } from './support';

const stuck = (...paths) => ({ outcome: 'needs-attention', listed: paths, live: paths.toSorted() });

describe("an undo's input", () => {
  it('stays the same under its key when the rollback is resumed', async () => {
    const trial = new Trial(
      `steps: [{ id: a, do: make, undo: { do: unmake, with: { nonce: "{% $uuid() %}" } } }, ${LAST}]`,
    );
    trial.faults = { 'unmake a': ['Down', 'Down', 'Down', 'ok'], ...DECLINED };
    await trial.run();
    expect(ending(trial, await trial.act(resume))).toEqual(CLEAN);
    const requests = callsOf(trial, 'unmake a').map(({ key, input }) => `${key} ${input.nonce}`);
    expect({ sent: requests.length, distinct: new Set(requests).size }).toEqual({ sent: 4, distinct: 1 });
  });

  it('gets a new key with the output that a person supplied', async () => {
    const trial = new Trial('steps: [{ id: a, do: make, undo: { do: unmake, with: { ref: "{% $output.ref %}" } } }]');
    const byRef = (land) => (trial.log.at(-1).input.ref ? land() : Promise.reject(failing('WhichOne')));
    trial.faults = { 'make a': ['after:Lost'], 'unmake a': [byRef] };
    await trial.run();
    await resolved(trial, { path: 'a', as: 'done', output: { ref: 'r-9' } });
    expect(ending(trial, await trial.act(resume))).toEqual(CLEAN);
    const [first, last] = [callsOf(trial, 'unmake a')[0], trial.log.at(-1)];
    expect({ input: last.input, isNewKey: last.key !== first.key }).toEqual({ input: { ref: 'r-9' }, isNewKey: true });
  });

  it('still has the output of a step whose clearing failed', async () => {
    const trial = new Trial(`
      steps:
        - id: block
          critical: false
          steps:
            - { id: a, do: make, undo: unmake }
            - { id: mail, do: send, irreversible: Sent, approval: { waived: Routine }, mitigate: { do: apologise, with: { about: "{% $steps.a.ref %}" } } }
            - ${LAST}`);
    trial.faults = { 'unmake a': ['Down'], ...DECLINED };
    await trial.run();
    expect(callsOf(trial, 'apologise mail').map(({ input }) => input)).toEqual([{ about: 'ref-a' }]);
  });

  it('is the same on every attempt of a verification', async () => {
    const trial = new Trial(`
      rollback: { verify: [{ do: send, with: { nonce: "{% $uuid() %}" } }] }
      steps: [${LAST}]`);
    trial.faults = { ...DECLINED, 'send verify:1:0': ['Down', () => true] };
    await trial.run();
    const [first, second] = callsOf(trial, 'send verify:1:0');
    expect(second.input).toEqual(first.input);
  });
});

describe('an unknown step that a person finds there after its undo', () => {
  it('is undone again, and until then does not cover the step that it supersedes', async () => {
    const trial = new Trial(`
      steps:
        - { id: hold, do: make, undo: unmake }
        - { id: pay, do: make, undo: refund, supersedes: hold }`);
    const onlyWithOutput = (land, { undoing }) => (undoing.output ? land() : null);
    trial.faults = { 'make pay': ['after:Lost'], 'refund pay': [onlyWithOutput], 'unmake hold': ['Down'] };
    await trial.run();
    const report = await resolved(trial, { path: 'pay', as: 'done', output: { id: 'p1' } });
    expect(ending(trial, report)).toEqual(stuck('pay', 'hold'));
    expect(report.leftovers[0].reason).toContain('ops@example.com found that it took effect');
    await trial.act(resume);
    expect(trial.effects).not.toContain('pay');
  });
});

describe('an undo whose request cannot name the effect', () => {
  const saga = (target, fields, own = '') => `
    actions: { refund: ${target} }
    steps:
      - { id: a, do: make, ${own} retry: { attempts: 1 }, undo: { do: refund, with: ${fields}, tolerates: [Gone] } }
      - ${LAST}`;
  const HTTP = '{ http: { url: "http://127.0.0.1:1/refunds" } }';

  it.each([
    ['the output that was lost', saga('{}', '{ id: "{% $output.id %}", note: "{% $undoing.key %}" }'), 'after:Lost'],
    ['the output, in one expression', saga('{}', `"{% { 'id': $output.id, 'note': $undoing.key } %}"`), 'after:Lost'],
    ['a field that the output lacks', saga('{}', '{ id: "{% $output.ID %}" }'), 'ok'],
    [
      'the output, beside a condition on something else',
      saga('{}', `"{% { 'id': $output.id, 'why': $input.id ? 'a' : 'b' } %}"`),
      'after:Lost',
    ],
    ['a text that ends in the output', saga('{}', `{ path: "{% '/charges?id=' & $output.id %}" }`), 'after:Lost'],
    ['one of two fields of the output', saga('{}', '{ id: "{% $output.id %}", ref: "{% $output.ref %}" }'), 'ok'],
    ['its own step', saga('{}', '{ id: "{% $steps.a.ref %}" }'), 'after:Lost'],
    ['its own key', saga('{}', '{ id: "{% $key %}" }', 'with: { id: "{% $key %}" },'), 'ok'],
  ])('gains nothing from a tolerated error when it goes by %s', async (_, yaml, fault) => {
    const trial = new Trial(yaml);
    trial.faults = { 'make a': [fault], 'refund a': ['Gone'], ...DECLINED };
    const report = await trial.run();
    expect(ending(trial, report)).toEqual(stuck('a'));
    expect(report.leftovers[0].reason).toContain('does not show that the effect is gone');
  });

  it.each([
    ['the key', '{ id: "{% $undoing.key %}" }'],
    ['the key where there is no output', '{ id: "{% $output.id ? $output.id : $undoing.key %}" }'],
    ['business data, with its own key as a token', '{ order: "{% $input.id %}", clientToken: "{% $key %}" }'],
  ])('is not one that goes by %s', async (_, fields) => {
    const trial = new Trial(saga(HTTP, fields, 'with: { clientToken: "{% $key %}" },'));
    trial.faults = { 'make a': ['Lost'], 'refund a': ['Gone'] };
    expect(ending(trial, await trial.run())).toEqual(CLEAN);
  });

  it.each([
    ['only the output', '{ id: "{% $output.id %}" }', 'after:Lost'],
    ['only the output and the failure', '{ id: "{% $output.id %}", why: "{% $failure.error %}" }', 'after:Lost'],
    ['only its own key, where the step went by key', '{ id: "{% $key %}" }', 'ok'],
    ['only an output that was empty', '{ id: "{% $output.id %}" }', (land) => land() && null],
  ])('is not sent to a target that would see %s', async (_, fields, fault) => {
    const trial = new Trial(saga(HTTP, fields, 'with: { id: "{% $key %}" },'));
    trial.faults = { 'make a': [fault], ...DECLINED };
    expect(ending(trial, await trial.run())).toEqual(stuck('a'));
    expect(callsOf(trial, 'refund a')).toEqual([]);
  });
});

describe('an undo that ignores keys', () => {
  const KEYLESS = `steps: [{ id: a, do: make, undo: { do: unmake, idempotent: false } }, ${LAST}]`;

  it('is not repeated while unknown, not even by a resume, until a person finds the effect still there', async () => {
    const trial = new Trial(KEYLESS);
    trial.faults = { 'unmake a': ['Lost', 'ok'], ...DECLINED };
    await trial.run();
    const report = await trial.act(resume);
    expect({ ...ending(trial, report), sent: callsOf(trial, 'unmake a').length }).toEqual({ ...stuck('a'), sent: 1 });
    expect(report.leftovers[0].reason).toContain('its target ignores keys');
    await expect(resolved(trial, { path: 'a', as: 'done' })).rejects.toThrow('can still arrive');
    trial.quiet();
    await resolved(trial, { path: 'a', as: 'done' });
    expect(ending(trial, await trial.act(resume))).toEqual(CLEAN);
  });

  it('runs once, when quiet, where the step has settle', async () => {
    const trial = new Trial(KEYLESS.replace('do: make,', 'do: make, settle: 1m,'));
    trial.faults = { 'make a': ['after:Lost'] };
    expect(ending(trial, await trial.run())).toEqual(CLEAN);
    expect(callsOf(trial, 'unmake a')).toHaveLength(1);
  });

  it("is a mitigation by the step's own keyless action, which a person can find sent", async () => {
    const trial = new Trial(
      `steps: [{ id: mail, do: send, irreversible: Sent, approval: { waived: Routine }, mitigate: send }, ${LAST}]`,
    );
    trial.faults = { 'send mail': ['ok', 'Lost'], ...DECLINED };
    await trial.run();
    const { outcome, leftovers } = await resolved(trial, { path: 'mail', as: 'mitigated' });
    expect({ outcome, sent: trial.log.filter(({ undoing }) => undoing).length }).toEqual({
      outcome: 'mitigated',
      sent: 1,
    });
    expect(leftovers).toEqual([
      { path: 'mail', declared: true, reason: expect.stringContaining('mitigated by ops@example.com') },
    ]);
  });
});

describe('an undo after a deploy', () => {
  const at = (host, undoHost = host, undoName = 'unmake') => `
    actions:
      make: { http: { url: "http://127.0.0.1:1/${host}" } }
      unmake: { http: { url: "http://127.0.0.1:1/${undoHost}/undo" } }
    steps:
      - { id: go, signal: go }
      - { id: a, do: make, undo: ${undoName} }
      - { id: b, do: look, undo: unmake, when: false }`;

  it.each([
    ['is refused once the deploy under which its step ran is reverted', at('new'), at('old'), stuck('a')],
    ['runs while that deploy stands', at('new'), at('new'), CLEAN],
    [
      'is refused where that deploy paired the step with another undo',
      at('new', 'old', 'refund'),
      at('new', 'old', 'refund'),
      stuck('a'),
    ],
    ['runs where only the undo had moved, and is back', at('old', 'new'), at('old'), CLEAN],
  ])('%s', async (_, atStep, atUndo, expected) => {
    const trial = new Trial(at('old'));
    await trial.run();
    trial.deployment.redeploy(compiled(atStep));
    await trial.act((run) => signal(run.ports, 'r1', 'go', null, OPERATOR));
    trial.deployment.redeploy(compiled(atUndo));
    expect(ending(trial, await trial.act(undo))).toEqual(expected);
  });
});

it("a step does not call the action that a deploy has given its own action's name", async () => {
  const saga = (actions, name) => `
    actions: ${actions}
    steps: [{ id: go, signal: go }, { id: a, do: ${name}, undo: unmake }, { id: b, do: send, undo: unmake, when: false }]`;
  const [wire, mail] = ['wires', 'mails'].map((path) => `{ http: { url: "http://127.0.0.1:1/${path}" } }`);
  const trial = new Trial(saga(`{ send: ${wire} }`, 'send'));
  await trial.run();
  trial.deployment.redeploy(compiled(saga(`{ send: ${mail}, wire-send: ${wire} }`, 'wire-send')));
  const report = await trial.act((run) => signal(run.ports, 'r1', 'go', null, OPERATOR));
  expect({ error: report.failure.error, calls: trial.calls }).toEqual({ error: 'Saga.DefinitionChanged', calls: [] });
});

describe('an undo of a committed run', () => {
  const SHIPPED = `
    output: "{% $steps.a.ref %}"
    steps:
      - { id: a, do: make, undo: unmake }
      - { id: ship, do: send, irreversible: Shipped, approval: { waived: Routine } }`;

  it('whose plan was rejected is finished as the commit that it was, and can be asked for again', async () => {
    const trial = new Trial(SHIPPED);
    await trial.run();
    await trial.act(undo);
    await answer(trial, 'plan', 'reject');
    expect(await trial.act(finish)).toMatchObject({
      outcome: 'committed',
      output: 'ref-a',
      failure: null,
      leftovers: [],
    });
    await trial.act(undo);
    expect(ending(trial, await answer(trial, 'plan', 'approve'))).toEqual({
      outcome: 'mitigated',
      listed: ['ship'],
      live: ['ship'],
    });
  });

  it('that may have undone something cannot be finished', async () => {
    const trial = new Trial(SHIPPED);
    trial.faults = { 'unmake a': ['after:Lost'] };
    await trial.run();
    await trial.act(undo);
    await answer(trial, 'plan', 'approve');
    await expect(trial.act(finish)).rejects.toThrow('a has been undone, or may have been');
  });
});

describe('a run that halted past its pivot', () => {
  it('is not finished while a step that it reports as done may have been cleared', async () => {
    const trial = new Trial(
      'steps: [{ id: p, do: make, pivot: true }, { id: a, do: make, undo: unmake, check: false }]',
    );
    trial.faults = { 'unmake a': ['after:Lost'] };
    await trial.run();
    await answer(trial, 'a', 'retry');
    await expect(trial.act(finish)).rejects.toThrow('a has been undone, or may have been');
    await resolved(trial, { path: 'a', as: 'done' });
    expect((await trial.act(finish)).outcome).toBe('committed');
  });
});
