import { Alarm, type AlarmProps, ComparisonOperator, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type { Construct } from 'constructs';
import { alarmedPeople } from '../../contract/manifest/lookup';
import type { Manifest } from '../../contract/manifest/manifest';
import { colonArn } from '../arns';
import type { SagaParts } from '../saga-parts';

/** Apart from the notices: an alarm has no attribute for their filters, and must arrive when they cannot. */
export function alarmsTopic(scope: Construct, manifest: Manifest, masterKey?: IKey): Topic {
  const topic = new Topic(scope, 'Alarms', { enforceSSL: true, masterKey });
  for (const address of alarmedPeople(manifest)) topic.addSubscription(new EmailSubscription(address));
  const ownAlarms = colonArn(scope, 'cloudwatch', 'alarm', '*');
  // A topic with a policy of its own has lost the default one, which let CloudWatch in.
  topic.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [topic.topicArn],
      conditions: { ArnLike: { 'aws:SourceArn': ownAlarms } },
    }),
  );
  return topic;
}

/** An alarm that tells the saga's topic. `saga doctor` finds a saga's alarms by how their names begin. */
export function addAlarm(
  scope: Construct,
  id: string,
  { ledgerScope, alarmTopic }: Pick<SagaParts, 'ledgerScope' | 'alarmTopic'>,
  name: string,
  props: AlarmProps,
): Alarm {
  const alarm = new Alarm(scope, id, { ...props, alarmName: `${ledgerScope} ${name}` });
  alarm.addAlarmAction(new SnsAction(alarmTopic));
  return alarm;
}

/** For a metric that is over a threshold once. The advice is the body of the alarm's mail. */
export function whenAbove(
  { saga }: Manifest,
  threshold: number,
  metric: AlarmProps['metric'],
  advice: string,
): AlarmProps {
  return {
    metric,
    threshold,
    comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
    evaluationPeriods: 1,
    treatMissingData: TreatMissingData.NOT_BREACHING,
    alarmDescription: `Saga ${saga}: ${advice}`,
  };
}

/** For a function that has errors in three periods in a row. */
export function whenFailing(errors: AlarmProps['metric'], alarmDescription: string): AlarmProps {
  return {
    metric: errors,
    threshold: 1,
    evaluationPeriods: 3,
    treatMissingData: TreatMissingData.NOT_BREACHING,
    alarmDescription,
  };
}
