import {
  CloudWatchClient,
  GetMetricStatisticsCommand,
  type GetMetricStatisticsCommandInput,
  type MetricAlarm,
  paginateDescribeAlarms,
} from '@aws-sdk/client-cloudwatch';
import { subscribers } from '../approvals/aws/subscriptions';
import { BOUNDED_REQUESTS } from '../contract/aws-requests';
import { counted } from '../contract/data/counted';
import { MINUTE_MS } from '../contract/data/durations';
import { METRICS_NAMESPACE } from '../contract/deployment';
import type { Patient } from './deployed';
import { asking, fail, notChecked, pass, type Verdict } from './lines';

/** The sweeper runs each minute, and CloudWatch may show a data point some minutes late. */
const WINDOW_MINUTES = 10;
const WINDOW_MS = WINDOW_MINUTES * MINUTE_MS;

type Metric = Pick<GetMetricStatisticsCommandInput, 'Namespace' | 'MetricName' | 'Dimensions'>;

/** A metric's sum in each minute of the window that has one, the latest first. */
async function minutesOf(metric: Metric): Promise<{ atMs: number; sum: number }[]> {
  const window = { StartTime: new Date(Date.now() - WINDOW_MS), EndTime: new Date(), Period: 60 };
  const request = new GetMetricStatisticsCommand({ ...metric, ...window, Statistics: ['Sum'] });
  const { Datapoints = [] } = await asking(
    'cloudwatch:GetMetricStatistics',
    new CloudWatchClient(BOUNDED_REQUESTS).send(request),
  );
  return Datapoints.map(({ Timestamp, Sum = 0 }) => ({ atMs: Number(Timestamp), sum: Sum })).sort(
    (a, b) => b.atMs - a.atMs,
  );
}

/** Its metric has come through the schedule, Lambda's runtime, a read of the ledger and the delivery of logs. */
export async function checkSweeper({ address, deployed }: Patient): Promise<Verdict> {
  const [last] = await minutesOf({
    Namespace: METRICS_NAMESPACE,
    MetricName: 'OldestOpenRoundSeconds',
    Dimensions: [{ Name: 'Saga', Value: address.scope }],
  });
  const { PhysicalResourceId: name, LastUpdatedTimestamp: changed } = (await deployed()).sweeper;
  const errors = await minutesOf({
    Namespace: 'AWS/Lambda',
    MetricName: 'Errors',
    Dimensions: [{ Name: 'FunctionName', Value: name }],
  });
  if (errors[0]?.sum)
    return fail(
      'Its last run failed, so a dead run may not be rolled back.',
      `The log of ${name} says why. In a VPC it must reach DynamoDB, Step Functions and SNS.`,
    );
  // The deploy guard reports that metric too. Lambda counts errors, be it 0, only in a minute in which the function ran.
  if (last && errors.length > 0) return pass(`It last ran at ${new Date(last.atMs).toISOString().slice(0, 16)}Z.`);
  if (Date.now() - Number(changed) < WINDOW_MS)
    return notChecked(`It was deployed less than ${WINDOW_MINUTES} minutes ago, and has not reported yet. Ask again.`);
  return fail(
    `It has not reported for ${WINDOW_MINUTES} minutes, so no gate expires and no lost event is made up for.`,
    `Enable the schedule of ${name}, and see that its reserved concurrency is not 0 and that it may write its log.`,
  );
}

export function alarmsOf(scope: string): Promise<MetricAlarm[]> {
  async function list(): Promise<MetricAlarm[]> {
    const client = new CloudWatchClient(BOUNDED_REQUESTS);
    const alarms: MetricAlarm[] = [];
    for await (const page of paginateDescribeAlarms({ client }, { AlarmNamePrefix: `${scope} ` }))
      alarms.push(...(page.MetricAlarms ?? []));
    return alarms;
  }
  return asking('cloudwatch:DescribeAlarms', list());
}

const namesOf = (alarms: readonly MetricAlarm[]): string => alarms.map(({ AlarmName }) => `"${AlarmName}"`).join(', ');

export function checkAlarms(alarms: readonly MetricAlarm[]): Verdict {
  if (alarms.length === 0) return fail('The saga has no alarms.', 'Detect the drift of the stack, and restore them.');
  const firing = alarms.filter(({ StateValue }) => StateValue === 'ALARM');
  if (firing.length === 0) return pass(`None of ${counted(alarms.length, 'alarm')} is firing.`);
  return fail(`Firing: ${namesOf(firing)}.`, firing.map(({ AlarmDescription }) => AlarmDescription).join(' '));
}

/** CloudWatch counts an alarm as sent once its topic has it, even if nobody is subscribed. */
export async function checkAlarmSubscribers(alarms: readonly MetricAlarm[]): Promise<Verdict | undefined> {
  if (alarms.length === 0) return undefined;
  const topicsOf = ({ AlarmActions = [] }: MetricAlarm): string[] =>
    AlarmActions.filter((arn) => arn.split(':')[2] === 'sns');
  const muted = alarms.filter((alarm) => alarm.ActionsEnabled === false || topicsOf(alarm).length === 0);
  if (muted.length > 0)
    return fail(
      `No topic is told of ${namesOf(muted)}.`,
      'Enable the actions of each, with the alarms topic among them.',
    );
  const reached = new Map<string, string[]>();
  for (const topic of new Set(alarms.flatMap(topicsOf)))
    reached.set(topic, await asking('sns:ListSubscriptionsByTopic', subscribers(topic)));
  const unheard = alarms.find((alarm) => topicsOf(alarm).every((topic) => reached.get(topic)?.length === 0));
  if (unheard)
    return fail(
      `An alarm reaches nobody: ${topicsOf(unheard).join(', ')} has no confirmed subscription.`,
      'Follow the link in the mail "AWS Notification - Subscription Confirmation", or subscribe someone to "alarmTopic".',
    );
  // An endpoint may be a URL with a key in it, so none is printed.
  return pass(`Alarms reach ${counted(new Set([...reached.values()].flat()).size, 'confirmed subscriber')}.`);
}
