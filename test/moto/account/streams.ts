import { type Account, ADMIN } from './account';
import { REGION } from './aws-calls';

const BATCH_SIZE = 100;

/** The project has no client for this API, and moto checks no signature. */
async function callStreams(account: Account, operation: string, parameters: object) {
  const answer = await fetch(account.url, {
    method: 'POST',
    headers: {
      authorization: `AWS4-HMAC-SHA256 Credential=${ADMIN}/20260101/${REGION}/dynamodb/aws4_request, Signature=0`,
      'content-type': 'application/x-amz-json-1.0',
      'x-amz-target': `DynamoDBStreams_20120810.${operation}`,
    },
    body: JSON.stringify(parameters),
  });
  if (!answer.ok) throw new Error(`${operation}: ${await answer.text()}`);
  return answer.json();
}

async function recordsOf(account: Account, StreamArn: string): Promise<object[]> {
  const [{ ShardId }] = (await callStreams(account, 'DescribeStream', { StreamArn })).StreamDescription.Shards;
  const from = { StreamArn, ShardId, ShardIteratorType: 'TRIM_HORIZON' };
  let { ShardIterator } = await callStreams(account, 'GetShardIterator', from);
  const records: object[] = [];
  for (;;) {
    const page = await callStreams(account, 'GetRecords', { ShardIterator });
    if (page.Records.length === 0) return records;
    records.push(...page.Records);
    ShardIterator = page.NextShardIterator;
  }
}

/** Gives a table's whole stream, through their filters, to the readers under a construct's path. Counts what they got. */
export async function readStream(account: Account, path: string): Promise<number> {
  let count = 0;
  for (const { properties } of account.ofType('AWS::Lambda::EventSourceMapping', path)) {
    const events = await recordsOf(account, properties.EventSourceArn);
    const patterns = properties.FilterCriteria.Filters.map(({ Pattern }) => JSON.parse(Pattern));
    const passed: object[] = await account.inspect('matching', { patterns, events });
    count += passed.length;
    while (passed.length > 0)
      await account.lambdas.deliver(properties.FunctionName, { Records: passed.splice(0, BATCH_SIZE) });
  }
  return count;
}
