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
  expect([aws.requests, (await ledger('show', 'r1', '--json')).error]).toEqual([[], 'Saga.UnknownRun']);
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
  expect([(await reject('--real-targets')).outcome, aws.requests.length]).toEqual(['rolled-back', 2]);
});

test('an http target needs no flag, and takes its secret from the environment', async () => {
  const [api, aws] = [await serve(), await serveAws()];
  vi.stubEnv('SAGA_SECRET_KEY', 'local-token');
  const { run, write, stateText } = project(
    `vars: { api: "" }${onAws(`http: { url: "{% $vars.api %}", secret: key }`)}`,
  );
  write('stand-ins.mjs', 'export const another = () => 1;');
  expect((await run({}, '--var', `api=${api.url}`, '--approve', 'all')).outcome).toBe('committed');
  expect([api.requests[0].headers.authorization, aws.requests]).toEqual(['Bearer local-token', []]);
  expect(stateText()).not.toContain('local-token');
});
