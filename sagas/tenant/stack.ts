import { join } from 'node:path';
import { Stack, type StackProps } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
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
  }
}
