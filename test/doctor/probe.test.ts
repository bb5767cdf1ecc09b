import { SFNClient, StartExecutionCommand, StopExecutionCommand } from '@aws-sdk/client-sfn';
import { expect, it } from 'vitest';
import { probe } from '../../lib/doctor/probe';
import { VirtualClock } from '../../lib/local/engine/clock';
import { mockedClient } from '../support/mocked-client';
import { Trial } from '../support/trial';

/** A saga on the local engine, behind a mock of Step Functions. Stopping an execution brings a sweep, unless it is lost. */
function deployed(yaml, { hasSweeper = true } = {}) {
  const trial = new Trial(yaml, { clock: new VirtualClock(Date.now) });
  const { deployment } = trial;
  deployment.ports = { ...deployment.ports, allowsFaults: true };
  const api = mockedClient(SFNClient);
  api.on(StartExecutionCommand).callsFake(async ({ name, input }) => {
    deployment.start(JSON.parse(input), name);
    await trial.clock.run();
  });
  api.on(StopExecutionCommand).callsFake(async ({ executionArn }) => {
    deployment.executions.find(({ data }) => data.id === executionArn).stop();
    if (hasSweeper) await deployment.settle();
  });
  const { machines } = deployment.ports;
  const answer = async (token, given) => {
    await machines.answer(token, given);
    await trial.clock.run();
  };
  const subject = {
    saga: 'trial',
    ports: { ...deployment.ports, machines: Object.create(machines, { answer: { value: answer } }) },
    address: { stateMachine: 'main', allowsFaults: true },
    deployed: async () => trial.saga,
  };
  async function run(input = { id: '{probe}' }) {
    const lines = await probe({ caller: async () => 'kim@example.com' }, [subject], { input, waitMs: 0 });
    const by = (field) => Object.fromEntries(lines.map((line) => [line.check, line[field]]));
    return { statuses: by('status'), messages: by('message') };
  }
  return { trial, run };
}

const GATED = `
approvers: { ops: [kim@example.com, lee@example.com] }
steps:
  - { id: hold, do: make, undo: unmake }
  - { id: pay, do: make, undo: unmake, rejects: [Declined], approval: { by: ops } }
  - { id: ship, do: send, irreversible: Gone, approval: { by: ops } }
  - { id: after, do: make, undo: unmake, rejects: [Declined] }`;

it('leaves only the effects of the run that commits, and does what cannot be undone only there', async () => {
  const { trial, run } = deployed(GATED);
  const { statuses, messages } = await run();
  expect(statuses).toEqual({ commit: 'pass', gate: 'pass', rollback: 'pass', stop: 'pass' });
  expect(messages.rollback).toContain('pay=Declined, and undid hold.');
  expect(trial.effects).toEqual(['after', 'hold', 'pay', 'ship']);
});

const SHIP = '{ id: ship, do: send, irreversible: Gone, rejects: [Declined], approval: { waived: Small } }';
const PAY = '{ id: pay, do: make, undo: unmake, rejects: [Declined], approval: { by: ops } }';

it.each([
  ['a parallel', `parallel: [${PAY}, ${SHIP}]`],
  ['a group in a parallel', `parallel: [{ id: inner, steps: [${PAY}] }, { id: other, steps: [${SHIP}] }]`],
  ['a concurrent loop', `forEach: "{% [1, 2] %}", concurrency: 2, steps: [${PAY}, ${SHIP}]`],
])('turns back ahead of %s in which a step cannot be undone', async (_, block) => {
  const { trial, run } = deployed(`
approvers: { ops: [kim@example.com] }
steps: [{ id: hold, do: make, undo: unmake, rejects: [Declined] }, { id: both, ${block} }]`);
  const { statuses, messages } = await run();
  const shipping = trial.log.filter(({ call }) => call.startsWith('send')).map(({ run }) => run);
  expect({ runsThatShip: new Set(shipping).size, ...statuses }).toMatchObject({ runsThatShip: 1, rollback: 'pass' });
  expect(messages.rollback).toContain('hold=Declined');
});

it('still turns back inside a parallel of which all can be undone', async () => {
  const { run } = deployed(`
approvers: { ops: [kim@example.com] }
steps: [{ id: both, parallel: [{ id: hold, do: make, undo: unmake }, ${PAY}] }]`);
  expect((await run()).messages.rollback).toContain('pay=Declined, and undid hold.');
});

it('fails the rollback and the stop if an undo fails', async () => {
  const { trial, run } = deployed(GATED);
  trial.faults = { 'unmake hold': ['Down'] };
  const { statuses, messages } = await run();
  expect(statuses).toMatchObject({ commit: 'pass', rollback: 'fail', stop: 'fail' });
  expect(messages.rollback).toContain('is needs-attention');
});

it('fails the stop if nothing recovers the run', async () => {
  expect((await deployed(GATED, { hasSweeper: false }).run()).statuses).toMatchObject({
    rollback: 'pass',
    stop: 'fail',
  });
});

it('starts no second run once the first has not committed', async () => {
  const { trial, run } = deployed(GATED);
  trial.faults = { 'make pay': ['Declined'] };
  expect((await run()).statuses).toMatchObject({ commit: 'fail', rollback: 'not-checked', stop: 'not-checked' });
  expect(trial.calls).toEqual(['make hold', 'make pay', 'unmake hold']);
});

it('passes neither a gate nor a stop that it did not see', async () => {
  const { statuses, messages } = await deployed('steps: [{ id: hold, do: make, undo: unmake }]').run();
  expect(statuses).toEqual({ commit: 'pass', gate: 'not-checked', rollback: 'pass', stop: 'not-checked' });
  expect(messages.stop).toContain('before the stop reached it');
});

it.each([
  ['a signal', 'signal: paid, timeout: 1h'],
  ['a quorum', 'do: make, undo: unmake, approval: { by: ops, quorum: 2 }'],
  ['a gate that excludes the caller', 'do: make, undo: unmake, approval: { by: ops, exclude: kim@example.com }'],
])('cancels a run that waits for %s', async (_, step) => {
  const { trial, run } = deployed(`
approvers: { ops: [kim@example.com, lee@example.com] }
steps: [{ id: hold, do: make, undo: unmake }, { id: ask, ${step} }]`);
  const { statuses, messages } = await run();
  expect({ commit: statuses.commit, effects: trial.effects }).toEqual({ commit: 'not-checked', effects: [] });
  expect(messages.commit).toContain('was cancelled');
});

it('leaves alone a run that has its key already', async () => {
  const { trial, run } = deployed(GATED);
  await trial.run();
  await expect(run({ id: 'r1', note: '{probe}' })).rejects.toThrow(/r1/);
  expect({ outcome: (await trial.settle()).outcome, effects: trial.effects }).toEqual({
    outcome: 'waiting',
    effects: ['hold'],
  });
});
