import { expect, test, vi } from 'vitest';
import { project } from '../support/cli';
import { serve, serveAws } from './loopback';

const onAws = (target) => `
approvers: { ops: [ops@example.com] }
escalation: { to: ops }
actions:
  put: { ${target} }
steps:
  - { id: first, do: make, undo: unmake }
  - { id: a, do: put, with: { TableName: things }, undo: put }
  - { id: b, do: send, irreversible: It is sent }`;

const AWS = 'aws: "dynamodb:describeTable", resources: ["*"]';

test.each([
  [AWS, [], 'real AWS account'],
  ['lambda: "arn:aws:lambda:us-east-1:111111111111:function:f"', [], '--real-targets'],
  ['http: { url: "http://127.0.0.1:1/", secret: billing/api-key }', [], 'SAGA_SECRET_BILLING_API_KEY'],
  ['queue: jobs', ['--real-targets'], 'stand-ins.ts'],
  ['lambda: charge', ['--real-targets'], 'Write an ARN'],
  ['aws: "dynamodb:putItme", resources: ["*"]', ['--real-targets'], 'no operation "putItme"'],
])('%s with %j is refused before anything runs', async (target, flags, advice) => {
  const aws = await serveAws();
  const { run, ledger } = project(onAws(target));
  expect(await run({}, ...flags)).toMatchObject({ exit: 2, message: expect.stringContaining(advice) });
  expect({ awsRequests: aws.requests, showError: (await ledger('show', 'r1', '--json')).error }).toEqual({
    awsRequests: [],
    showError: 'Saga.UnknownRun',
  });
});

test.each([AWS, 'queue: jobs'])('a stand-in answers for %s, and the command says so', async (target) => {
  const aws = await serveAws();
  const { run, write } = project(onAws(target));
  write('stand-ins.mjs', 'export const put = () => 1;');
  const result = await run({}, '--approve', 'all');
  expect(result).toMatchObject({ outcome: 'committed', stderr: expect.stringContaining('Stand-ins answer for put') });
  expect(aws.requests).toEqual([]);
});

test('a real effect is not undone by a stand-in', async () => {
  const aws = await serveAws();
  const { run, write, ledger } = project(onAws(AWS));
  write('stand-ins.mjs', 'export const put = () => 1;');
  expect((await run({}, '--real-targets')).outcome).toBe('waiting');
  const reject = (...flags) => ledger('reject', 'r1', 'b', '--reason', 'No', '--json', ...flags);
  expect(await reject()).toMatchObject({ exit: 2, message: expect.stringContaining('--real-targets') });
  expect({ outcome: (await reject('--real-targets')).outcome, awsRequestCount: aws.requests.length }).toEqual({
    outcome: 'rolled-back',
    awsRequestCount: 2,
  });
});

test('an http target needs no flag, and takes its secret from the environment', async () => {
  const [api, aws] = [await serve(), await serveAws()];
  vi.stubEnv('SAGA_SECRET_KEY', 'local-token');
  const { run, write, stateText } = project(
    `vars: { api: "" }${onAws(`http: { url: "{% $vars.api %}", secret: key }`)}`,
  );
  write('stand-ins.mjs', 'export const another = () => 1;');
  expect((await run({}, '--var', `api=${api.url}`, '--approve', 'all')).outcome).toBe('committed');
  expect({ authorization: api.requests[0].headers.authorization, awsRequests: aws.requests }).toEqual({
    authorization: 'Bearer local-token',
    awsRequests: [],
  });
  expect(stateText()).not.toContain('local-token');
});

/** A booking that waits at a gate, against a service that keeps its own books. */
async function booking() {
  const live = new Set();
  const api = await serve(({ method }) => [200, { done: !!(method === 'POST' ? live.add('b1') : live.delete('b1')) }]);
  const folder = project(`
approvers: { ops: [ops@example.com] }
escalation: { to: ops }
actions:
  book: { http: { url: "${api.url}/bookings" } }
  cancel: { http: { method: DELETE, url: "${api.url}/bookings/b1" } }
steps:
  - { id: a, do: book, undo: cancel }
  - { id: b, do: send, irreversible: It is sent }`);
  const standIns = (...names) =>
    folder.write('stand-ins.mjs', names.map((name) => `export const ${name} = () => 1;`).join('\n'));
  return { ...folder, api, live, standIns, cancel: () => folder.ledger('cancel', 'r1', '--json') };
}

test('a stand-in that is added in the middle of a run is refused, and the real undo runs once it is gone', async () => {
  const { run, cancel, standIns, live } = await booking();
  await run();
  standIns('book', 'cancel');
  expect(await cancel()).toMatchObject({ exit: 2, message: expect.stringContaining('began without a stand-in for') });
  standIns();
  expect({ outcome: (await cancel()).outcome, live: [...live] }).toEqual({ outcome: 'rolled-back', live: [] });
});

test('a real target is not asked to undo what a removed stand-in did', async () => {
  const { run, cancel, standIns, api } = await booking();
  standIns('book', 'cancel');
  await run();
  standIns();
  expect(await cancel()).toMatchObject({ exit: 2, message: expect.stringContaining('began with a stand-in for') });
  expect(api.lines()).toEqual([]);
});

test('a real step whose undo has a stand-in is refused before it runs', async () => {
  const { run, standIns, api } = await booking();
  standIns('cancel');
  expect(await run()).toMatchObject({ exit: 2, message: expect.stringContaining('would not see its effect') });
  expect(api.lines()).toEqual([]);
});
