import type { RemovalPolicy } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Grant } from 'aws-cdk-lib/aws-iam';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import type { ILogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { Env } from '../contract/deployment';
import type { Manifest } from '../contract/manifest/manifest';
import type { Bundler } from './functions/bundle';
import { sagaFunction } from './functions/saga-function';
import { grantLedger } from './ledger-table';

/** What a saga hands to the constructs that it is made of. */
export interface SagaParts {
  readonly manifest: Manifest;
  readonly ledgerScope: string;
  readonly address: string;
  readonly table: ITable;
  readonly logGroup: ILogGroup;
  /** For any log group of their own. */
  readonly logs: { readonly retention: RetentionDays; readonly removalPolicy: RemovalPolicy };
  readonly alarmTopic: ITopic;
  readonly bundler: Bundler;
  readonly machineArns: readonly string[];
}

/** An HTTP API gives up after 30 seconds. */
const DECIDING_TIMEOUT_MS = 25_000;

/** A function that may record a decision and wake the machine that waits for it. It can start nothing. */
export function decidingFunction(scope: Construct, id: string, entry: string, saga: SagaParts): lambda.Function {
  const created = sagaFunction(scope, id, {
    code: saga.bundler.entry(entry),
    timeoutMs: DECIDING_TIMEOUT_MS,
    environment: { [Env.address]: saga.address },
    logGroup: saga.logGroup,
    description: `${id} of the saga ${saga.manifest.saga}`,
  });
  grantLedger(saga.table, saga.ledgerScope, created, 'operate');
  Grant.addToPrincipal({
    grantee: created,
    actions: ['states:SendTaskSuccess', 'states:SendTaskFailure'],
    resourceArns: [...saga.machineArns],
  });
  return created;
}
