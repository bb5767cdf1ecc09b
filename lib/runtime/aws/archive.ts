import {
  GetObjectCommand,
  ListObjectVersionsCommand,
  type ObjectVersion,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import type { DynamoDBRecord } from 'aws-lambda';
import pMap from 'p-map';
import { digest } from '../../contract/data/keys';
import { rowValue } from '../../ledger/dynamo-store';
import { holdsFacts } from '../../ledger/store';

const READS_AT_ONCE = 25;

/** A run's id and a step's path can be too long, or too odd, for an object's key. */
function folderOf(partition: string): string {
  return `facts/${digest(partition)}/`;
}

/** A copy of every fact in a bucket with Object Lock, which nobody who can write to the table can change. */
export class Archive {
  constructor(
    private readonly bucket: string,
    private readonly client: S3Client = new S3Client({}),
  ) {}

  /** Copies the facts that a batch of the table's stream added. The first copy of a key stands. */
  async append(records: readonly DynamoDBRecord[]): Promise<void> {
    const rows = records.flatMap(({ eventName, dynamodb }) =>
      eventName === 'INSERT' && dynamodb?.NewImage ? [dynamodb.NewImage] : [],
    );
    await Promise.all(
      rows.map(async ({ pk, sk, data }) => {
        const [partition = '', key = ''] = [pk?.S, sk?.S];
        if (!holdsFacts(partition)) return;
        const value = rowValue({ data: data?.B ? { B: Buffer.from(data.B, 'base64') } : { S: data?.S ?? 'null' } });
        const put = new PutObjectCommand({
          Bucket: this.bucket,
          Key: `${folderOf(partition)}${digest(key)}.json`,
          Body: JSON.stringify({ partition, key, value }),
          ContentType: 'application/json',
          IfNoneMatch: '*',
        });
        await this.client.send(put).catch((error: Error) => {
          if (error.name !== 'PreconditionFailed') throw error;
        });
      }),
    );
  }

  /** A partition's facts by key. Object Lock keeps old versions but allows new ones, so the oldest is read. */
  async read(partition: string): Promise<Map<string, unknown>> {
    const oldest = [
      ...new Map((await this.versions(folderOf(partition))).map((version) => [version.Key, version])).values(),
    ];
    const read = async ({ Key, VersionId }: ObjectVersion): Promise<[string, unknown]> => {
      const { Body } = await this.client.send(new GetObjectCommand({ Bucket: this.bucket, Key, VersionId }));
      const { key, value } = JSON.parse((await Body?.transformToString()) ?? '');
      return [key, value];
    };
    return new Map(await pMap(oldest, read, { concurrency: READS_AT_ONCE }));
  }

  /** S3 lists each key's versions newest first. */
  private async versions(Prefix: string): Promise<ObjectVersion[]> {
    const versions: ObjectVersion[] = [];
    for (let markers = {}; ; ) {
      const page = await this.client.send(new ListObjectVersionsCommand({ Bucket: this.bucket, Prefix, ...markers }));
      versions.push(...(page.Versions ?? []));
      if (!page.IsTruncated) return versions;
      markers = { KeyMarker: page.NextKeyMarker, VersionIdMarker: page.NextVersionIdMarker };
    }
  }
}
