import { describe, expect, it } from 'vitest';
import { toastAfter } from '../../lib/console/toast';
import { ADA, Desk } from '../approvals/desk';
import { consoleOver } from './over-trial';

const HOLD = '{ id: hold, do: make, undo: unmake }';
const PLAIN = `steps: [${HOLD}, { id: pay, do: make, undo: refund }]`;
const ESCALATING = PLAIN.replace('undo: refund', 'undo: refund, onError: [{ then: escalate }]');
const GATED = `approvers: { ops: [a@example.com] }\n${PLAIN.replace('undo: refund', 'undo: refund, approval: { by: ops }')}`;
const PIVOTAL = 'steps: [{ id: wire, do: make, undo: unmake, pivot: true }, { id: book, do: make }]';

describe('the word after an act', () => {
  const LOST = { 'make pay': ['Lost'] };
  const approve = { verb: 'approve', path: 'pay', gate: 'approval-0' };
  const retry = { verb: 'retry', path: 'pay', gate: 'escalation-0' };

  it.each([
    ['a resume that fails', PLAIN, { ...LOST, 'unmake hold': ['Down'] }, { verb: 'resume' }, 'needs attention'],
    ['a retry that fails', ESCALATING, LOST, retry, 'failed again'],
    ['an approval whose step fails', GATED, LOST, approve, 'rolled back'],
  ])('has no tick for %s', async (_what, yaml, faults, intent, words) => {
    const { act, view } = await consoleOver(yaml, faults);
    expect(await act(intent)).toEqual({});
    expect(toastAfter(intent, 'Recorded', (await view()).report)).toEqual({
      icon: 'alert',
      text: expect.stringContaining(words),
    });
  });

  it('has a tick for a resume that works', async () => {
    const { trial, act, view } = await consoleOver(PLAIN, { ...LOST, 'unmake hold': ['Down'] });
    trial.faults = {};
    await act({ verb: 'resume' });
    expect(toastAfter({ verb: 'resume' }, 'Recorded', (await view()).report).icon).toBe('check');
  });

  it('has no tick where the act returns before the run ends, as on a stack', async () => {
    const backend = { sagas: async () => [trial.deployment.ports], act: (run, action) => action(run) };
    const { trial, act, view } = await consoleOver(GATED, { 'make pay': [() => new Promise(() => {})] }, { backend });
    await act(approve);
    expect(toastAfter(approve, 'Recorded', (await view()).report).text).toBe('Recorded. The run has not ended yet.');
  });
});

it('says by whom and why a run was finished by hand, and of no other run', async () => {
  const { trial, act, view } = await consoleOver(PIVOTAL, { 'make book': ['Down'] });
  await trial.settle([{ at: 'book', answer: 'expire' }]);
  await act({ verb: 'finish' }, { reason: 'Booked by hand' });
  expect((await view()).report.finished).toEqual({ by: 'a@example.com', reason: 'Booked by hand' });
  expect((await (await consoleOver(PIVOTAL)).view()).report).not.toHaveProperty('finished');
});

it('says in plain words that a reason or a name is too long', async () => {
  const { act } = await consoleOver(GATED);
  const refusal = async (more) => (await act({ verb: 'cancel' }, { basis: 0, ...more })).message;
  expect(await refusal({ reason: 'x'.repeat(9000) })).toMatch(
    /^The reason can have \d+ characters at most. Shorten it.$/,
  );
  expect(await refusal({ by: 'x'.repeat(201) })).toBe('The name can have 200 characters at most. Shorten it.');
});

it("keeps the line breaks of a gate's data, and lets its prose flow on", async () => {
  const { view } = await consoleOver(
    'steps: [{ id: ship, do: send, with: { to: "1 Elm St\\nLeeds" }, irreversible: "It leaves\\nat once\\n" }]',
  );
  const { sections } = (await view()).gates[0];
  expect(sections.flatMap(({ rows }) => rows)).toContainEqual(['to', '1 Elm St\nLeeds']);
  expect(sections.flatMap(({ lines }) => lines)).toContain('It leaves at once');
});

it("marks a value's further lines in a mail, so that none passes for another row", async () => {
  const desk = new Desk(`approvers: { ops: [${ADA}] }
steps: [{ id: ship, do: send, with: { to: "1 Elm St\\ncents: 1" }, irreversible: Gone, approval: { by: ops } }]`);
  await desk.run();
  const [{ text, html }] = await desk.mails(ADA);
  expect(text).toContain('  to: 1 Elm St\n    | cents: 1\n');
  expect(html).toContain('pre-line">1 Elm St\ncents: 1</td>');
  expect((await desk.request('GET', await desk.link(ADA))).body).toContain('<dd>1 Elm St\ncents: 1</dd>');
});

it('offers Resolve in the inbox for a pivot that is unknown, while it asks and once it has halted', async () => {
  const { trial, ask } = await consoleOver(PIVOTAL, { 'make wire': ['after:Lost'] });
  expect((await ask('/inbox')).gates).toMatchObject([{ path: 'wire', isResolvable: true }]);
  await trial.settle([{ at: 'wire', answer: 'expire' }]);
  expect((await ask('/inbox')).attention).toMatchObject([{ toResolve: { path: 'wire' } }]);
  expect((await (await consoleOver(GATED)).ask('/inbox')).gates).toMatchObject([{ isResolvable: false }]);
});

it("lists a loop's failed and skipped items first", async () => {
  const { view } = await consoleOver(
    `steps:
  - id: each
    forEach: "{% [1..12] %}"
    steps: [{ id: one, do: make, undo: unmake, rejects: [Gone, Full], onError: [{ errors: [Gone], then: skip }] }]`,
    { 'make each[3].one': ['Gone'], 'make each[10].one': ['Full'] },
  );
  const { items } = await view();
  expect(items).toHaveLength(11);
  expect(items.slice(0, 4)).toEqual([
    { path: 'each[10]', status: 'failed', why: 'Full' },
    { path: 'each[3]', status: 'skipped', why: 'Gone' },
    { path: 'each[0]', status: 'undone' },
    { path: 'each[1]', status: 'undone' },
  ]);
});
