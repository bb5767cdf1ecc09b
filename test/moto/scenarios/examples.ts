import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDBClient, ListTablesCommand, ScanCommand } from '@aws-sdk/client-dynamodb';
import { ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { parse } from 'yaml';
import { replyOf } from '../../../lib/model/scripted';
import { ADMIN } from '../account/account';
import { ROOT } from '../account/moto';
import type { Driver } from '../driver';
import { closing, mailedLink, submit } from '../mailbox';
import type { Scenario } from '../scenario';

function example(
  stack: string,
  folder: string,
  idField: string,
  more: object = {},
): Pick<Scenario, 'subject' | 'input'> {
  const directory = join(ROOT, 'sagas', folder);
  return {
    subject: { file: join(directory, 'saga.yaml'), stack, path: `${stack}/` },
    input: (id) => ({ ...JSON.parse(readFileSync(join(directory, 'input.json'), 'utf8')), ...more, [idField]: id }),
  };
}

/** Plays, then checks which kinds of record the deployed handlers have left in their table. */
function leaving(kinds: string[], play: Scenario['play'] = (run) => run.start()): Scenario['play'] {
  return async (run: Driver) => {
    await play(run);
    if (run.side === 'local') return;
    const [{ id: TableName }] = run.account.ofType('AWS::DynamoDB::Table', `${run.subject.path}Records`);
    const { Items } = await new DynamoDBClient(run.account.as(ADMIN)).send(new ScanCommand({ TableName }));
    const keys = (await run.facts('begin')).map(({ key }) => key);
    const left = Items.filter(({ id }) => keys.includes(id.S)).map(({ body }) => JSON.parse(body.S).kind);
    assert.deepEqual(left.sort(), kinds);
  };
}

const order = (more?: object) => example('Order', 'order', 'orderId', more);
const trip = (more?: object) => ({ ...example('Trip', 'trip', 'tripId', more), isUnordered: true });
const payout = (more?: object) => example('Payout', 'payout', 'payoutId', more);

const tenant = {
  subject: example('Tenant', 'tenant', 'signupId').subject,
  input: (id: string) => ({ signupId: id, tenant: id, plan: 'team' }),
  // Its local run has stand-ins for AWS, which answer in their own way.
  isDeployedOnly: true,
};

/** Whether the tenant has its claim, its table and its settings file. */
async function tenantParts({ account, id }: Driver): Promise<Record<string, boolean>> {
  const dynamodb = new DynamoDBClient(account.as(ADMIN));
  const [{ id: TableName }] = account.ofType('AWS::DynamoDB::Table', 'Tenant/Registry');
  const [{ id: Bucket }] = account.ofType('AWS::S3::Bucket', 'Tenant/Settings');
  const namesTenant = (answer: object): boolean => JSON.stringify(answer).includes(id);
  return {
    hasClaim: namesTenant(await dynamodb.send(new ScanCommand({ TableName }))),
    hasTable: namesTenant(await dynamodb.send(new ListTablesCommand({}))),
    hasSettings: namesTenant(await new S3Client(account.as(ADMIN)).send(new ListObjectsV2Command({ Bucket }))),
  };
}

const conversation = parse(readFileSync(join(ROOT, 'sagas/support-agent/conversation.yaml'), 'utf8'));

const ticket: Pick<Scenario, 'subject' | 'input' | 'model'> = {
  subject: example('SupportAgent', 'support-agent', 'ticketId').subject,
  input: (id) =>
    example('SupportAgent', 'support-agent', 'ticketId', { message: `About ${id}: it came late.` }).input(id),
  model: ({ messages, toolConfig }) => {
    const turn = messages.filter(({ role }) => role === 'assistant').length;
    return replyOf(toolConfig ? conversation.help[turn] : conversation.changePlan[0], turn + 1).output.message.content;
  },
};

export const exampleScenarios: Scenario[] = [
  {
    title: "support-agent: an agent's tool calls run, one of them after its approval",
    ...ticket,
    play: (run) => run.start('--approve', 'all'),
    outcome: 'committed',
  },
  {
    title: "support-agent: a cancel undoes the agent's calls, one of them by the model's plan",
    ...ticket,
    play: async (run) => {
      await run.start();
      await run.do('cancel');
      assert.ok((await run.facts('begin')).some(({ action }) => action === 'cancelPlanChange'));
    },
    outcome: 'rolled-back',
  },
  {
    title: 'tenant: AWS calls make a name, a table and a file, and an undo removes them',
    ...tenant,
    play: async (run) => {
      await run.start();
      assert.deepEqual(await tenantParts(run), { hasClaim: true, hasTable: true, hasSettings: true });
      await run.do('undo');
      assert.deepEqual(await tenantParts(run), { hasClaim: false, hasTable: false, hasSettings: false });
    },
    outcome: 'rolled-back',
  },
  {
    title: 'tenant: a name that is taken is refused, and stays with its owner',
    ...tenant,
    play: async (run) => {
      await run.startWith({ ...run.input, signupId: `first-of-${run.id}` });
      assert.equal((await run.start()).json.failure.error, 'ConditionalCheckFailedException');
      assert.deepEqual(await tenantParts(run), { hasClaim: true, hasTable: true, hasSettings: true });
    },
    outcome: 'rolled-back',
    calls: ['claimName name'],
  },
  {
    title: 'order: opening the mailed link decides nothing, and its form ships the parcel',
    ...order(),
    play: leaving(['authorisation', 'capture', 'email', 'reservation', 'reservation', 'shipment'], async (run) => {
      await run.start();
      if (run.side === 'local') return run.saga('approve', run.id, 'ship');
      const link = await mailedLink(run);
      assert.match(await (await fetch(link)).text(), /A parcel cannot be recalled/);
      assert.equal((await fetch(`${link.slice(0, -4)}0000`)).status, 404);
      assert.deepEqual(await run.facts('decision'), []);
      await submit(link, { choice: 'approve', name: 'Ada' });
      await closing(run);
    }),
    outcome: 'committed',
  },
  {
    title: 'order: a declined card releases the stock',
    ...order({ cardToken: 'tok_declined' }),
    play: leaving([]),
    outcome: 'rolled-back',
  },
  {
    title: 'order: a rejected shipment is refunded, not voided',
    ...order(),
    play: leaving([], (run) => run.start('--reject', 'ship')),
    outcome: 'rolled-back',
  },
  {
    title: 'trip: a long stay falls back to an apartment',
    ...trip({ nights: 20 }),
    play: leaving(['apartment', 'car', 'charge', 'flight']),
    outcome: 'committed',
  },
  {
    title: 'trip: a declined card cancels every booking',
    ...trip({ cardToken: 'tok_declined' }),
    play: leaving([]),
    outcome: 'rolled-back',
  },
  {
    title: 'trip: a committed trip is undone',
    ...trip(),
    play: leaving([], async (run) => {
      await run.start();
      await run.do('undo');
    }),
    outcome: 'rolled-back',
  },
  {
    title: 'payout: a small one needs no approval',
    ...payout({ cents: 500 }),
    play: leaving(['debit', 'wire']),
    outcome: 'committed',
  },
  {
    title: 'payout: a pivot that is refused reopens the rollback',
    ...payout({ iban: 'DE00123456780000009999' }),
    play: leaving([], (run) => run.start('--requested-by', 'seller@example.com', '--approve', 'wire')),
    outcome: 'rolled-back',
  },
];
