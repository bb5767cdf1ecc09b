import { GetObjectCommand, ListObjectVersionsCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { mockClient } from 'aws-sdk-client-mock';
import { expect, it } from 'vitest';
import { compareWithArchive } from '../../lib/ledger/compare';
import { Archive } from '../../lib/runtime/aws/archive';
import { THREE } from '../support/sagas';
import { Trial } from '../support/trial';

const PARTITION = 'facts#s/t#run#r1';

/** A versioned bucket that lists two versions a page, newest first within a key. */
function bucket() {
  const client = new S3Client({});
  const versions = [];
  const mock = mockClient(client);
  mock.on(PutObjectCommand).callsFake(async ({ Key, Body, IfNoneMatch }) => {
    if (IfNoneMatch && versions.some((each) => each.Key === Key))
      throw Object.assign(new Error('exists'), { name: 'PreconditionFailed' });
    versions.unshift({ Key, Body, VersionId: `v${versions.length}` });
  });
  mock.on(ListObjectVersionsCommand).callsFake(async ({ Prefix, VersionIdMarker }) => {
    const listed = versions.filter(({ Key }) => Key.startsWith(Prefix)).toSorted((a, b) => a.Key.localeCompare(b.Key));
    const start = listed.findIndex(({ VersionId }) => VersionId === VersionIdMarker) + 1;
    const Versions = listed.slice(start, start + 2);
    return { Versions, IsTruncated: start + 2 < listed.length, NextVersionIdMarker: Versions.at(-1)?.VersionId };
  });
  mock.on(GetObjectCommand).callsFake(async ({ VersionId }) => ({
    Body: { transformToString: () => versions.find((each) => each.VersionId === VersionId).Body },
  }));
  return { archive: new Archive('b', client), versions };
}

const inserted = ({ key, value }, pk = PARTITION) => ({
  eventName: 'INSERT',
  dynamodb: { NewImage: { pk: { S: pk }, sk: { S: key }, data: { S: JSON.stringify(value) } } },
});

it('finds a changed, a missing and an added fact against the archive, even if its copy was written over', async () => {
  const trial = new Trial(THREE);
  await trial.run();
  const stored = JSON.parse(JSON.stringify(await (await trial.find()).ledger.readStored()));
  const { archive, versions } = bucket();
  await archive.append([...stored.map((item) => inserted(item)), inserted(stored[0], 'side#s/t#keys')]);
  expect(versions).toHaveLength(stored.length);
  expect(compareWithArchive(stored, await archive.read(PARTITION))).toEqual([]);

  const [opening, closing, ...rest] = stored;
  const changed = { ...opening, value: { ...opening.value, input: 'other' } };
  await archive.append([inserted(changed)]);
  versions.unshift({ Key: versions.at(-1).Key, Body: JSON.stringify(changed), VersionId: 'later' });
  expect(compareWithArchive([changed, ...rest, { key: 'signal/x', value: {} }], await archive.read(PARTITION))).toEqual(
    [
      { key: 'opening', problem: 'changed' },
      { key: closing.key, problem: 'missing' },
      { key: 'signal/x', problem: 'added' },
    ],
  );
});
