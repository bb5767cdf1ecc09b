import { Aws, type RemovalPolicy } from 'aws-cdk-lib';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { CfnLogGroup, ILogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';

/** What CloudWatch Logs does with a group's key. */
export const LOG_KEY_ACTIONS = [
  'kms:Encrypt',
  'kms:Decrypt',
  'kms:ReEncrypt*',
  'kms:GenerateDataKey*',
  'kms:DescribeKey',
];

/** For any log group that a saga makes. */
export interface LogSettings {
  readonly retention: RetentionDays;
  readonly removalPolicy: RemovalPolicy;
  readonly encryptionKey?: IKey;
}

/**
 * A service that logs elsewhere takes room in one small policy of the account, and when that is full, deploys fail.
 * `generated` is a name that AWS makes anew for each creation, so that a retained group is never in the way.
 */
export function vendedLogName(service: string, generated: string): string {
  return `/aws/vendedlogs/${service}/${generated}`;
}

/**
 * CloudWatch Logs uses a group's key in the writer's name too, which CDK's grant leaves out:
 * https://docs.aws.amazon.com/AmazonCloudWatch/latest/logs/encrypt-log-data-kms.html#cmk-permissions-readwrite
 */
export function grantLogging(group: ILogGroup, grantee: IGrantable): void {
  group.grantWrite(grantee);
  const key = (group.node.defaultChild as CfnLogGroup | undefined)?.kmsKeyId;
  if (key === undefined) return;
  Grant.addToPrincipal({
    grantee,
    actions: LOG_KEY_ACTIONS,
    resourceArns: [key],
    conditions: { StringEquals: { 'kms:ViaService': `logs.${Aws.REGION}.amazonaws.com` } },
  });
}
