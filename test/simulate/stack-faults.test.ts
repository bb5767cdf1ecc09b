import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Saga } from 'cdk-saga';
import { expect, test } from 'vitest';
import { resume } from '../../lib/runtime/operate/operations';
import { Trial } from '../support/trial';
import { SUPPORT, specOf } from './sagas';

const STEPS = `
  steps:
    - { id: a, do: make, undo: unmake }
    - { id: b, do: make, undo: unmake, rejects: [Declined] }`;

function started(faults, allowsFaults) {
  const trial = new Trial(STEPS);
  trial.deployment.ports = { ...trial.deployment.ports, allowsFaults };
  return { trial, execution: trial.deployment.start({ $saga: { faults }, input: { id: 'r1' } }) };
}

test('a stack that allows faults puts them into the run that asks for them, until a person resumes it', async () => {
  const { trial } = started(['b@after', 'a:undo=Down'], true);
  expect({ outcome: (await trial.settle()).outcome, effects: trial.effects }).toEqual({
    outcome: 'needs-attention',
    effects: ['a'],
  });
  expect({ outcome: (await trial.act(resume)).outcome, effects: trial.effects }).toEqual({
    outcome: 'rolled-back',
    effects: [],
  });
  trial.start({ id: 'r2' });
  await trial.clock.run();
  expect(trial.effects).toEqual(['a', 'b']);
});

test.each([
  [['b=Declined'], false, /does not take faults/],
  [['c'], true, /names no step/],
  [['@'], true, /is not a fault/],
  ['b', true, /must list/],
])('a start with the faults %j is refused, and nothing runs (allowed: %s)', async (faults, isAllowed, message) => {
  const { trial, execution } = started(faults, isAllowed);
  await trial.clock.run();
  expect({ error: execution.data.error, calls: trial.calls }).toEqual({ error: 'Saga.InvalidInput', calls: [] });
  expect(execution.data.cause).toMatch(message);
});

test('faults in the ledger do nothing once the functions no longer allow them', async () => {
  const trial = new Trial(STEPS, {
    onEnter(_execution, state) {
      trial.deployment.ports = { ...trial.deployment.ports, allowsFaults: state === 'Open' };
    },
  });
  trial.deployment.start({ $saga: { faults: ['b=Declined'] }, input: { id: 'r1' } });
  expect((await trial.settle()).outcome).toBe('committed');
});

test.each([true, undefined])('only a stack that opts in tells its functions so (allowFaults: %s)', (allowFaults) => {
  const stack = new Stack(new App({ context: { 'aws:cdk:bundling-stacks': [] } }), 'Stack');
  new Saga(stack, 'Saga', { spec: { ...specOf(STEPS), handlers: `${SUPPORT}/handlers.mjs` }, allowFaults });
  expect(JSON.stringify(Template.fromStack(stack)).includes('allowsFaults')).toBe(allowFaults === true);
});
