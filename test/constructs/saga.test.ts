import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { Match, Template } from 'aws-cdk-lib/assertions';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { afterAll, describe, expect, it } from 'vitest';
import { Saga, SagaStack } from '../../lib';
import { DynamoStore } from '../../lib/ledger/dynamo-store';
import { startDynalite } from '../support/dynalite';
import { Trial } from '../support/trial';

const outdir = mkdtempSync(join(tmpdir(), 'saga-synth-'));
afterAll(() => rmSync(outdir, { recursive: true }));

const handlers = join(__dirname, '../support/handlers.mjs');
const specOf = (saga = 'trial', more = {}) => ({
  saga,
  handlers,
  vars: { queue: '' },
  steps: [{ id: 'a', do: 'make', undo: 'unmake' }],
  ...more,
});
const newStack = () => new Stack(new App({ outdir, context: { 'aws:cdk:enable-asset-metadata': true } }), 'Shop');

describe('a stack of two sagas that share a table', () => {
  const stack = newStack();
  const queue = new Queue(stack, 'Queue');
  const handlerProps = {
    environment: { ALL: '1' },
    memorySize: 256,
    make: { environment: { OWN: '2' }, vpc: new Vpc(stack, 'Vpc') },
  };
  const first = new Saga(stack, 'First', {
    spec: specOf(),
    vars: { queue: queue.queueUrl },
    handlerProps,
    archive: true,
  });
  const second = new Saga(stack, 'Second', { spec: specOf('second'), table: first.table, archive: true });
  queue.grantSendMessages(first.handler('make'));
  second.grantStart(first.handler('make'));
  first.grantOperate(new Role(stack, 'Operator', { assumedBy: new AccountRootPrincipal() }));
  const template = Template.fromStack(stack);
  const resourceOf = (construct) => template.toJSON().Resources[stack.getLogicalId(construct.node.defaultChild)];
  const statements = Object.entries(template.findResources('AWS::IAM::Policy')).flatMap(([id, { Properties }]) =>
    Properties.PolicyDocument.Statement.map((statement) => ({ id, ...statement, Action: [statement.Action].flat() })),
  );

  it('has one ledger and one archive, kept under their ids when the stack is deleted', () => {
    const retained = { DeletionPolicy: 'Retain' };
    expect(Object.keys(template.findResources('AWS::DynamoDB::Table', retained))).toEqual(['FirstLedgerEE64EB97']);
    expect(
      Object.keys(template.findResources('AWS::S3::Bucket', { ...retained, Properties: { ObjectLockEnabled: true } })),
    ).toEqual(['FirstArchiveBucket928FEBE5']);
  });

  it("gives a handler the settings for all and its own, and nobody else's grants", () => {
    const [make, unmake] = ['make', 'unmake'].map((name) => resourceOf(first.handler(name)).Properties);
    expect(make).toMatchObject({
      MemorySize: 256,
      Timeout: 35,
      VpcConfig: {},
      Environment: { Variables: { ALL: '1', OWN: '2' } },
    });
    expect({ vpcConfig: unmake.VpcConfig, ownVariable: unmake.Environment.Variables.OWN }).toEqual({
      vpcConfig: undefined,
      ownVariable: undefined,
    });
    expect(make.Environment.Variables.SAGA_ADDRESS).toEqual(unmake.Environment.Variables.SAGA_ADDRESS);
    expect(statements.filter(({ Action }) => Action.includes('sqs:SendMessage')).map(({ id }) => id)).toEqual([
      expect.stringContaining('Actionsmake'),
    ]);
  });

  it('lets no role update or delete a fact', () => {
    const writes = statements.filter(({ Action }) =>
      Action.some((action) => /^dynamodb:(\*|Update|Delete|BatchWrite|PartiQL)/.test(action)),
    );
    expect(writes.length).toBeGreaterThan(0);
    for (const { Action, Condition } of writes) {
      expect({ actions: Action, leadingKeys: Condition['ForAllValues:StringLike']['dynamodb:LeadingKeys'] }).toEqual({
        actions: ['dynamodb:DeleteItem'],
        leadingKeys: [expect.stringMatching(/^side#/)],
      });
    }
  });

  it('binds every function that its machines call, and resolves tokens in vars', () => {
    expect(JSON.stringify(template.findResources('AWS::StepFunctions::StateMachine'))).not.toContain('saga:');
    template.hasResourceProperties('AWS::Lambda::Function', {
      Environment: { Variables: { SAGA_VARS: { 'Fn::Join': ['', Match.arrayWith([stack.resolve(queue.queueUrl)])] } } },
    });
  });

  it('bundles a handler that runs inside the guard, against DynamoDB', async () => {
    const dynamo = await startDynalite();
    const store = new DynamoStore(dynamo.table, dynamo.client);
    symlinkSync(join(__dirname, '../../node_modules'), join(outdir, 'node_modules'));
    const bundle = join(outdir, resourceOf(first.handler('make')).Metadata['aws:asset:path'], 'index.mjs');
    const env = {
      ...process.env,
      AWS_ENDPOINT_URL: dynamo.endpoint,
      SAGA_ADDRESS: JSON.stringify({ scope: 'local/trial', table: dynamo.table }),
    };
    const script =
      'import(process.argv[1]).then((m) => m.handler(JSON.parse(process.argv[2]))).then((r) => console.log(JSON.stringify(r)))';
    const intercept = async ({ event }, invoke) => {
      if (event.op !== 'do') return invoke();
      const { stdout } = await promisify(execFile)(process.execPath, ['-e', script, bundle, JSON.stringify(event)], {
        env,
      });
      return JSON.parse(stdout.trim().split('\n').at(-1));
    };
    const trial = new Trial(
      '{ output: "{% $steps.a %}", steps: [{ id: a, do: make, undo: unmake, with: { n: "{% 1 + 1 %}" } }] }',
      { store, intercept },
    );
    expect({ report: await trial.run(), calls: trial.calls }).toMatchObject({
      report: { outcome: 'committed', output: { ref: 'ref-a', got: { n: 2 } } },
      calls: [],
    });
    await dynamo.stop();
  });
});

describe('synth refuses', () => {
  it.each([
    [
      'an error in the spec, with its place',
      { spec: specOf('trial', { steps: [{ id: 'a', do: 'make', undo: 'unmak' }] }) },
      /<spec>:\d+:\d+ error unknown-action[\s\S]*Did you mean "unmake"/,
    ],
    ['a var that is not declared', { spec: specOf(), vars: { queu: 'x' } }, /no var "queu". Did you mean "queue"/],
    [
      'settings for an action that does not exist',
      { spec: specOf(), handlerProps: { mak: {} } },
      /Did you mean "make"/,
    ],
    [
      'a timeout that the leases would not know of',
      { spec: specOf(), handlerProps: { make: { timeout: Duration.minutes(5) } } },
      /leases depend on it/,
    ],
    ['a token in the spec', { spec: specOf('trial', { description: newStack().region }) }, /Pass the value in "vars"/],
  ])('%s', (_, props, message) => {
    expect(() => new SagaStack(new App({ outdir }), 'Shop', props)).toThrow(message);
  });
});
