import { randomUUID } from 'node:crypto';
import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import * as sfn from '@aws-sdk/client-sfn';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { DynamoStore } from '../../lib/ledger/dynamo-store';
import { VirtualClock } from '../../lib/local/engine/clock';
import { SagaClient } from '../../lib/runtime';
import { clientPorts } from '../../lib/runtime/aws/ports';
import { sweep } from '../../lib/runtime/entry/sweeper';
import { saga } from '../support/cli';
import { startDynalite } from '../support/dynalite';
import { mockedClient } from '../support/mocked-client';
import { GATED, THREE } from '../support/sagas';
import { Trial } from '../support/trial';

let dynamo: Awaited<ReturnType<typeof startDynalite>>;
beforeAll(async () => {
  dynamo = await startDynalite();
  vi.stubEnv('AWS_ENDPOINT_URL_DYNAMODB', dynamo.endpoint);
});
afterAll(() => dynamo.stop());

/** A saga whose ledger is in DynamoDB, behind a mock of the Step Functions API that drives the local engine. */
function deployed(yaml) {
  const address = {
    scope: `${randomUUID()}/trial`,
    table: dynamo.table,
    stateMachine: 'main',
    recoveryMachine: 'recovery',
  };
  const store = new DynamoStore(dynamo.table, dynamo.client);
  const trial = new Trial(yaml, { store, scope: address.scope, clock: new VirtualClock(Date.now) });
  const { machines } = trial.deployment.ports;
  const dataOf = (arn) => trial.deployment.executions.find(({ data }) => data.id === arn).data;
  const thenRun = (act) => async (request) => {
    const answer = await act(request);
    await trial.clock.run();
    return answer;
  };
  const api = mockedClient(sfn.SFNClient);
  api.on(sfn.StartExecutionCommand).callsFake(
    thenRun(async ({ stateMachineArn, name, input }) => ({
      executionArn:
        stateMachineArn === 'main'
          ? trial.deployment.start(JSON.parse(input), name).data.id
          : await machines.startRecovery(name, JSON.parse(input)),
    })),
  );
  api
    .on(sfn.SendTaskSuccessCommand)
    .callsFake(thenRun(({ taskToken, output }) => machines.answer(taskToken, { output: JSON.parse(output) })));
  api
    .on(sfn.SendTaskFailureCommand)
    .callsFake(thenRun(({ taskToken, error, cause }) => machines.answer(taskToken, { error, cause })));
  api.on(sfn.DescribeExecutionCommand).callsFake(async ({ executionArn }) => dataOf(executionArn));
  api.on(sfn.GetExecutionHistoryCommand).callsFake(async ({ executionArn }) => ({
    events: Array(dataOf(executionArn).transitions).fill({ type: 'TaskStateEntered' }),
  }));
  return { trial, api, address, client: new SagaClient({ address: JSON.stringify(address) }) };
}

describe('SagaClient', () => {
  it('starts a key once, however long, and says which start was a duplicate', async () => {
    const { client, trial } = deployed(THREE);
    const id = '📦'.repeat(256);
    expect(await client.start({ id })).toEqual({ run: id, duplicate: false });
    expect(await client.start({ id })).toEqual({ run: id, duplicate: true });
    await expect(client.start({ id, other: 1 })).rejects.toMatchObject({ name: 'Saga.KeyConflict' });
    await expect(client.start({})).rejects.toMatchObject({ name: 'Saga.InvalidInput' });
    expect({ outcome: (await client.wait(id)).outcome, effects: trial.effects }).toEqual({
      outcome: 'committed',
      effects: ['a', 'b', 'c'],
    });
  });

  it('does not describe an execution to learn of its run or its refusal', async () => {
    const { client, api } = deployed(THREE);
    await client.start({ id: 'r1' });
    await expect(client.start({ id: 'r1', other: 1 })).rejects.toThrow('exists with another input');
    expect(api.commandCalls(sfn.DescribeExecutionCommand)).toEqual([]);
  });

  it("returns the run that started although the SDK's retry met its own execution", async () => {
    const { client, trial, api } = deployed(THREE);
    api.on(sfn.StartExecutionCommand).callsFake(async ({ name, input }) => {
      trial.deployment.start(JSON.parse(input), name);
      await trial.clock.run();
      throw Object.assign(new Error('It exists.'), { name: 'ExecutionAlreadyExists' });
    });
    expect(await client.start({ id: 'r1' })).toEqual({ run: 'r1', duplicate: false });
  });

  it('cancels through the task token, and records who and why', async () => {
    const { client, trial, api } = deployed(GATED);
    await client.start({ id: 'r1' });
    await expect(client.wait('r1', { timeoutMs: 0, until: 'closed' })).rejects.toMatchObject({
      name: 'Saga.WaitTimeout',
    });
    await client.cancel('r1', { by: 'api', reason: 'Changed mind' });
    expect({ message: (await client.get('r1')).failure.message, effects: trial.effects }).toEqual({
      message: 'Cancelled by api: Changed mind',
      effects: [],
    });
    expect(api.commandCalls(sfn.SendTaskFailureCommand)).toHaveLength(1);
  });

  it('undoes a committed run through the recovery machine', async () => {
    const { client, trial } = deployed(THREE);
    await client.start({ id: 'r1' });
    const range = { from: new Date(0), to: new Date(Date.now() + 1000) };
    await client.undoRange(range, { confirm: (await client.undoRange(range)).confirm });
    expect({ outcome: (await client.wait('r1')).outcome, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      effects: [],
    });
  });

  it('takes a token that has run out for no error', async () => {
    const { client, api } = deployed(GATED);
    await client.start({ id: 'r1' });
    api.on(sfn.SendTaskSuccessCommand).rejects(new sfn.TaskTimedOut({ message: 'late', $metadata: {} }));
    await client.decide('r1', 'ship', 'approve', { by: 'ops@example.com' });
    expect((await client.get('r1')).waiting).toEqual([]);
  });
});

describe('a sweep of many open runs', () => {
  it('lists the running executions once, and asks only about the one that is missing', async () => {
    const { client, trial, api, address } = deployed(
      'steps: [{ id: a, do: make, undo: unmake }, { id: s, signal: go }]',
    );
    const [stopped, ...others] = Array.from({ length: 60 }, (_, n) => trial.start({ id: `r${n}` }));
    await trial.clock.run();
    stopped.stop();
    const listing = (some) => ({ executions: some.map(({ data }) => ({ executionArn: data.id })) });
    api.on(sfn.ListExecutionsCommand).resolves(listing([]));
    api.on(sfn.ListExecutionsCommand, { statusFilter: 'RUNNING' }).resolves(listing(others));
    api.on(sfn.ListExecutionsCommand, { statusFilter: 'ABORTED' }).resolves(listing([stopped]));
    expect((await sweep(clientPorts(address))).errors).toEqual([]);
    expect({
      describeCalls: api.commandCalls(sfn.DescribeExecutionCommand).length,
      outcome: (await client.get('r0')).outcome,
      effectCount: trial.effects.length,
    }).toEqual({ describeCalls: 1, outcome: 'rolled-back', effectCount: 59 });
  });
});

describe('--stack', () => {
  it("finds the saga by the stack's output, and acts as the caller's AWS identity", async () => {
    const { address, api } = deployed(GATED);
    const Outputs = [{ Description: 'cdk-saga address', OutputValue: JSON.stringify(address) }];
    mockedClient(CloudFormationClient)
      .on(DescribeStacksCommand, { StackName: 'Shop' })
      .resolves({ Stacks: [{ Outputs }] });
    mockedClient(STSClient)
      .on(GetCallerIdentityCommand)
      .resolves({ Arn: 'arn:aws:sts::111111111111:assumed-role/Ops/ops@example.com' });
    const onStack = (...args) => saga(...args, '--stack', 'Shop', '--json');
    expect(await onStack('run', '--input', '{"id":"r1"}')).toMatchObject({ exit: 1, outcome: 'waiting' });
    expect((await onStack('approvals')).approvals).toMatchObject([{ run: 'r1', path: 'ship' }]);
    expect(await onStack('approve', 'r1', 'ship')).toMatchObject({ exit: 0, outcome: 'committed', transitions: 5 });
    expect(api.commandCalls(sfn.SendTaskSuccessCommand)).toHaveLength(1);
    expect((await onStack('audit', 'r1')).facts.find(({ type }) => type === 'decision').by).toBe('ops@example.com');
  });
});
