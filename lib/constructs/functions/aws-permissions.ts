import { awsSdkToIamAction } from 'aws-cdk-lib/custom-resources/lib/helpers-internal';
import { sdkOperation, sdkService } from '../../contract/targets';

import { s3ActionsFor } from './s3-permissions';

const ITEM_WRITES = ['PutItem', 'UpdateItem', 'DeleteItem', 'ConditionCheckItem'];

/** Operations that IAM knows by other names. */
const AUTHORISED_AS: Readonly<Record<string, readonly string[]>> = {
  'bedrock:Converse': ['InvokeModel'],
  'dynamodb:TransactGetItems': ['GetItem'],
  'dynamodb:TransactWriteItems': ITEM_WRITES,
  'lambda:Invoke': ['InvokeFunction'],
  'sns:PublishBatch': ['Publish'],
  'sqs:ChangeMessageVisibilityBatch': ['ChangeMessageVisibility'],
  'sqs:DeleteMessageBatch': ['DeleteMessage'],
  'sqs:SendMessageBatch': ['SendMessage'],
};

/** The IAM actions that allow an SDK operation. */
export function iamActionsFor(service: string, operation: string): string[] {
  const [prefix] = awsSdkToIamAction(sdkService(service), operation).split(':');
  const name = sdkOperation(operation);
  if (sdkService(service) === 's3') return [...s3ActionsFor(name)];
  return (AUTHORISED_AS[`${prefix}:${name}`] ?? [name]).map((action) => `${prefix}:${action}`);
}
