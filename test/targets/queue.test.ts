import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { converseByScript } from '../../lib/model/scripted';
import { completeJob, declineJob, failJob, heartbeatJob } from '../../lib/runtime/operate/jobs';
import { cancel, undo } from '../../lib/runtime/operate/operations';
import { resolve } from '../../lib/runtime/operate/resolve';
import { OPERATOR } from '../support/trial';
import { serveAws, statuses, trialOf } from './loopback';

const MINUTE = 60_000;

/** A saga on a queue, and the test as its worker. */
async function queued(steps, { action = 'heartbeat: 5m', queue = 'jobs', onSend, model } = {}) {
  const sent = [];
  await serveAws(async ({ body }, response) => {
    const message = JSON.parse(body);
    sent.push({ ...message, ...JSON.parse(message.MessageBody), atMs: trial.clock.now() });
    if ((await onSend?.(sent.at(-1), worker)) === 'drop') return void response.destroy();
    return [200, { MD5OfMessageBody: createHash('md5').update(message.MessageBody).digest('hex') }];
  });
  const settings = `queue: "arn:aws:sqs:us-east-1:111111111111:${queue}", timeout: 6h, ${action}`;
  const trial = trialOf(
    `
actions:
  render: { ${settings} }
  erase: { ${settings} }
output: "{% $steps.a %}"
steps:
${steps}`,
    { converse: model && converseByScript(model) },
  );
  const as = (verb) => (job, value) => verb(trial.deployment.ports, job.MessageBody, value);
  const worker = { complete: as(completeJob), fail: as(failJob), heartbeat: as(heartbeatJob), decline: as(declineJob) };
  const pass = (ms) => {
    trial.clock.at(trial.clock.now() + ms, () => {});
    return trial.settle();
  };
  await trial.run();
  return { trial, sent, worker, pass };
}

const ONCE = '  - { id: a, do: render, undo: unmake, retry: { attempts: 1 }, rejects: [BadFile] }';

test('a worker that keeps its heartbeat may take hours, and its answer is the output', async () => {
  const { trial, sent, worker, pass } = await queued(ONCE);
  const before = trial.deployment.executions[0].data.transitions;
  for (let beat = 0; beat < 30; beat++) {
    await pass(4 * MINUTE);
    expect(await worker.heartbeat(sent[0])).toBe(true);
  }
  expect(trial.deployment.executions[0].data.transitions).toBe(before);
  await worker.complete(sent[0], { pages: 3 });
  expect(await trial.settle()).toMatchObject({ outcome: 'committed', output: { pages: 3 } });
  expect(sent).toMatchObject([
    { QueueUrl: 'https://sqs.us-east-1.amazonaws.com/111111111111/jobs', input: { id: 'r1' } },
  ]);
});

test('the message holds no task token', async () => {
  const { trial, sent } = await queued(ONCE);
  const { token } = trial.deployment.executions[0].data.threads.find(({ phase }) => phase.token).phase;
  expect(sent[0].MessageBody).not.toContain(token);
});

test('an answer that comes before the sending has returned is not missed', async () => {
  const { trial } = await queued(ONCE, { onSend: (job, worker) => worker.complete(job, 'quick') });
  expect((await trial.settle()).output).toBe('quick');
});

test("a worker's listed error proves that nothing happened", async () => {
  const { trial, sent, worker } = await queued(ONCE);
  await worker.fail(sent[0], 'BadFile');
  expect({ stepStatus: statuses(await trial.settle()).a, calls: trial.calls }).toEqual({
    stepStatus: 'not-done',
    calls: [],
  });
});

test("a failed job is sent again with the same key, after the policy's interval", async () => {
  const steps = '  - { id: a, do: render, undo: unmake, retry: { attempts: 2, interval: 10m } }';
  const { trial, sent, worker } = await queued(steps, { queue: 'jobs.fifo' });
  await worker.fail(sent[0], new TypeError('Oops'));
  await trial.settle();
  expect(sent[1].atMs - sent[0].atMs).toBeGreaterThanOrEqual(10 * MINUTE);
  expect(sent[1].context).toEqual({ ...sent[0].context, attempt: 2 });
  expect(sent[1].MessageDeduplicationId).not.toBe(sent[0].MessageDeduplicationId);
  await worker.fail(sent[1], new TypeError('Oops'));
  expect(await trial.settle()).toMatchObject({ outcome: 'rolled-back', failure: { error: 'TypeError' } });
});

test('a worker can be polled', async () => {
  const steps = '  - { id: a, do: render, readOnly: true, until: "{% $output = 12 %}", every: 1h }';
  let polls = 0;
  const { trial, sent } = await queued(steps, { onSend: (job, worker) => worker.complete(job, ++polls) });
  expect((await trial.settle()).output).toBe(12);
  expect(sent[1].atMs - sent[0].atMs).toBeGreaterThanOrEqual(60 * MINUTE);
});

test.each([
  ['heartbeat: 5m', 4, 2, 'Saga.HeartbeatMissed'],
  ['', 359, 2, 'Saga.Timeout'],
])('a silent worker (%s) leaves the step unknown, and it is undone', async (action, quiet, more, error) => {
  const { trial, sent, worker, pass } = await queued(ONCE, { action });
  await pass(quiet * MINUTE);
  expect(trial.calls).toEqual([]);
  expect(await pass(more * MINUTE)).toMatchObject({ outcome: 'rolled-back', failure: { error } });
  expect(trial.log).toMatchObject([{ call: 'unmake a', undoing: { status: 'unknown' } }]);
  expect(await worker.heartbeat(sent[0])).toBe(false);
});

test.each([
  ['a missed heartbeat', {}, ({ pass }) => pass(6 * MINUTE)],
  ['a sending that seemed to fail', { onSend: () => 'drop' }, () => {}],
  ['a refusal of the same message', {}, ({ worker, sent }) => worker.fail(sent[0], 'BadFile')],
])('an answer after %s is a late effect, which is undone', async (_case, options, giveUp) => {
  const saga = await queued(ONCE, options);
  const { trial, sent, worker } = saga;
  await giveUp(saga);
  expect((await trial.settle()).outcome).toBe('rolled-back');
  const undos = trial.calls.length;
  await worker.complete(sent[0], 'late');
  expect((await trial.settle()).outcome).toBe('rolled-back');
  expect(trial.log.slice(undos)).toMatchObject([{ call: 'unmake a', undoing: { status: 'done', output: 'late' } }]);
});

test("one delivery's late failure does not hide another's late success", async () => {
  const { trial, sent, worker, pass } = await queued(ONCE);
  await pass(6 * MINUTE);
  await worker.fail(sent[0], 'Oops');
  await trial.settle();
  await worker.complete(sent[0], 'late');
  expect((await trial.settle()).outcome).toBe('rolled-back');
  expect(trial.log.map(({ undoing }) => undoing.status)).toEqual(['unknown', 'unknown', 'done']);
});

test('a declined job is unknown at once, and declining it late undoes nothing twice', async () => {
  const [open, expired] = [await queued(ONCE), await queued(ONCE)];
  await expired.pass(6 * MINUTE);
  for (const { trial, sent, worker } of [open, expired]) {
    await worker.decline(sent[0]);
    expect({ outcome: (await trial.settle()).outcome, calls: trial.calls }).toEqual({
      outcome: 'rolled-back',
      calls: ['unmake a'],
    });
  }
});

test('a second answer changes nothing', async () => {
  const { trial, sent, worker } = await queued(ONCE);
  await worker.complete(sent[0], 'first');
  await worker.complete(sent[0], 'second');
  await worker.fail(sent[0], 'Oops');
  expect(await trial.settle()).toMatchObject({ outcome: 'committed', output: 'first', leftovers: [] });
});

test('a cancel tells the worker, and undoes nothing until it has answered', async () => {
  const { trial, sent, worker } = await queued(ONCE);
  await cancel(await trial.find(), OPERATOR);
  expect({ isStillWanted: await worker.heartbeat(sent[0]), calls: trial.calls }).toEqual({
    isStillWanted: false,
    calls: [],
  });
  await worker.complete(sent[0], 'done');
  expect((await trial.settle()).outcome).toBe('rolled-back');
  expect(trial.log).toMatchObject([{ call: 'unmake a', undoing: { status: 'done' } }]);
});

test.each([
  ['answers', ({ worker, sent }) => worker.complete(sent[0], 'done'), 'done', 3],
  ['has been silent until its timeout', () => {}, 'unknown', 360],
])('a stopped execution is rolled back once its worker %s, and not before', async (_case, end, status, minutes) => {
  const saga = await queued(ONCE);
  const { trial } = saga;
  const startMs = trial.clock.now();
  trial.deployment.executions[0].stop();
  trial.clock.at(startMs + 3 * MINUTE, () => trial.clock.track(Promise.resolve(end(saga))), true);
  expect((await trial.settle()).outcome).toBe('rolled-back');
  expect(trial.log).toMatchObject([{ call: 'unmake a', undoing: { status } }]);
  expect(trial.log[0].atMs - startMs).toBeGreaterThan(minutes * MINUTE);
  expect(trial.log[0].atMs - startMs).toBeLessThan((minutes + 12) * MINUTE);
});

const UNDONE_BY_WORKER = '  - { id: a, do: make, undo: { do: erase, tolerates: [Gone], retry: { attempts: 2 } } }';

test('a worker undoes a step, and may say that it was already gone', async () => {
  const { trial, sent, worker } = await queued(
    `${UNDONE_BY_WORKER}\n  - { id: b, do: send, readOnly: true, check: false }`,
  );
  expect(sent).toMatchObject([{ action: 'erase', context: { undoing: { key: trial.log[0].key } } }]);
  expect((await trial.settle()).outcome).not.toBe('rolled-back');
  await worker.fail(sent[0], 'Gone');
  expect((await trial.settle()).outcome).toBe('rolled-back');
});

test('the recovery machine waits for a worker too, and tells a person if it never answers', async () => {
  const { trial, sent, worker, pass } = await queued(UNDONE_BY_WORKER);
  await trial.act(undo);
  await pass(4 * MINUTE);
  expect(await worker.heartbeat(sent[0])).toBe(true);
  await pass(4 * MINUTE);
  expect(sent).toHaveLength(1);
  expect(await pass(10 * MINUTE)).toMatchObject({ outcome: 'needs-attention', leftovers: [{ path: 'a' }] });
  expect(sent).toHaveLength(2);
});

test('the recovery machine finishes once the worker has answered', async () => {
  const { trial, sent, worker } = await queued(UNDONE_BY_WORKER);
  await trial.act(undo);
  await worker.complete(sent[0]);
  expect((await trial.settle()).outcome).toBe('rolled-back');
});

test("a worker can be an agent's tool", async () => {
  const steps = `
  - id: a
    agent: { model: m, goal: Render it, tools: [{ do: render, undo: unmake }] }
    check: "{% $calls[0].output.pages = 3 %}"
risk: low`;
  const model = { a: [{ tool: 'render', input: { file: 'x' } }, 'Rendered.'] };
  const { trial, sent, worker } = await queued(steps, { action: 'input: { type: object }', model });
  expect(sent).toMatchObject([{ input: { file: 'x' } }]);
  await worker.complete(sent[0], { pages: 3 });
  expect(await trial.settle()).toMatchObject({ outcome: 'committed', output: 'Rendered.' });
});

test.each([
  [() => 'hello', 'This is not a job'],
  [(ref) => ({ ref: { ...ref, saga: 'Other/trial' } }), 'The job is from Other/trial'],
  [(ref) => ({ ref: { ...ref, attempt: 2 } }), 'sent no such job'],
])('an answer to something that is no job of this saga is refused', async (change, message) => {
  const { trial, sent } = await queued(ONCE);
  await expect(completeJob(trial.deployment.ports, change(sent[0].ref), 1)).rejects.toThrow(message);
});

test('a second delivery that fails with the same error after the undo has the step undone again', async () => {
  const { trial, sent, worker, pass } = await queued(ONCE);
  await worker.fail(sent[0], 'Crashed');
  await worker.fail(sent[0], 'Crashed');
  await pass(0);
  expect(trial.calls).toEqual(['unmake a']);
  for (const undos of [2, 3]) {
    await worker.fail(sent[0], 'Crashed');
    expect({ outcome: (await pass(0)).outcome, undos: trial.calls.length }).toEqual({ outcome: 'rolled-back', undos });
  }
});

test.each([
  ['no delivery had begun is undone at once', false, 0],
  ['an earlier delivery had begun is undone once that has had its time', true, 360],
])('a declined job of which %s', async (_, hasBegun, minutes) => {
  const { trial, sent, worker, pass } = await queued(ONCE);
  if (hasBegun) await worker.heartbeat(sent[0]);
  await worker.decline(sent[0]);
  await pass(0);
  expect(Math.round((trial.log[0].atMs - sent[0].atMs) / MINUTE)).toBe(minutes);
});

test('a late effect under an earlier key stays listed when a person resolves the retry', async () => {
  const step = '  - { id: a, do: render, undo: unmake, idempotent: false, onError: [{ then: escalate }] }';
  const { trial, sent, worker } = await queued(step);
  await worker.fail(sent[0], 'Crashed');
  await trial.settle([{ at: 'a', answer: 'retry' }]);
  await worker.fail(sent[1], 'Crashed');
  await trial.settle();
  await worker.complete(sent[0], 'first');
  const report = await trial.act((run, who) => resolve(run, { path: 'a', as: 'done' }, who));
  expect(report).toMatchObject({ outcome: 'committed', leftovers: [{ path: 'a', declared: false }] });
  expect((await trial.act(undo)).outcome).toBe('needs-attention');
});
