import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { SagaError } from '../../lib/contract/errors';
import { Workspace } from '../../lib/local/workspace';
import { locateRun } from '../../lib/runtime/operate/backend';
import { project } from '../support/cli';
import { pointSdkAt, serve } from '../targets/loopback';

const ANNOUNCEMENT = /A request of hotel may still reach its target, so waits take real time for up to \d/g;
const announcements = ({ stderr }) => stderr.match(ANNOUNCEMENT)?.length ?? 0;

/** Answers a booking with 504 at once, or not at all, and makes it `lateMs` later. */
async function lateBookings(lateMs, answer = [504]) {
  const live = new Set();
  const landings = [];
  const api = await serve(({ method, url, headers }) => {
    if (method === 'DELETE') return [live.delete(url.split('/')[2]) ? 204 : 404];
    landings.push(new Promise((landed) => setTimeout(() => landed(live.add(headers['idempotency-key'])), lateMs)));
    return answer;
  });
  return { ...api, remaining: () => Promise.all(landings).then(() => [...live]) };
}

const hotel = (url, options, book = `http: { url: "${url}/bookings" }`) => `
approvers: { ops: [ops@example.com] }
escalation: { to: ops }
actions:
  book: { ${book} }
  cancel: { http: { method: DELETE, url: "${url}/bookings/{key}" } }
steps:
  - { id: hotel, do: book, undo: { do: cancel, with: { key: "{% $undoing.key %}" }, tolerates: [Http.404] }, ${options} }`;

const SHORT = 'timeout: 1s, settle: 1s, retry: { attempts: 1 }';
/** A test that waited this out would run out of time. */
const LONG = 'timeout: 10m, settle: 1h, retry: { attempts: 2 }';
const ESCALATES = 'onError: [{ then: escalate }]';

test('a booking that lands late is undone, and the command says once why it waits', async () => {
  const api = await lateBookings(1000);
  const result = await project(hotel(api.url, SHORT)).run();
  expect({ outcome: result.outcome, live: await api.remaining(), lines: announcements(result) }).toEqual({
    outcome: 'rolled-back',
    live: [],
    lines: 1,
  });
});

test.each([
  ['fetch', (url) => `await fetch('${url}/bookings', { method: 'POST', headers: { 'idempotency-key': key } })`],
  [
    'a child that it waits for',
    (url) =>
      `execFileSync(process.execPath, ['-e', "fetch('${url}/bookings', { method: 'POST', headers: { 'idempotency-key': '" + key + "' } })"])`,
  ],
])('so is one that a handler sent with %s', async (_how, send) => {
  const api = await lateBookings(1000);
  const { run, write } = project(
    hotel(api.url, SHORT.replace('timeout: 1s', 'timeout: 2s'), 'handler: ./book.mjs#book'),
  );
  write(
    'book.mjs',
    `import { execFileSync } from 'node:child_process';
    export async function book(_input, { key }) { ${send(api.url)}; throw new Error('Gateway timeout'); }`,
  );
  const result = await run();
  expect({ outcome: result.outcome, live: await api.remaining(), lines: announcements(result) }).toEqual({
    outcome: 'rolled-back',
    live: [],
    lines: 1,
  });
});

test('the wait carries over to the command that rolls the run back', async () => {
  const api = await lateBookings(1500);
  const { run, ledger } = project(hotel(api.url, `${SHORT}, ${ESCALATES}`));
  expect((await run()).outcome).toBe('waiting');
  const { outcome } = await ledger('cancel', 'r1', '--json');
  expect({ outcome, live: await api.remaining() }).toEqual({ outcome: 'rolled-back', live: [] });
});

test('a gate that is made to expire does not skip the wait', async () => {
  const api = await lateBookings(1000);
  const { outcome } = await project(hotel(api.url, `${SHORT}, ${ESCALATES}`)).run({}, '--expire', 'hotel');
  expect({ outcome, live: await api.remaining() }).toEqual({ outcome: 'rolled-back', live: [] });
});

test('the wait carries over from a command that was killed during the request', async () => {
  // Later than the killed command's lock goes stale.
  const api = await lateBookings(7500, null);
  const { file, ledger } = project(hotel(api.url, 'timeout: 3s, settle: 5s, retry: { attempts: 1 }'));
  const args = ['run', file, '--input', '{"id":"r1"}', '--state', join(dirname(file), 'state')];
  const child = spawn(process.execPath, ['-r', './scripts/from-source.cjs', 'bin/saga.ts', ...args]);
  await vi.waitUntil(() => api.requests.length > 0, { timeout: 100_000 });
  child.kill('SIGKILL');
  await once(child, 'exit');
  const { outcome } = await ledger('cancel', 'r1', '--json');
  expect({ outcome, live: await api.remaining() }).toEqual({ outcome: 'rolled-back', live: [] });
});

test("a retry's pause is real, and the run returns as soon as it commits", async () => {
  let isReady = false;
  const api = await serve(() => {
    setTimeout(() => (isReady = true), 500);
    return isReady ? [200, {}] : [503];
  });
  const retried = 'timeout: 10m, settle: 1h, retry: { attempts: 2, interval: 1s, jitter: false }';
  expect((await project(hotel(api.url, retried)).run()).outcome).toBe('committed');
});

test('a run that stops at a gate returns at once', async () => {
  const api = await serve(() => [503]);
  const result = await project(hotel(api.url, `timeout: 10m, retry: { attempts: 1 }, ${ESCALATES}`)).run();
  expect({ outcome: result.outcome, lines: announcements(result) }).toEqual({ outcome: 'waiting', lines: 0 });
});

const CLOSED = 'http://127.0.0.1:2';

test.each([
  ['an injected failure', undefined, ['--fail', 'hotel']],
  ['a reply that --fail lost', undefined, ['--fail', 'hotel@after']],
  ['a refused connection', `http: { url: "${CLOSED}/" }`, []],
  ['a port that fetch does not use', 'http: { url: "http://127.0.0.1:1/" }', []],
  ['a refused connection to AWS', 'aws: "dynamodb:listTables", resources: ["*"]', ['--real-targets']],
  ['a refused connection to Lambda', 'lambda: "arn:aws:lambda:us-east-1:111111111111:function:f"', ['--real-targets']],
  ['a TypeScript handler that stayed within its thread', 'handler: ./book.ts#inMemory', []],
  ['a handler whose connection was refused', 'handler: ./book.ts#refused', []],
])('nothing is waited for after %s', async (_what, book, flags) => {
  pointSdkAt(CLOSED);
  const api = await serve();
  const { run, write } = project(hotel(api.url, LONG, book));
  write(
    'book.ts',
    `export const inMemory = (): never => { throw new Error('Down'); };
    export const refused = (): unknown => fetch('${CLOSED}');`,
  );
  const result = await run({}, ...flags);
  expect({ outcome: result.outcome, lines: announcements(result) }).toEqual({ outcome: 'rolled-back', lines: 0 });
});

async function waitingAfter(...flags) {
  const api = await serve(() => [503]);
  const { run, file } = project(hotel(api.url, `timeout: 10m, retry: { attempts: 1 }, ${ESCALATES}`));
  await run({}, ...flags);
  const workspace = new Workspace(join(dirname(file), 'state'));
  const quietAtMs = Date.now() + 600_000;
  const onceQuiet = async (now) => {
    if (now() < quietAtMs) throw Object.assign(new SagaError('Saga.Refused', 'Not quiet yet.'), { quietAtMs });
    return 'allowed';
  };
  const found = await locateRun(workspace, 'r1');
  return {
    rehearse: () => workspace.rehearse(found, onceQuiet),
    act: () => workspace.act(found, ({ ports }) => onceQuiet(ports.now)),
    isPastQuiet: () => workspace.act(found, async ({ ports }) => ports.now() >= quietAtMs),
  };
}

test("what is refused until a step is quiet moves the run's clock, and its rehearsal does not", async () => {
  const { rehearse, act, isPastQuiet } = await waitingAfter('--fail', 'hotel');
  expect({ answer: await rehearse(), hasMoved: await isPastQuiet() }).toEqual({ answer: 'allowed', hasMoved: false });
  expect({ answer: await act(), hasMoved: await isPastQuiet() }).toEqual({ answer: 'allowed', hasMoved: true });
});

test('it stays refused while a real request may be in flight', async () => {
  const { rehearse, act } = await waitingAfter();
  await expect(rehearse()).rejects.toThrow('Not quiet yet.');
  await expect(act()).rejects.toThrow('Not quiet yet.');
});
