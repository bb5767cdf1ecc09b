import { ArnFormat, Stack } from 'aws-cdk-lib';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { SubscriptionFilter, Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type { Construct } from 'constructs';
import { EVERYONE } from '../../contract/deployment';
import { alarmedPeople } from '../../contract/manifest/lookup';
import type { Manifest } from '../../contract/manifest/manifest';

/** One topic for a saga's notices. Each person is subscribed once, to those of their groups. */
export function noticesTopic(scope: Construct, approvers: Manifest['approvers'], masterKey?: IKey): Topic {
  const topic = new Topic(scope, 'Notices', { enforceSSL: true, masterKey });
  for (const address of new Set(Object.values(approvers).flat())) {
    const groups = Object.keys(approvers).filter((group) => approvers[group]?.includes(address));
    const filterPolicy = { group: SubscriptionFilter.stringFilter({ allowlist: [...groups, EVERYONE] }) };
    topic.addSubscription(new EmailSubscription(address, { filterPolicy }));
  }
  return topic;
}

/** Apart from the notices: an alarm has no attribute for their filters, and must arrive when they cannot. */
export function alarmsTopic(scope: Construct, manifest: Manifest, masterKey?: IKey): Topic {
  const topic = new Topic(scope, 'Alarms', { enforceSSL: true, masterKey });
  for (const address of alarmedPeople(manifest)) topic.addSubscription(new EmailSubscription(address));
  const ownAlarms = Stack.of(scope).formatArn({
    service: 'cloudwatch',
    resource: 'alarm',
    resourceName: '*',
    arnFormat: ArnFormat.COLON_RESOURCE_NAME,
  });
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
