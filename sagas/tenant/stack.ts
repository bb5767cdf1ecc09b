import { join } from 'node:path';
import { Stack, type StackProps, Validations } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import type { Role } from 'aws-cdk-lib/aws-iam';
import { BlockPublicAccess, Bucket } from 'aws-cdk-lib/aws-s3';
import { Saga } from 'cdk-saga';
import type { Construct } from 'constructs';

/** No grants are written here: each action gets its one operation on the `resources` that the saga names. */
export class TenantStack extends Stack {
  readonly saga: Saga;

  constructor(scope: Construct, id: string, props?: StackProps) {
    super(scope, id, props);
    const registry = new Table(this, 'Registry', {
      partitionKey: { name: 'tenant', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    });
    const settings = new Bucket(this, 'Settings', { blockPublicAccess: BlockPublicAccess.BLOCK_ALL, enforceSSL: true });
    this.saga = new Saga(this, 'Saga', {
      spec: join(__dirname, 'saga.yaml'),
      vars: {
        registry: registry.tableName,
        registryArn: registry.tableArn,
        tablesArn: this.formatArn({ service: 'dynamodb', resource: 'table', resourceName: 'tenant-*' }),
        bucket: settings.bucketName,
        bucketArn: settings.bucketArn,
      },
    });

    // For cdk-nag.
    Validations.of(settings).acknowledge({ id: 'AwsSolutions-S1', reason: 'The ledger records each write.' });
    const reason = "A tenant's table and settings file are named when it signs up.";
    for (const action of ['createTable', 'describeTable', 'deleteTable', 'writeSettings', 'deleteSettings']) {
      Validations.of(this.saga.handler(action).role as Role).acknowledge({ id: 'AwsSolutions-IAM5', reason });
    }
  }
}
