import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import { SagaStack, type SagaStackProps } from 'cdk-saga';
import type { Construct } from 'constructs';

/** A saga whose handlers keep their records in a table. */
export class RecordsStack extends SagaStack {
  readonly records: Table;

  constructor(scope: Construct, id: string, props: SagaStackProps) {
    super(scope, id, props);
    this.records = new Table(this, 'Records', {
      partitionKey: { name: 'id', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      removalPolicy: props.removalPolicy,
    });
    for (const { name } of this.saga.manifest.actions) {
      const handler = this.saga.handler(name);
      handler.addEnvironment('RECORDS_TABLE', this.records.tableName);
      this.records.grant(handler, 'dynamodb:GetItem', 'dynamodb:UpdateItem', 'dynamodb:DeleteItem');
    }
  }
}
