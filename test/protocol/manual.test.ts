import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keyOf } from '../../lib/ledger/fact-keys';
import { Trial } from '../support/trial';
import { CLEAN, landsAfter, onceAllLanded } from './support';

test('the failing run in the manual writes exactly the facts that it lists, in that order', async () => {
  const page = readFileSync(join(__dirname, '../../docs/protocol.md'), 'utf8');
  const steps = /^steps:.*?(?=```)/ms.exec(page)[0];
  const trial = new Trial(steps.replace(/reserve\w+/g, 'make').replace(/cancel\w+/g, 'unmake'));
  trial.faults = { 'make car': [landsAfter(trial, 10_000)] };
  expect(await onceAllLanded(trial, await trial.run())).toEqual(CLEAN);
  const { facts } = await (await trial.find()).ledger.read();
  expect(facts.toSorted((a, b) => a.atMs - b.atMs).map(keyOf)).toEqual(page.match(/(?<=^\| `)[^`]+/gm));
});
