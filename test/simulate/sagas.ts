import { join } from 'node:path';
import { simulate } from 'cdk-saga/testing';
import { parse } from 'yaml';

export const SUPPORT = join(__dirname, '../support');

export function specOf(body) {
  const given = typeof body === 'string' ? parse(body) : body;
  return { saga: 'trial', handlers: './handlers.mjs', key: '{% $input.id %}', ...given };
}

/** Simulates a saga from the YAML that follows its header. */
export function simulated(body, options = {}) {
  return simulate(specOf(body), {
    directory: SUPPORT,
    input: { id: 'r1', items: ['x', 'y'], card: '4111-1111' },
    budget: 300,
    ...options,
  });
}

/** Violations as lines that say how to replay them, for a failing test to print. */
export function linesOf({ violations }) {
  return violations.map(({ invariant, message, scenario }) => `${invariant} ${message} [${scenario}]`);
}
