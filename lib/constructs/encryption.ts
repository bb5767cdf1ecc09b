import { Aws } from 'aws-cdk-lib';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { Construct } from 'constructs';
import { colonArn } from './arns';
import { LOG_KEY_ACTIONS } from './logs';

const opened = new WeakSet<IKey>();

/** CloudWatch uses the key under its own name, for logs and to publish alarms, and CDK allows neither by itself. */
export function letCloudWatchUse(key: IKey, scope: Construct): void {
  if (opened.has(key)) return;
  opened.add(key);
  const logGroups = colonArn(scope, 'logs', 'log-group', '*');
  key.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal(`logs.${Aws.REGION}.amazonaws.com`)],
      actions: LOG_KEY_ACTIONS,
      resources: ['*'],
      conditions: { ArnLike: { 'kms:EncryptionContext:aws:logs:arn': logGroups } },
    }),
  );
  key.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['kms:Decrypt', 'kms:GenerateDataKey*'],
      resources: ['*'],
      conditions: { StringEquals: { 'aws:SourceAccount': Aws.ACCOUNT_ID } },
    }),
  );
}
