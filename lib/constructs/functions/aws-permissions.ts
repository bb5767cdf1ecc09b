import { awsSdkToIamAction } from 'aws-cdk-lib/custom-resources/lib/helpers-internal';
import { sdkOperation, sdkService } from '../../contract/targets';

const ITEM_WRITES = ['PutItem', 'UpdateItem', 'DeleteItem', 'ConditionCheckItem'];

/** Operations that IAM knows by other names. */
const AUTHORISED_AS: Readonly<Record<string, readonly string[]>> = {
  'bedrock:Converse': ['InvokeModel'],
  'dynamodb:TransactGetItems': ['GetItem'],
  'dynamodb:TransactWriteItems': ITEM_WRITES,
  'lambda:Invoke': ['InvokeFunction'],
  's3:CompleteMultipartUpload': ['PutObject'],
  's3:CopyObject': ['GetObject', 'PutObject'],
  's3:CreateMultipartUpload': ['PutObject'],
  's3:DeleteObjects': ['DeleteObject'],
  's3:HeadBucket': ['ListBucket'],
  's3:HeadObject': ['GetObject'],
  's3:ListBuckets': ['ListAllMyBuckets'],
  's3:ListObjects': ['ListBucket'],
  's3:ListObjectsV2': ['ListBucket'],
  's3:ListObjectVersions': ['ListBucketVersions'],
  's3:PutBucketEncryption': ['PutEncryptionConfiguration'],
  's3:PutBucketLifecycleConfiguration': ['PutLifecycleConfiguration'],
  's3:PutPublicAccessBlock': ['PutBucketPublicAccessBlock'],
  's3:UploadPart': ['PutObject'],
  'sns:PublishBatch': ['Publish'],
  'sqs:ChangeMessageVisibilityBatch': ['ChangeMessageVisibility'],
  'sqs:DeleteMessageBatch': ['DeleteMessage'],
  'sqs:SendMessageBatch': ['SendMessage'],
};

/** The IAM actions that allow an SDK operation. */
export function iamActionsFor(service: string, operation: string): string[] {
  const [prefix] = awsSdkToIamAction(sdkService(service), operation).split(':');
  const name = sdkOperation(operation);
  return (AUTHORISED_AS[`${prefix}:${name}`] ?? [name]).map((action) => `${prefix}:${action}`);
}
