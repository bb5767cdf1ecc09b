import { expect, test } from 'vitest';
import { scripted, serveAws, statuses, trialOf } from './loopback';

const ARN = 'arn:aws:lambda:eu-west-1:111111111111:function:charge';
const threw = (errorType) => [200, { errorType, errorMessage: 'No.' }, { 'x-amz-function-error': 'Unhandled' }];

const charging = (step = '') =>
  trialOf(
    `
actions:
  charge: { lambda: "${ARN}" }
  giveBack: { lambda: refunds }
steps:
  - { id: a, do: charge, undo: { do: giveBack, tolerates: [ResourceNotFoundException] }, ${step} }
  - { id: b, do: make, undo: unmake, rejects: [No], approval: { timeout: 1h } }`,
    { vars: { 'lambda:refunds': `${ARN}-refunds` } },
  );
const REJECT = [{ at: 'b', answer: 'reject' }];

test('a function gets { input, context }, and its undo learns what it did', async () => {
  const lambda = await serveAws(() => [200, { receipt: 9 }]);
  expect((await charging().run({}, REJECT)).outcome).toBe('rolled-back');
  const [charge, refund] = lambda.requests.map(({ body }) => JSON.parse(body));
  expect(charge).toMatchObject({ input: { id: 'r1' }, context: { run: 'r1', step: 'a', attempt: 1 } });
  expect(refund.context.undoing).toEqual({ key: charge.context.key, status: 'done', output: { receipt: 9 } });
  expect(lambda.requests[0].headers.authorization).toContain('/eu-west-1/lambda/');
});

test.each(['CardDeclined', 'com.example.CardDeclined', 'Function<CardDeclined>'])(
  'the error type %s matches CardDeclined',
  async (errorType) => {
    await serveAws(() => threw(errorType));
    const report = await charging('rejects: [CardDeclined]').run();
    expect({ message: report.failure.message, stepStatus: statuses(report).a }).toEqual({
      message: 'No.',
      stepStatus: 'not-done',
    });
  },
);

test('a refusal that follows a lost reply proves nothing', async () => {
  await serveAws(scripted('drop', threw('CardDeclined'), [200, {}]));
  expect(statuses(await charging('rejects: [CardDeclined]').run()).a).toBe('undone');
});

test('an undo whose function is missing has not undone anything, whatever it tolerates', async () => {
  await serveAws(scripted([200, {}], [404, {}, { 'x-amzn-errortype': 'ResourceNotFoundException' }]));
  const { outcome, leftovers } = await charging().run({}, REJECT);
  expect({ outcome, leftoverReason: leftovers[0].reason }).toEqual({
    outcome: 'needs-attention',
    leftoverReason: expect.stringContaining('Lambda.ResourceNotFoundException'),
  });
});

test('a run undoes through the function that was bound when it opened', async () => {
  const lambda = await serveAws();
  const trial = charging();
  await trial.run();
  trial.deployment.ports = { ...trial.deployment.ports, vars: { 'lambda:refunds': `${ARN}-other` } };
  await trial.settle(REJECT);
  expect(decodeURIComponent(lambda.requests[1].url)).toContain(`${ARN}-refunds/`);
});
