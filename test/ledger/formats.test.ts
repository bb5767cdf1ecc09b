import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { MemoryStore } from '../../lib/ledger/memory-store';
import { commit } from '../../lib/runtime/forward/commit';
import { resume } from '../../lib/runtime/operate/operations';
import { pathsOf } from '../support/sagas';
import { Trial } from '../support/trial';
import { STORED_SAGAS } from './stored-sagas';

/** A file is a table's items as format 1 wrote them. It is never written again; a new format adds a folder. */
async function stored(name, change = (value) => value) {
  const store = new MemoryStore();
  for (const line of readFileSync(join(__dirname, 'format-1', `${name}.jsonl`), 'utf8')
    .trim()
    .split('\n')) {
    const [partition, key, value] = JSON.parse(line);
    await store.put(partition, key, change(value));
  }
  const trial = new Trial(STORED_SAGAS[name], { store });
  trial.clock.skipTo(trial.clock.now() + 3_600_000);
  return trial;
}

it('a halted run in format 1 is read whole, and resumed with its sealed data', async () => {
  const trial = await stored('halted');
  const report = await trial.settle();
  expect({ outcome: report.outcome, error: report.failure.error, leftovers: pathsOf(report) }).toEqual({
    outcome: 'needs-attention',
    error: 'Declined',
    leftovers: ['a', 'b'],
  });
  expect({ outcome: (await trial.act(resume)).outcome, calls: trial.calls }).toEqual({
    outcome: 'rolled-back',
    calls: ['unmake b', 'unmake a'],
  });
  expect(trial.log[0].input.card).toBe('4000056655665556');
});

it('a superseding step whose check did not pass in format 1 covers nothing', async () => {
  const trial = await stored('unchecked-superseder');
  const { outcome } = await trial.act(resume);
  expect({ outcome, calls: trial.calls }).toEqual({ outcome: 'rolled-back', calls: ['refund capture', 'unmake hold'] });
});

it('a run in format 1 that cleared a superseding step does not commit as if the earlier one were sure', async () => {
  const trial = await stored('cleared-superseder');
  await commit(trial.deployment.ports, { run: (await trial.find()).ref, items: [], known: {} });
  const { leftovers } = await trial.settle();
  expect(leftovers).toMatchObject([{ path: 'hold' }]);
});

it('a later format is refused, not misread', async () => {
  const trial = await stored('halted', (value) => ({ ...value, format: 2 }));
  await expect(trial.find()).rejects.toThrow('Upgrade cdk-saga');
});
