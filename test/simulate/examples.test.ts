import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { simulate } from 'cdk-saga/testing';
import { expect, test } from 'vitest';
import { linesOf } from './sagas';

const SAGAS = join(__dirname, '../../sagas');
const examples = readdirSync(SAGAS).filter((name) => existsSync(join(SAGAS, name, 'saga.yaml')));

test.each(examples)('the example %s commits with no fault, and has no violation', async (name) => {
  const input = JSON.parse(readFileSync(join(SAGAS, name, 'input.json'), 'utf8'));
  const simulation = await simulate(join(SAGAS, name, 'saga.yaml'), { input, budget: 120 });
  expect([simulation.results[0].outcome, simulation.scenarios, linesOf(simulation)]).toEqual(['committed', 120, []]);
});
