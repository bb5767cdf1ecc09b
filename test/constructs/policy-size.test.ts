import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import { expect, it } from 'vitest';
import { machineIdentity, sagaStateMachine } from '../../lib/constructs/machine';

const LIMITS = { 'AWS::IAM::Policy': 10_240, 'AWS::IAM::ManagedPolicy': 6144 };
const MOST_FUNCTIONS = 145;

it.each([true, false])("keeps a large machine's policies within IAM's limits (minimised: %s)", (isMinimised) => {
  const stack = new Stack(new App({ context: { '@aws-cdk/aws-iam:minimizePolicies': isMinimised } }), 'Shop');
  const arns = Array.from(
    { length: MOST_FUNCTIONS },
    (_, index) => `arn:aws:lambda:ap-southeast-2:123456789012:function:${String(index).padStart(64, 'f')}`,
  );
  const States = Object.fromEntries(
    arns.map((FunctionName, index) => [
      `S${index}`,
      { Type: 'Task', Resource: 'arn:aws:states:::lambda:invoke', Arguments: { FunctionName }, Next: `S${index + 1}` },
    ]),
  );
  sagaStateMachine(stack, 'Machine', {
    identity: machineIdentity(stack),
    definition: {
      Comment: 'Large',
      QueryLanguage: 'JSONata',
      StartAt: 'S0',
      States: { ...States, [`S${arns.length}`]: { Type: 'Succeed' } },
    } as never,
    functions: new Map(arns.map((arn, index) => [arn, LambdaFunction.fromFunctionArn(stack, `F${index}`, arn)])),
    logGroup: new LogGroup(stack, 'Logs'),
  });
  const policies = Object.values(Template.fromStack(stack).toJSON().Resources)
    .filter(({ Type }) => Type in LIMITS)
    .map(({ Type, Properties }) => ({ limit: LIMITS[Type], text: JSON.stringify(Properties.PolicyDocument) }));
  expect(policies.filter(({ limit, text }) => text.length > limit).map(({ text }) => text.length)).toEqual([]);
  expect(arns.filter((arn) => !policies.some(({ text }) => text.includes(arn)))).toEqual([]);
});
