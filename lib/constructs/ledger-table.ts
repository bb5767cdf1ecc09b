import { RemovalPolicy } from 'aws-cdk-lib';
import { AttributeType, BillingMode, type ITable, StreamViewType, Table } from 'aws-cdk-lib/aws-dynamodb';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';

export interface LedgerTableProps {
  /** @default RemovalPolicy.RETAIN */
  readonly removalPolicy?: RemovalPolicy;
}

/** The table of idempotency keys and audit facts. Several sagas can share one. */
export class LedgerTable extends Table {
  constructor(scope: Construct, id: string, { removalPolicy = RemovalPolicy.RETAIN }: LedgerTableProps = {}) {
    super(scope, id, {
      partitionKey: { name: 'pk', type: AttributeType.STRING },
      sortKey: { name: 'sk', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      stream: StreamViewType.NEW_AND_OLD_IMAGES,
      timeToLiveAttribute: 'expiresAt',
      removalPolicy,
    });
  }
}

/** `read`; `append`, which adds facts; `operate`, which also removes what is not history. Nothing updates or deletes a fact. */
export type LedgerAccess = 'read' | 'append' | 'operate';

export function grantPartitions(
  table: ITable,
  grantee: IGrantable,
  actions: readonly string[],
  partitions: readonly string[],
): Grant {
  table.encryptionKey?.grantDecrypt(grantee);
  return Grant.addToPrincipal({
    grantee,
    actions: actions.map((action) => `dynamodb:${action}`),
    resourceArns: [table.tableArn],
    conditions: { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': partitions } },
  });
}

export function grantLedger(table: ITable, scope: string, grantee: IGrantable, access: LedgerAccess): Grant {
  const [facts, side] = [`facts#${scope}#*`, `side#${scope}#*`];
  if (access === 'operate') grantPartitions(table, grantee, ['DeleteItem'], [side]);
  return grantPartitions(
    table,
    grantee,
    ['BatchGetItem', 'Query', ...(access === 'read' ? [] : ['PutItem'])],
    [facts, side],
  );
}
