import type { IKey } from 'aws-cdk-lib/aws-kms';
import { SubscriptionFilter, Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type { Construct } from 'constructs';
import { EVERYONE } from '../../contract/deployment';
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
