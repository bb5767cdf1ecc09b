import { join } from 'node:path';
import { testSaga } from 'cdk-saga/testing';
import { beforeEach, expect, it } from 'vitest';
import { readScript } from '../../lib/cli/model/model-source';
import { converseByScript } from '../../lib/model/scripted';
import { memory } from '../shared/records';
import * as actions from './handlers';
import input from './input.json';

const file = join(__dirname, 'saga.yaml');
const model = converseByScript(readScript(join(__dirname, 'conversation.yaml')));
const kinds = () => [...memory.values()].map((record) => record.kind);
const credit = (cents) => ({ tool: 'issueCredit', input: { cents, reason: 'Asked for', customerId: 'someone-else' } });

beforeEach(() => memory.clear());

it('settles the ticket once the email is approved', async () => {
  const run = await testSaga(file, { input, actions, model, approvals: 'sendEmail' });
  expect({ outcome: run.outcome, creditedCents: run.output.creditedCents }).toEqual({
    outcome: 'committed',
    creditedCents: 900,
  });
  expect(kinds()).toEqual(['credit', 'plan-change', 'email', 'closed-ticket']);
});

it('takes back the credit and the plan, and corrects the email, if the ticket cannot be closed', async () => {
  const run = await testSaga(file, { input, actions, model, approvals: 'sendEmail', faults: 'close=TicketLocked' });
  expect({ outcome: run.outcome, kept: kinds() }).toEqual({ outcome: 'mitigated', kept: ['email', 'correction'] });
  expect(run.calls.slice(-3).map(({ action }) => action)).toEqual([
    'sendCorrection',
    'cancelPlanChange',
    'withdrawCredit',
  ]);
});

it("credits only the ticket's customer, and asks a person once the sum is large", async () => {
  const run = await testSaga(file, { input, actions, model: [credit(1500), credit(1500)] });
  expect(run.waiting.map(({ path }) => path)).toEqual(['help[1].issueCredit']);
  expect([...memory.values()]).toEqual([{ kind: 'credit', customerId: 'customer-7', cents: 1500 }]);
});

it('rolls back a model that does not own up to a credit', async () => {
  const run = await testSaga(file, {
    input,
    actions,
    model: [credit(1500), { summary: 'Nothing to do', creditedCents: 0 }],
  });
  expect({ outcome: run.outcome, error: run.failure.error, kept: kinds() }).toEqual({
    outcome: 'rolled-back',
    error: 'Saga.CheckFailed',
    kept: [],
  });
});
