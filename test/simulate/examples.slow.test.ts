import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { simulate } from 'cdk-saga/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { saga } from '../support/cli';
import { linesOf } from './sagas';

const SAGAS = join(__dirname, '../../sagas');
const examples = readdirSync(SAGAS).filter((name) => existsSync(join(SAGAS, name, 'saga.yaml')));

// For a longer search: SAGA_SEEDS=2,3,4 SAGA_BUDGET=1500 npx vitest run test/simulate/examples
const seeds = (process.env.SAGA_SEEDS ?? '2').split(',').map(Number);
const budget = Number(process.env.SAGA_BUDGET ?? 60);

describe.each(examples)('the example %s', { timeout: 120_000 + budget * 200 }, (name) => {
  const file = join(SAGAS, name, 'saga.yaml');

  test('passes its review, with no simulated violation', async () => {
    const state = mkdtempSync(join(tmpdir(), 'example-review-'));
    onTestFinished(() => rmSync(state, { recursive: true }));
    const { exit, reviews } = await saga('review', file, '--budget', String(budget), '--state', state, '--json');
    expect({ exit, ...reviews[0].simulation }).toMatchObject({ exit: 0, scenarios: budget, violations: [] });
  });

  // It takes up to half a minute for each example, so only the longer search has it.
  test.runIf(process.env.SAGA_BUDGET)('has every single fault tried by default, and a share of the pairs', async () => {
    const { exit, stdout } = await saga('simulate', file, '--input', `@${join(SAGAS, name, 'input.json')}`);
    expect(stdout).toMatch(/single faults +all [\d,]+\n +pairs +(all [\d,]+|[1-9][\d,]* of [\d,]+ \(<?\d+%\))\n/);
    expect(exit, stdout).toBe(0);
  });

  const modes = seeds.flatMap((seed) => [false, true].map((express) => ({ seed, express })));

  test.each(modes)(
    'commits with no fault, and has no violation with seed $seed, express: $express',
    async ({ seed, express }) => {
      const spec = express ? { ...parse(readFileSync(file, 'utf8'), { merge: true }), express } : file;
      const input = JSON.parse(readFileSync(join(SAGAS, name, 'input.json'), 'utf8'));
      const simulation = await simulate(spec, { input, budget, seed, directory: join(SAGAS, name) });
      const { results, scenarios, undos } = simulation;
      expect({
        outcome: results[0].outcome,
        scenarios,
        violations: linesOf(simulation),
        assumed: undos.assumed,
      }).toEqual({
        outcome: 'committed',
        scenarios: budget,
        violations: [],
        assumed: 0,
      });
    },
  );
});

test('a deploy points an http action at another system, whose requests are still read', async () => {
  const input = JSON.parse(readFileSync(join(SAGAS, 'billing/input.json'), 'utf8'));
  const replay = 'busy-long@pay + deploy@task:Do pay#2';
  expect(linesOf(await simulate(join(SAGAS, 'billing/saga.yaml'), { input, replay }))).toEqual([]);
});
