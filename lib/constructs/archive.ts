import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import { FilterCriteria, FilterRule, StartingPosition } from 'aws-cdk-lib/aws-lambda';
import { DynamoEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { BlockPublicAccess, Bucket, BucketEncryption, type IBucket, ObjectLockRetention } from 'aws-cdk-lib/aws-s3';
import { Construct } from 'constructs';
import { Env } from '../contract/deployment';
import { sagaFunction } from './functions/saga-function';
import { addAlarm, whenFailing } from './monitoring/alarms';
import type { SagaParts } from './saga-parts';

export interface ArchiveOptions {
  /** How long, and how firmly, a copy is locked. @default governance mode, for seven years */
  readonly retention?: ObjectLockRetention;
  /** A versioned bucket with Object Lock of your own, best in another account. @default a new one, which is retained */
  readonly bucket?: IBucket;
}

/** A saga's address names its archive, so comes after it. */
type ArchivedSaga = Omit<SagaParts, 'address'>;

const archives = new WeakMap<ITable, LedgerArchive>();

/** Copies a table's facts, as they are written, to a bucket with Object Lock. */
export class LedgerArchive extends Construct {
  /** Holds the copies. */
  readonly bucket: IBucket;

  /** A stream bears only two readers, so sagas that share a table share its archive. @internal */
  static of(scope: Construct, saga: ArchivedSaga, options: ArchiveOptions): LedgerArchive {
    const archive = archives.get(saga.table) ?? new LedgerArchive(scope, 'Archive', saga, options);
    archives.set(saga.table, archive);
    return archive;
  }

  private constructor(scope: Construct, id: string, saga: ArchivedSaga, { bucket, retention }: ArchiveOptions) {
    super(scope, id);
    const { table, bundler, logGroup, functionProps, encryptionKey } = saga;
    this.bucket =
      bucket ??
      new Bucket(this, 'Bucket', {
        versioned: true,
        objectLockDefaultRetention: retention ?? ObjectLockRetention.governance(Duration.days(7 * 365)),
        ...(encryptionKey ? { encryptionKey, bucketKeyEnabled: true } : { encryption: BucketEncryption.S3_MANAGED }),
        blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
        enforceSSL: true,
        removalPolicy: RemovalPolicy.RETAIN,
      });
    const environment = { ...functionProps.environment, [Env.archive]: this.bucket.bucketName };
    const archiver = sagaFunction(this, 'Archiver', {
      ...functionProps,
      code: bundler.entry('archiver'),
      logGroup,
      environment,
      timeoutMs: 60_000,
      description: 'Archives facts',
    });
    Grant.addToPrincipal({
      grantee: archiver,
      actions: ['s3:PutObject'],
      resourceArns: [this.bucket.arnForObjects('facts/*')],
    });
    this.bucket.encryptionKey?.grantEncryptDecrypt(archiver);
    const newFacts = {
      eventName: FilterRule.isEqual('INSERT'),
      dynamodb: { Keys: { pk: { S: FilterRule.beginsWith('facts#') } } },
    };
    archiver.addEventSource(
      new DynamoEventSource(table, {
        startingPosition: StartingPosition.TRIM_HORIZON,
        filters: [FilterCriteria.filter(newFacts)],
      }),
    );
    const advice = 'Facts are not reaching the archive. The stream keeps them for 24 hours.';
    addAlarm(this, 'Failing', saga, 'ArchiveFailing', whenFailing(archiver.metricErrors(), advice));
  }

  /** Allows `saga audit --verify`. */
  grantRead(grantee: IGrantable): void {
    this.bucket.encryptionKey?.grantDecrypt(grantee);
    Grant.addToPrincipal({ grantee, actions: ['s3:ListBucketVersions'], resourceArns: [this.bucket.bucketArn] });
    Grant.addToPrincipal({
      grantee,
      actions: ['s3:GetObjectVersion'],
      resourceArns: [this.bucket.arnForObjects('facts/*')],
    });
  }
}
