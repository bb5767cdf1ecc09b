import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { MemoryStore } from '../../lib/ledger/memory-store';
import { resume } from '../../lib/runtime/operate/operations';
import { pathsOf, THREE } from '../support/sagas';
import { Trial } from '../support/trial';

/** The file is a table's items as format 1 wrote them. It is never written again; a new format adds a file. */
async function storedAs(change = (value) => value) {
  const store = new MemoryStore();
  for (const line of readFileSync(join(__dirname, 'format-1.jsonl'), 'utf8').trim().split('\n')) {
    const [partition, key, value] = JSON.parse(line);
    await store.put(partition, key, change(value));
  }
  const trial = new Trial(`sensitive: [card]${THREE}`, { store });
  trial.clock.skipTo(trial.clock.now() + 3_600_000);
  return trial;
}

it('a halted run in format 1 is read whole, and resumed with its sealed data', async () => {
  const trial = await storedAs();
  const report = await trial.settle();
  expect([report.outcome, report.failure.error, pathsOf(report)]).toEqual(['needs-attention', 'Declined', ['a', 'b']]);
  expect([(await trial.act(resume)).outcome, trial.calls]).toEqual(['rolled-back', ['unmake b', 'unmake a']]);
  expect(trial.log[0].input.card).toBe('4000056655665556');
});

it('a later format is refused, not misread', async () => {
  const trial = await storedAs((value) => ({ ...value, format: 2 }));
  await expect(trial.find()).rejects.toThrow('Upgrade cdk-saga');
});
