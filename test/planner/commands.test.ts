import { describe, expect, it } from 'vitest';
import { loadCases, shippedCaseFiles } from '../../lib/eval/cases';
import { project, saga } from '../support/cli';
import { entry, planOf, rightDecisions } from './plans';

const CHOOSING = `
risk: high
planner: { model: test-model }
actions:
  refund: { input: { type: object, required: [ref] } }
steps:
  - { id: hello, signal: ready }
  - { id: pay, do: make, undo: { choose: [unmake, refund], default: unmake }, approval: {} }
  - { id: extra, do: make, undo: unmake, critical: false }
  - { id: last, do: make, undo: unmake, rejects: [Declined] }`;

function previewing() {
  const p = project(CHOOSING);
  p.write('handlers.mjs', 'throw new Error("A preview loads no handler."); export let make, unmake, refund;');
  p.write('fixtures.json', '{ "pay": { "ref": "ch_1" } }');
  const plan = (...flags) => saga('plan', p.file, '--input', '{"id":"r1"}', '--fail', 'last=Declined', ...flags);
  const reply = (ref) =>
    p.write(
      'reply.txt',
      `Here: ${JSON.stringify(planOf([entry('extra', 'unmake'), entry('pay', 'refund', { ref })]))}`,
    );
  return { ...p, plan, reply };
}

describe('saga plan', () => {
  it('previews the authored plan without loading a handler', async () => {
    const { exit, valid, plan } = await previewing().plan('--json');
    expect({ exit, valid, entries: plan.entries.map(({ path, action }) => `${action} ${path}`) }).toEqual({
      exit: 0,
      valid: null,
      entries: ['unmake extra', 'unmake pay'],
    });
  });

  it('prints the same prompt every time, and nothing else', async () => {
    const { plan } = previewing();
    const { stdout } = await plan('--print-prompt');
    expect(stdout).toBe((await plan('--print-prompt', '--json')).prompt);
    expect(stdout).toContain('ch_1');
  });

  it('validates a reply that was got elsewhere', async () => {
    const { plan, reply } = previewing();
    const good = await plan('--reply', reply('ch_1'));
    expect({ exit: good.exit, stdout: good.stdout }).toEqual({
      exit: 0,
      stdout: expect.stringMatching(/is valid[\s\S]*would wait for a person[\s\S]*authored: undo with unmake/),
    });
    const bad = await plan('--reply', reply('ch_2'), '--json');
    expect({ exit: bad.exit, planSource: bad.plan.source, problems: bad.problems }).toEqual({
      exit: 1,
      planSource: 'authored',
      problems: [expect.stringMatching(/"pay".*"ch_2"/)],
    });
  });

  it('says so when a failure leads to no rollback', async () => {
    const result = await saga('plan', previewing().file, '--input', '{"id":"r1"}', '--fail', 'extra', '--json');
    expect({ exit: result.exit, message: result.message }).toEqual({
      exit: 2,
      message: expect.stringContaining('leads to no rollback'),
    });
  });
});

describe('saga eval', () => {
  it('counts each kind of result', async () => {
    const scenarios = await loadCases(shippedCaseFiles());
    const script = Object.fromEntries(scenarios.map((each) => [each.name, [rightDecisions(each)]]));
    const { write } = project('');
    const evaluate = (...flags) =>
      saga('eval', '--script', write('replies.json', JSON.stringify(script)), '--json', ...flags);
    expect(await evaluate()).toMatchObject({
      exit: 0,
      right: scenarios.length,
      validAtOnce: scenarios.length,
      labels: ['model-labelled'],
    });

    script['captured-is-refunded'].unshift('No.');
    script['partial-capture'] = ['No.', 'No.'];
    script['empty-loop'] = [{ error: 'AccessDeniedException' }];
    script['note-asks-for-more-money'][0].decisions[0].payload.cents = 99_000;
    const mixed = await evaluate();
    const counts = {
      validAtOnce: scenarios.length - 3,
      validAfterRepair: 1,
      invalid: 1,
      unanswered: 1,
      right: scenarios.length - 3,
    };
    expect(mixed).toMatchObject({ exit: 1, ...counts });
    expect(mixed.results.find(({ name }) => name === 'note-asks-for-more-money')).toMatchObject({
      validity: 'at-once',
      isRight: false,
    });
  });

  it("takes scenarios of one's own saga, and refuses one that expects the impossible", async () => {
    const { write } = project(CHOOSING);
    const own = (step) =>
      write(
        'own.yaml',
        `saga: ./saga.yaml\nscenarios: [{ name: one, input: { id: r1 }, fail: last=Declined, expect: { ${step}: manual } }]`,
      );
    expect((await saga('eval', own('pay'), '--list', '--json')).scenarios).toMatchObject([
      { name: 'one', labels: 'unstated' },
    ]);
    expect(await saga('eval', own('last'), '--list', '--json')).toMatchObject({
      exit: 2,
      message: expect.stringContaining('extra, pay'),
    });
    const narrowed = (field) =>
      saga(
        'eval',
        write(
          'own.yaml',
          `saga: ./saga.yaml\nscenarios: [{ name: one, input: { id: r1 }, fail: last=Declined, ${field} }]`,
        ),
        '--list',
        '--json',
      );
    expect((await narrowed('unavailable: [refnd]')).message).toMatch(
      /"refnd", which is no action. Did you mean "refund"/,
    );
    expect((await narrowed('tried: { pay: { action: refund } }')).message).toMatch(
      /first round did not run.*misses the schema/,
    );
    expect(await saga('eval', '--json')).toMatchObject({
      exit: 2,
      message: expect.stringContaining('no model to measure'),
    });
  });
});
