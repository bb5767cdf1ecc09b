import { DescribeExecutionCommand, SFNClient } from '@aws-sdk/client-sfn';
import { type Account, ADMIN, type Resource } from './account';

async function deliver(account: Account, rules: readonly Resource[], event: object): Promise<void> {
  for (const { Arn } of rules.flatMap(({ properties }) => properties.Targets))
    await account.lambdas.deliver(Arn, event);
}

/** moto runs no schedule, so this fires those under a construct's path, once. */
export function fireSchedules(account: Account, path: string): Promise<void> {
  const rules = account.ofType('AWS::Events::Rule', path).filter(({ properties }) => properties.ScheduleExpression);
  return deliver(account, rules, { source: 'aws.events', 'detail-type': 'Scheduled Event', detail: {} });
}

/** moto sends no status events, so this sends one to the rules whose pattern moto matches. Gives their number. */
export async function announceStatus(account: Account, executionArn: string): Promise<number> {
  const sfn = new SFNClient(account.as(ADMIN));
  const {
    stateMachineArn,
    name,
    status,
    error = null,
  } = await sfn.send(new DescribeExecutionCommand({ executionArn }));
  const event = {
    source: 'aws.states',
    'detail-type': 'Step Functions Execution Status Change',
    detail: { executionArn, stateMachineArn, name, status, error },
  };
  const rules: Resource[] = [];
  for (const rule of account.ofType('AWS::Events::Rule')) {
    const pattern = rule.properties.EventPattern;
    if (pattern && (await account.inspect('matching', { patterns: [pattern], events: [event] })).length > 0)
      rules.push(rule);
  }
  await deliver(account, rules, event);
  return rules.length;
}
