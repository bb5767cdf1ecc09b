import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it } from 'vitest';
import { Saga } from '../../lib';

const handlers = join(__dirname, '../support/handlers.mjs');
const STEP = { id: 'a', do: 'make', undo: 'unmake' };

function synth(spec, propsIn = (_stack) => ({})) {
  const stack = new Stack(new App(), 'Shop');
  const saga = new Saga(stack, 'S', { spec: { saga: 'trial', handlers, steps: [STEP], ...spec }, ...propsIn(stack) });
  // This also refuses a template with a cycle.
  const template = Template.fromStack(stack);
  const { Resources } = template.toJSON();
  const idOf = (construct) => stack.getLogicalId(construct.node.defaultChild);
  return {
    saga,
    template,
    idOf,
    all: (type) => Object.entries(template.findResources(type)).map(([id, resource]) => ({ id, ...resource })),
    propertiesOf: (construct) => Resources[idOf(construct)].Properties,
    statementsOf: ({ role }) =>
      Resources[idOf(role.node.findChild('DefaultPolicy'))].Properties.PolicyDocument.Statement,
  };
}

describe('a saga under one key, in one VPC', () => {
  const { saga, all, propertiesOf, statementsOf } = synth(
    { approvers: { ops: ['ops@example.com'] }, steps: [{ ...STEP, approval: { by: 'ops' } }] },
    (stack) => ({
      archive: true,
      encryptionKey: new Key(stack, 'Key'),
      functionProps: { vpc: new Vpc(stack, 'Vpc', { restrictDefaultSecurityGroup: false }), environment: { ALL: '1' } },
    }),
  );

  it.each([
    'DynamoDB::Table',
    'SNS::Topic',
    'Logs::LogGroup',
    'StepFunctions::StateMachine',
    'S3::Bucket',
    'Lambda::Function',
  ])('has the key on each %s', (type) => {
    const hasKey = all(`AWS::${type}`).map(({ Properties }) => /"Key[0-9A-F]{8}"/.test(JSON.stringify(Properties)));
    expect(new Set(hasKey)).toEqual(new Set([true]));
  });

  it('lets CloudWatch write logs and publish alarms under the key', () => {
    const policy = JSON.stringify(all('AWS::KMS::Key')[0].Properties.KeyPolicy);
    expect(policy).toContain('cloudwatch.amazonaws.com');
    expect(policy).toContain('kms:EncryptionContext:aws:logs:arn');
  });

  it('lets each function write its log under the key', () => {
    const writers = [...all('AWS::IAM::Policy'), ...all('AWS::IAM::Role')]
      .map((policy) => JSON.stringify(policy))
      .filter((text) => text.includes('logs:PutLogEvents'));
    expect(writers.filter((text) => /"kms:ViaService":[^}]*"logs\./.test(text))).toHaveLength(
      all('AWS::Lambda::Function').length,
    );
  });

  it('recovers from any failed execution, whose error a status event no longer tells', () => {
    const [{ Properties }] = all('AWS::Events::Rule').filter(({ Properties }) => Properties.EventPattern);
    expect(Properties.EventPattern.detail.$or).toContainEqual({ status: ['FAILED'] });
  });

  it('gives every function the settings, and all of them one security group', () => {
    const [group, ...others] = all('AWS::EC2::SecurityGroup');
    expect(others).toEqual([]);
    for (const { Properties } of all('AWS::Lambda::Function')) {
      expect(Properties.VpcConfig.SecurityGroupIds).toEqual([{ 'Fn::GetAtt': [group.id, 'GroupId'] }]);
      expect(Properties.Environment.Variables.ALL).toBe('1');
    }
    expect(statementsOf(saga.handler('make'))).toContainEqual(
      expect.objectContaining({ Action: 'ec2:DescribeSubnets' }),
    );
  });

  it('has the machines and the endpoint log under /aws/vendedlogs/, by a name that a second creation does not repeat', () => {
    const groups = [saga.machineLogGroup, saga.approvals.endpoint.node.findChild('AccessLog')];
    for (const group of groups) {
      expect(propertiesOf(group).LogGroupName).toEqual({
        'Fn::Join': ['', [expect.stringMatching(/^\/aws\/vendedlogs\//), { Ref: expect.any(String) }]],
      });
    }
    expect(JSON.stringify(propertiesOf(saga.stateMachine).LoggingConfiguration)).toContain('MachineLogs');
  });

  it('does not have Lambda repeat a failed sweep, and alarms on an approver who gets no mail', () => {
    expect(all('AWS::Lambda::EventInvokeConfig')).toMatchObject([{ Properties: { MaximumRetryAttempts: 0 } }]);
    expect(propertiesOf(saga.monitoring.alarms.ApproverUnreachable).MetricName).toBe('UnreachableApprovers');
  });

  it('changes no function, machine or alarm of its own before the guard has answered', () => {
    const [updates] = all('Custom::SagaDeployGuard').filter(({ Properties }) => Properties.guards === 'updates');
    const unguarded = ['Lambda::Function', 'StepFunctions::StateMachine', 'CloudWatch::Alarm', 'ApiGatewayV2::Route']
      .flatMap((type) => all(`AWS::${type}`))
      .filter(({ DependsOn }) => !DependsOn?.includes(updates.id));
    expect(unguarded.filter(({ id }) => !/DeployGuard|Archive|FactWatch/.test(id))).toEqual([]);
  });

  it('deletes none of them before the guard has answered', () => {
    const [deletion] = all('Custom::SagaDeployGuard').filter(({ Properties }) => Properties.guards === 'deletion');
    const needed = ['Lambda::Function', 'StepFunctions::StateMachine', 'Events::Rule', 'ApiGatewayV2::Stage']
      .flatMap((type) => all(`AWS::${type}`))
      .flatMap(({ id }) => (/DeployGuard|FactWatch/.test(id) ? [] : id));
    expect(deletion.DependsOn).toEqual(expect.arrayContaining(needed));
  });
});

describe('a saga with shared functions, a queue and a retired action', () => {
  const shared = synth(
    {
      actions: { job: { queue: 'jobs' }, refund: { retired: true, timeout: '2m' } },
      steps: [STEP, { id: 'b', do: 'job', undo: 'send' }],
    },
    (stack) => ({
      sharedFunction: true,
      handlerProps: { send: { memorySize: 1024 } },
      queues: { jobs: new Queue(stack, 'Jobs') },
      removalPolicy: RemovalPolicy.DESTROY,
      sender: 'sagas@example.com',
    }),
  );
  const { saga, all, idOf, propertiesOf } = shared;
  const readable = (action, { saga, statementsOf } = shared) =>
    statementsOf(saga.handler(action))
      .filter(({ Action }) => Action.includes('dynamodb:Query'))
      .flatMap(({ Condition }) => Condition['ForAllValues:StringLike']['dynamodb:LeadingKeys']);

  it("runs a module's handlers in one function, but for one with settings of its own", () => {
    const ids = ['make', 'unmake', 'refund', 'send', 'job'].map((action) => idOf(saga.handler(action)));
    expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 0, 3, 4]);
  });

  it('leases each of them for as long as that function can run', () => {
    expect(propertiesOf(saga.handler('make')).Timeout).toBe(125);
    expect(saga.manifest.actions.find(({ name }) => name === 'make').timeoutMs).toBe(120_000);
  });

  it("keeps gates' tokens and links from every action, and jobs' tokens from those that meet no job", () => {
    const own = ['facts#Shop/trial#*', 'side#Shop/trial#keys'];
    const plain = synth({});
    expect(readable('make', plain)).toEqual(own);
    expect(readable('send')).toEqual([...own, 'side#Shop/trial#job#*']);
    expect(readable('job')).toEqual([...own, 'side#Shop/trial#job#*']);
  });

  it('does not guard the deletion of a stack that keeps nothing', () => {
    expect(all('Custom::SagaDeployGuard').map(({ Properties }) => Properties.guards)).toEqual(['updates']);
  });

  it('alarms on the bounces of its own mail', () => {
    const [{ id }] = all('AWS::SES::ConfigurationSet');
    expect(propertiesOf(saga.monitoring.alarms.MailBounced)).toMatchObject({
      MetricName: 'Bounce',
      Dimensions: [{ Value: { Ref: id } }],
    });
  });
});

describe('limits and bad props', () => {
  it('uploads a long definition, with a substitution for each function', () => {
    const steps = Array.from({ length: 150 }, (_, index) => ({ ...STEP, id: `s${index}` }));
    const { saga, template, all, propertiesOf } = synth({ steps }, () => ({ deployGuard: false }));
    const { DefinitionS3Location, DefinitionSubstitutions } = propertiesOf(saga.stateMachine);
    const text = readFileSync(join(App.of(saga).outdir, `asset.${DefinitionS3Location.Key}`), 'utf8');
    const named = new Set([...text.matchAll(/"FunctionName":"([^"]+)"/g)].map(([, name]) => name));
    expect(named).toEqual(new Set(Object.keys(DefinitionSubstitutions).map((name) => `\${${name}}`)));
    expect(JSON.stringify(template.toJSON()).length).toBeLessThan(150_000);
    expect(all('Custom::SagaDeployGuard')).toEqual([]);
  });

  it('refuses vars that Lambda would', () => {
    expect(() => synth({ vars: { big: '' } }, () => ({ vars: { big: 'é'.repeat(2100) } }))).toThrow(/4 KB.*SAGA_VARS/);
  });

  it('refuses a setting that cannot be one for all functions', () => {
    expect(() => synth({}, () => ({ functionProps: { functionName: 'all' } }))).toThrow('Set it under "actionProps"');
  });
});
