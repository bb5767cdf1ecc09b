import { SQSClient } from '@aws-sdk/client-sqs';
import type { DynamoDBStreamEvent } from 'aws-lambda';
import { forwardDecisions } from '../lib/approvals/slack/jobs';
import { QUEUE_REQUESTS } from '../lib/contract/aws-requests';
import { Env } from '../lib/contract/deployment';
import { IntegrationEnv } from '../lib/contract/integrations';
import { SlackEnv } from '../lib/contract/slack-settings';
import { changedFacts, withoutExpectedRemovals } from '../lib/events/changed-facts';
import { forwardFacts } from '../lib/events/forward-facts';
import { DynamoStore } from '../lib/ledger/dynamo-store';

const sqs = new SQSClient(QUEUE_REQUESTS);
const queues = process.env[IntegrationEnv.eventQueues] ?? '{}';
const slackQueues = process.env[SlackEnv.queues] ?? '{}';

const store = new DynamoStore(process.env[Env.table] as string);

export async function handler(batch: DynamoDBStreamEvent): Promise<void> {
  const unexpected = await withoutExpectedRemovals(batch, store);
  for (const line of changedFacts(unexpected, Date.now())) process.stdout.write(`${JSON.stringify(line)}\n`);
  await forwardFacts(sqs, JSON.parse(queues), batch.Records);
  await forwardDecisions(JSON.parse(slackQueues), batch.Records);
}
