import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { simulate } from 'cdk-saga/testing';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { tryCompile } from '../../lib/compile/compile';
import { anySaga, written } from './any-saga';
import { linesOf } from './sagas';

// For a longer search: SAGA_SEED=7 SAGA_SAGAS=200 SAGA_BUDGET=1000 npx vitest run test/simulate/generated
const [seed, numRuns, budget] = [
  process.env.SAGA_SEED ?? 1,
  process.env.SAGA_SAGAS ?? 20,
  process.env.SAGA_BUDGET ?? 50,
].map(Number);

test('sagas generated over the whole language keep every guarantee', { timeout: numRuns * budget * 200 }, async () => {
  const directory = mkdtempSync(join(tmpdir(), 'generated-sagas-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const input = { id: 'r1', items: ['x', 'y'], amount: 5000, secret: 'not for logs' };
  const property = fc.asyncProperty(anySaga, async (generated) => {
    const spec = written(generated, directory);
    fc.pre(tryCompile(spec, { directory }).saga !== undefined);
    expect(linesOf(await simulate(spec, { directory, input, budget, seed })), stringify(spec)).toEqual([]);
  });
  await fc.assert(property, { seed, numRuns, maxSkipsPerRun: 1, includeErrorInReport: true });
});
