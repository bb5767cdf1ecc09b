import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, CfnResource, Stack, Validations } from 'aws-cdk-lib';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { AwsSolutionsChecks } from 'cdk-nag';
import { expect, test, vi } from 'vitest';
import { LedgerTable, Saga } from '../../lib';
import { addExampleStacks } from '../../sagas/stacks';

const { context } = JSON.parse(readFileSync(join(__dirname, '../../cdk.json'), 'utf8'));
const STRICT = '@aws-cdk/core:validateAgainstDefaultRules';

vi.stubEnv('CDK_VALIDATION', 'true');

/** As "rule at path". Acknowledgements are made at synth. */
function findings(app, under = '') {
  app.synth();
  return new AwsSolutionsChecks()
    .validateScope(app)
    .violations.flatMap(({ ruleName, violatingResources }) =>
      violatingResources
        .filter(({ constructPath }) => constructPath.startsWith(under))
        .map(({ constructPath }) => `${ruleName} at ${constructPath}`),
    );
}

test("the examples pass CDK's strict validation and cdk-nag's AwsSolutions", () => {
  expect(context[STRICT]).toBe(true);
  const app = new App({ context });
  addExampleStacks(app);
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
  expect(findings(app)).toEqual([]);
}, 600_000);

test("with every option, the only findings are the wildcards of a user's own grants", () => {
  const app = new App();
  const stack = new Stack(app, 'Mine');
  const saga = new Saga(stack, 'Saga', {
    spec: join(__dirname, '../moto/trial/planned.yaml'),
    table: new LedgerTable(stack, 'SagaTable'),
    archive: true,
    sender: 'sagas@example.com',
    handlerProps: { look: { vpc: new Vpc(stack, 'Network') } },
  });
  const allow = (action, resource) =>
    saga.handler(action).addToRolePolicy(new PolicyStatement({ actions: ['s3:GetObject'], resources: [resource] }));
  allow('make', '*');
  allow('refund', 'arn:aws:s3:::receipts/*');
  expect(findings(app, 'Mine/Saga').sort()).toEqual([
    'AwsSolutions-IAM5[Resource::*] at Mine/Saga/Actions/make/Role/DefaultPolicy/Resource',
    'AwsSolutions-IAM5[Resource::arn:aws:s3:::receipts/*] at Mine/Saga/Actions/refund/Role/DefaultPolicy/Resource',
  ]);
}, 600_000);

test('with a key of its own and shared functions, a stack has no finding', () => {
  const app = new App({ context });
  const stack = new Stack(app, 'Secured');
  const encryptionKey = new Key(stack, 'Key', { enableKeyRotation: true });
  const spec = join(__dirname, '../moto/trial/gates.yaml');
  new Saga(stack, 'Saga', { spec, encryptionKey, sharedFunction: true, archive: true, sender: 'sagas@example.com' });
  expect(findings(app)).toEqual([]);
}, 600_000);

test('an Express machine has no finding', () => {
  const app = new App({ context });
  const saga = new Saga(new Stack(app, 'Quick'), 'Saga', { spec: join(__dirname, '../moto/trial/quick.yaml') });
  saga.asHttpIntegration();
  expect(saga.expressMachine.stateMachineType).toBe('EXPRESS');
  expect(findings(app)).toEqual([]);
}, 600_000);

test.each([
  ['as they come', () => ({})],
  [
    'with a key of their own and shared functions',
    (stack) => ({ encryptionKey: new Key(stack, 'Key', { enableKeyRotation: true }), sharedFunction: true }),
  ],
])(
  'a callback and a state machine have no finding, %s',
  (_, propsIn) => {
    const app = new App({ context });
    const stack = new Stack(app, 'Awaited');
    const stateMachines = { renderer: StateMachine.fromStateMachineName(stack, 'Renderer', 'renderer') };
    new Saga(stack, 'Saga', { spec: join(__dirname, '../moto/trial/awaited.yaml'), stateMachines, ...propsIn(stack) });
    expect(findings(app)).toEqual([]);
  },
  600_000,
);

test("with cdk.json's settings, a template that CloudFormation would refuse fails at synth", () => {
  const app = new App({ context });
  new CfnResource(new Stack(app, 'Wrong'), 'Queue', { type: 'AWS::SQS::Queue', properties: { DelaySecs: 5 } });
  expect(() => app.synth()).toThrow(/validation|DelaySecs/i);
}, 600_000);
