import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { ADMIN } from '../account/account';
import { readStream } from '../account/streams';
import type { Scenario } from '../scenario';
import { trial } from './trial';

export const auditScenarios: Scenario[] = [
  {
    title: 'facts reach the archive, and one that is overwritten is reported and fails verification',
    ...trial('archived'),
    isDeployedOnly: true,
    play: async (run) => {
      const { account, subject } = run;
      await run.start();
      assert.ok((await readStream(account, `${subject.path}Archive`)) > 0);
      assert.deepEqual((await run.saga('audit', run.id, '--verify')).json.discrepancies, []);
      assert.equal(await readStream(account, `${subject.path}Ledger`), 0);

      const { TableName, Item } = account.requests.find(
        ({ parameters: { Item } }) => Item?.pk?.S.includes(run.id) && Item.data.S.includes('"type":"end"'),
      ).parameters;
      const forged = { ...Item, data: { S: Item.data.S.replace('ref-', 'forged-') } };
      await new DynamoDBClient(account.as(ADMIN)).send(new PutItemCommand({ TableName, Item: forged }));
      assert.equal(await readStream(account, `${subject.path}Ledger`), 1);
      assert.match(
        readFileSync(join(account.folder, 'functions.log'), 'utf8'),
        /"Saga":"Trial\/archived","FactChanged":1/,
      );
      // The archiver gets the same records again, as it may.
      await readStream(account, `${subject.path}Archive`);
      const { discrepancies } = (await run.saga('audit', run.id, '--verify')).json;
      assert.deepEqual(discrepancies, [{ key: Item.sk.S, problem: 'changed' }]);
    },
    outcome: 'committed',
    effects: ['only'],
  },
  {
    title: 'the runs of a time range are undone once the dry run is confirmed',
    ...trial('archived'),
    isDeployedOnly: true,
    play: async (run) => {
      const from = new Date().toISOString();
      await run.start();
      const range = ['--saga', 'archived', '--from', from, '--to', new Date().toISOString()];
      const { runs, confirm } = (await run.saga('undo', ...range)).json;
      assert.deepEqual(
        { runs: runs.map((each) => each.run), effects: run.world.effects },
        { runs: [run.id], effects: ['only'] },
      );
      assert.equal((await run.saga('undo', ...range, '--confirm', confirm, '--reason', 'A bad hour')).exitCode, 0);
    },
    outcome: 'rolled-back',
    effects: [],
  },
];
