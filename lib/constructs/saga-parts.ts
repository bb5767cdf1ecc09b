import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { Env } from '../contract/deployment';
import type { Manifest } from '../contract/manifest/manifest';
import type { Bundler } from './functions/bundle';
import type { FunctionProps } from './functions/handler-props';
import { sagaFunction } from './functions/saga-function';
import { grantLedger } from './ledger-table';
import type { LogSettings } from './logs';
import type { MachineIdentity } from './machine';

/** What a saga hands to the constructs that it is made of. */
export interface SagaParts {
  readonly manifest: Manifest;
  readonly ledgerScope: string;
  readonly address: string;
  readonly table: ITable;
  readonly logGroup: ILogGroup;
  /** For any log group of their own. */
  readonly logs: LogSettings;
  /** For any function of their own. */
  readonly functionProps: FunctionProps;
  readonly encryptionKey?: IKey;
  readonly alarmTopic: ITopic;
  readonly bundler: Bundler;
  readonly machineArns: readonly string[];
  readonly express?: MachineIdentity;
}

/** An HTTP API gives up after 30 seconds. */
export const HTTP_TIMEOUT_MS = 25_000;

/** A function that runs this package's own code on the saga's runs. */
export function ownFunction(
  scope: Construct,
  id: string,
  code: lambda.Code,
  timeoutMs: number,
  saga: SagaParts,
  { what = id, hasInlineRole = false } = {},
): lambda.Function {
  return sagaFunction(scope, id, {
    ...saga.functionProps,
    code,
    timeoutMs,
    hasInlineRole,
    environment: { ...saga.functionProps.environment, [Env.address]: saga.address },
    logGroup: saga.logGroup,
    description: `${what} of the saga ${saga.manifest.saga}`,
  });
}

const addresses = new WeakMap<lambda.Function, string>();

/** A function keeps the first address that it is given, so that a second saga's grant does not repoint it. */
export function giveAddress(grantee: lambda.Function, address: string, inPlaceOf?: string): void {
  if (addresses.has(grantee) && addresses.get(grantee) !== inPlaceOf) return;
  addresses.set(grantee, address);
  grantee.addEnvironment(Env.address, address);
}

/** Allows recording a decision, and waking the machine that waits for it. */
export function grantDeciding(saga: SagaParts, grantee: IGrantable): Grant {
  saga.encryptionKey?.grantDecrypt(grantee);
  Grant.addToPrincipal({
    grantee,
    actions: ['states:SendTaskSuccess', 'states:SendTaskFailure'],
    resourceArns: [...saga.machineArns],
  });
  return grantLedger(saga.table, saga.ledgerScope, grantee, 'operate');
}

/** A function that may decide gates. It can start nothing. */
export function decidingFunction(scope: Construct, id: string, entry: string, saga: SagaParts): lambda.Function {
  const created = ownFunction(scope, id, saga.bundler.entry(entry), HTTP_TIMEOUT_MS, saga);
  grantDeciding(saga, created);
  return created;
}
