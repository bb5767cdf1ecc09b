import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { completeJob } from '../../lib/runtime/operate/jobs';
import { serve, serveAws, statuses, trialOf } from './loopback';

const THEN_FAIL = '{ id: last, do: look, readOnly: true, check: false }';

test('a payment API that refunds by its own id is searched by the key, which is not sent as Idempotency-Key', async () => {
  const charges = [];
  const api = await serve(({ method, url, body }, response) => {
    if (method === 'GET') {
      const reference = new URL(url, api.url).searchParams.get('reference');
      return [200, { data: charges.filter((charge) => charge.reference === reference) }];
    }
    if (url === '/refunds')
      return [
        200,
        Object.assign(
          charges.find(({ id }) => id === JSON.parse(body).charge),
          { refunded: true },
        ),
      ];
    charges.push({ id: `ch_${charges.length}`, refunded: false, ...JSON.parse(body) });
    response.destroy();
  });
  const trial = trialOf(`
    actions:
      charge: { http: { url: "${api.url}/charges" } }
      refund: { http: { url: "${api.url}/refunds" } }
      findCharge: { http: { method: GET, url: "${api.url}/charges" } }
    steps:
      - id: pay
        do: charge
        idempotent: false
        with: { reference: "{% $key %}" }
        find: { do: findCharge, with: { reference: "{% $key %}" }, output: "{% $output.data[refunded = false][0] %}" }
        undo: { do: refund, with: { charge: "{% $output.id %}" } }
      - ${THEN_FAIL}`);
  expect({ outcome: (await trial.run()).outcome, charges }).toMatchObject({
    outcome: 'rolled-back',
    charges: [{ refunded: true }],
  });
  expect(api.requests.map(({ method, headers }) => `${method} ${'idempotency-key' in headers}`)).toEqual([
    'POST true',
    'GET false',
    'POST true',
    'GET false',
  ]);
});

test.each([
  ['an AWS call', '{ aws: "dynamodb:getItem", resources: ["*"] }', ({ TableName }) => TableName === 'orders'],
  [
    'a function',
    '{ lambda: "arn:aws:lambda:us-east-1:111111111111:function:seek" }',
    ({ context }) => context.step === 'a',
  ],
])('%s settles an unknown step, by what its output picks from the answer', async (_, target, isAsked) => {
  await serveAws(({ body }) => [200, isAsked(JSON.parse(body)) ? { Item: { id: { S: 'o-1' } } } : {}]);
  const trial = trialOf(`
    actions: { search: ${target} }
    output: "{% $steps.a %}"
    steps:
      - id: a
        do: make
        undo: unmake
        idempotent: false
        find: { do: search, with: { TableName: orders, Key: { id: { S: "{% $key %}" } } }, output: "{% $output.Item.id.S %}" }`);
  trial.faults = { 'make a': ['after:Lost'] };
  expect(await trial.run()).toMatchObject({ outcome: 'committed', output: 'o-1' });
});

test("a queue's worker answers a find, in a message that a FIFO queue does not take for the step's", async () => {
  const sent = [];
  await serveAws(({ body }) => {
    const { MessageBody, MessageDeduplicationId } = JSON.parse(body);
    sent.push({ ...JSON.parse(MessageBody), MessageDeduplicationId });
    return [200, { MD5OfMessageBody: createHash('md5').update(MessageBody).digest('hex') }];
  });
  const queue = '{ queue: "arn:aws:sqs:us-east-1:111111111111:jobs.fifo", timeout: 1h }';
  const trial = trialOf(`
    actions: { render: ${queue}, search: ${queue} }
    steps:
      - { id: a, do: render, undo: unmake, find: { do: search, output: "{% $output.file %}" } }
      - ${THEN_FAIL}`);
  await trial.run();
  await completeJob(trial.deployment.ports, sent[0], 'a.pdf');
  await trial.settle();
  await completeJob(trial.deployment.ports, sent[1], { searched: 'everywhere' });
  const report = await trial.settle();
  expect({ outcome: report.outcome, a: statuses(report).a }).toEqual({ outcome: 'rolled-back', a: 'undone' });
  expect(sent.map(({ action, context }) => ({ action, key: context.key }))).toEqual([
    { action: 'render', key: sent[0].context.key },
    { action: 'search', key: sent[0].context.key },
  ]);
  expect(sent[1].MessageDeduplicationId).not.toBe(sent[0].MessageDeduplicationId);
});
