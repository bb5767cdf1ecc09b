import assert from 'node:assert/strict';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { DeleteMessageCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { type Account, ADMIN } from '../account/account';
import { eventually } from '../account/loopback';
import type { Driver } from '../driver';
import { closing } from '../mailbox';
import type { Scenario } from '../scenario';
import { WEBHOOK_PATH, type World } from '../world';
import { clientAs } from './client';
import { trial } from './trial';

export async function createSecrets(account: Account, world: World): Promise<void> {
  const client = new SecretsManagerClient(account.as(ADMIN));
  const secrets = { 'trial-api-key': 'open-sesame', 'trial-webhook': world.url + WEBHOOK_PATH };
  for (const [Name, SecretString] of Object.entries(secrets))
    await client.send(new CreateSecretCommand({ Name, SecretString }));
}

/** Takes the next job from the queue and answers it, with nothing but `grantWork`. */
async function work(run: Driver): Promise<void> {
  const sqs = new SQSClient({ ...run.account.as(ADMIN), useQueueUrlAsEndpoint: false });
  const [{ id: QueueUrl }] = run.account.ofType('AWS::SQS::Queue', 'Trial/Jobs');
  const { Body, ReceiptHandle } = await eventually(
    'a job',
    async () => (await sqs.send(new ReceiveMessageCommand({ QueueUrl }))).Messages?.[0],
  );
  await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
  const job = JSON.parse(Body);
  const worker = clientAs('Worker', run);
  assert.equal(await worker.heartbeat(job), true);
  const { error, output } = await run.world.receive({ ...job, action: job.context.undoing ? 'unmake' : 'make' });
  await (error ? worker.fail(job, error) : worker.complete(job, output));
}

async function startAndWork(run: Driver): Promise<void> {
  await clientAs('Starter', run).start(run.input);
  await work(run);
  await closing(run);
}

const FORWARD = ['make function', 'make request', 'make job'];
const onStack = { ...trial('targets'), isDeployedOnly: true };

/** These share a queue, and run one at a time. */
export const targetScenarios: Scenario[] = [
  {
    title: 'a function, an HTTP call with a secret and a queue commit, and are undone',
    ...onStack,
    play: async (run) => {
      await startAndWork(run);
      assert.deepEqual(run.world.effects, ['function', 'job', 'request']);
      const { headers, context } = run.world.calls[1];
      assert.match(headers.authorization, /open-sesame$/);
      assert.equal(headers['idempotency-key'], context.key);
      await clientAs('Operator', run).undo(run.id);
      await work(run);
      await closing(run);
    },
    outcome: 'rolled-back',
    effects: [],
    calls: [...FORWARD, 'unmake job', 'unmake request', 'unmake function'],
  },
  {
    title: "a worker's refusal rolls back, and a leftover reaches the webhook",
    ...onStack,
    script: { 'make job': ['Declined'], 'unmake function': ['Down'] },
    play: async (run) => {
      await startAndWork(run);
      await run.world.saw('webhook');
    },
    outcome: 'needs-attention',
    effects: ['function'],
    calls: [...FORWARD, 'unmake request', 'unmake function'],
  },
];
