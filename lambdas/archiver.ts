import type { DynamoDBStreamEvent } from 'aws-lambda';
import { Env } from '../lib/contract/deployment';
import { Archive } from '../lib/runtime/aws/archive';
import { requiredEnv } from '../lib/runtime/aws/ports';

const archive = new Archive(requiredEnv(Env.archive));

export function handler(event: DynamoDBStreamEvent): Promise<void> {
  return archive.append(event.Records);
}
