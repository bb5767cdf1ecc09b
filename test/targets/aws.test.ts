import { expect, test } from 'vitest';
import { scripted, serveAws, statuses, trialOf } from './loopback';

const calling = (aws, parameters, step = '') =>
  trialOf(
    `
actions: { call: { aws: "${aws}", resources: ["*"] } }
vars: { parameters: null }
output: "{% $steps.a %}"
steps:
  - { id: a, do: call, with: "{% $vars.parameters %}", undo: unmake, ${step} }`,
    { vars: { parameters } },
  );

const PUT = { TableName: 'things', Item: { id: { S: '1' } } };
const REJECTS = 'rejects: [ConditionalCheckFailedException]';
const conditionFailed = [400, { __type: 'com.amazonaws.dynamodb.v20120810#ConditionalCheckFailedException' }];

test('an error has the name that AWS gives it', async () => {
  await serveAws(() => conditionFailed);
  const report = await calling('dynamodb:putItem', PUT, REJECTS).run();
  expect({ error: report.failure.error, stepStatus: statuses(report).a }).toEqual({
    error: 'ConditionalCheckFailedException',
    stepStatus: 'not-done',
  });
});

test('a write that fails against its own lost success is undone', async () => {
  await serveAws(scripted('drop', conditionFailed));
  expect(statuses(await calling('dynamodb:putItem', PUT, REJECTS).run()).a).toBe('undone');
});

test.each([['drop'], [[500, { __type: 'InternalServerError' }]]])(
  'a call that is not idempotent is sent once after %j',
  async (answer) => {
    const aws = await serveAws(scripted(answer));
    await calling('dynamodb:putItem', PUT, 'idempotent: false').run();
    expect(aws.requests).toHaveLength(1);
  },
);

test.each([
  ['dynamodb:transactWriteItems', { TransactItems: [{ Put: PUT }] }],
  ['secretsmanager:createSecret', { Name: 'a' }],
])("%s gets its idempotency token from the step's key", async (operation, parameters) => {
  const aws = await serveAws(scripted('drop', [200, {}]));
  await calling(operation, parameters).run();
  await calling(operation, { ...parameters, ClientRequestToken: 'my own' }).run();
  const [first, second, own] = aws.requests.map(({ body }) => JSON.parse(body).ClientRequestToken);
  expect(first).toHaveLength(36);
  expect({ second, own }).toEqual({ second: first, own: 'my own' });
});

test('bytes go in and come out as $base64', async () => {
  const aws = await serveAws(() => [200, { Attributes: { raw: { B: '/wA=' } } }]);
  const raw = { B: { $base64: '/wA=' } };
  const { output } = await calling('DynamoDB:PutItem', { ...PUT, Item: { raw } }).run();
  expect(JSON.parse(aws.requests[0].body).Item).toEqual({ raw: { B: '/wA=' } });
  expect(output).toEqual({ Attributes: { raw } });
});

test('a stream is read as text, and a date is written as text', async () => {
  await serveAws(() => [200, 'hello', { 'last-modified': 'Thu, 01 Jan 2026 00:00:00 GMT' }]);
  const { output } = await calling('s3:getObject', { Bucket: 'files', Key: 'a' }).run();
  expect(output).toMatchObject({ Body: 'hello', LastModified: '2026-01-01T00:00:00.000Z' });
});

test('a stream that is too large fails its step', async () => {
  await serveAws(() => [200, 'x'.repeat(2_000_000)]);
  expect((await calling('s3:getObject', { Bucket: 'files', Key: 'a' }).run()).failure.error).toBe(
    'Saga.OutputTooLarge',
  );
});

test('lambda:invoke of a function that throws is a failure', async () => {
  await serveAws(() => [200, { errorType: 'Boom' }, { 'x-amz-function-error': 'Unhandled' }]);
  expect((await calling('lambda:invoke', { FunctionName: 'f' }).run()).failure.error).toBe('Boom');
});

test.each([
  ['dynamodb:putItme', {}, 'has no operation "putItme"'],
  ['dynamo:putItem', {}, 'no package @aws-sdk/client-dynamo'],
  ['dynamodb:putItem', [1], 'an object of parameters'],
])('%s with %j sends nothing, and says why', async (operation, parameters, message) => {
  const report = await calling(operation, parameters).run();
  expect({ message: report.failure.message, stepStatus: statuses(report).a }).toEqual({
    message: expect.stringContaining(message),
    stepStatus: 'not-done',
  });
});

const retention = (RetainUntilDate) => ({
  Bucket: 'files',
  Key: 'k',
  Retention: { Mode: 'GOVERNANCE', RetainUntilDate },
});

test.each([
  ['2030-01-31T00:00:00Z', '2030-01-31T00:00:00Z'],
  ['2030-01-31T02:30:00+02:00', '2030-01-31T00:30:00Z'],
  ['2030-01-31T08:00', '2030-01-31T08:00:00Z'],
  ['2030-01-31', '2030-01-31T00:00:00Z'],
])('the ISO text %s is a date where the operation takes a timestamp', async (text, sent) => {
  const aws = await serveAws(() => [200]);
  expect((await calling('s3:putObjectRetention', retention(text)).run()).outcome).toBe('committed');
  expect(aws.requests[0].body).toContain(`<RetainUntilDate>${sent}<`);
});

test('ISO text is converted inside a list, and stays text where the operation takes text', async () => {
  const aws = await serveAws(() => [200]);
  const time = '2030-01-31T00:00:00+00:00';
  const Rules = [{ ID: time, Status: 'Enabled', Transitions: [{ Date: time, StorageClass: 'GLACIER' }] }];
  await calling('s3:putBucketLifecycleConfiguration', { Bucket: 'files', LifecycleConfiguration: { Rules } }).run();
  expect(aws.requests[0].body).toContain(`<ID>${time}</ID>`);
  expect(aws.requests[0].body).toContain('<Date>2030-01-31T00:00:00Z</Date>');
});

test.each([
  ['a day that there is not', retention('2030-02-31T00:00:00Z'), 'Retention.RetainUntilDate takes a time'],
  ['words for a time', retention('next week'), 'Retention.RetainUntilDate takes a time'],
  ['a $date that is none', retention({ $date: 'soon' }), '$date takes a time'],
  ['no value for a part of its path', { Bucket: 'files' }, 'was not sent'],
])('a request with %s is not sent, and needs no undo', async (_title, parameters, words) => {
  const aws = await serveAws(() => [200]);
  const report = await calling('s3:putObjectRetention', parameters).run();
  expect({ failure: report.failure, steps: statuses(report), sent: aws.lines() }).toMatchObject({
    failure: { error: 'Saga.InvalidRequest', message: expect.stringContaining(words) },
    steps: { a: 'not-done' },
    sent: [],
  });
});
