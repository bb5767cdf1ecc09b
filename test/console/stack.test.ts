import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { SendTaskSuccessCommand, SFNClient } from '@aws-sdk/client-sfn';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { expect, it, onTestFinished, vi } from 'vitest';
import { StackBackend } from '../../lib/client/stack-backend';
import { startConsole } from '../../lib/console/server';
import { ADDRESS_OUTPUT } from '../../lib/contract/deployment';
import { DynamoStore } from '../../lib/ledger/dynamo-store';
import { startDynalite } from '../support/dynalite';
import { mockedClient } from '../support/mocked-client';
import { Trial } from '../support/trial';

it("over a stack's table, a preview sends nothing and an approval wakes the machine in the caller's name", async () => {
  const { client, endpoint, table, stop } = await startDynalite();
  onTestFinished(stop);
  vi.stubEnv('AWS_ENDPOINT_URL_DYNAMODB', endpoint);
  const trial = new Trial('steps: [{ id: hold, do: make, undo: unmake }, { id: ship, do: send, irreversible: Gone }]', {
    store: new DynamoStore(table, client),
    scope: 'Shop/trial',
  });
  // The console keeps real time, so the gate must open at the real time too.
  trial.clock.skipTo(Date.now());
  await trial.run();

  const address = { scope: 'Shop/trial', table, stateMachine: 'machine', recoveryMachine: 'recovery' };
  const Outputs = [{ Description: ADDRESS_OUTPUT, OutputValue: JSON.stringify(address) }];
  mockedClient(CloudFormationClient)
    .on(DescribeStacksCommand)
    .resolves({ Stacks: [{ Outputs }] });
  mockedClient(STSClient)
    .on(GetCallerIdentityCommand)
    .resolves({ Arn: 'arn:aws:sts::1:assumed-role/Ops/kim@example.com' });
  const sfn = mockedClient(SFNClient);
  sfn
    .on(SendTaskSuccessCommand)
    .callsFake(({ taskToken, output }) =>
      trial.deployment.ports.machines.answer(taskToken, { output: JSON.parse(output) }),
    );

  const backend = new StackBackend('Shop', 0);
  const settings = { backend, stack: 'Shop', state: '', operator: await backend.caller(), files: [] };
  const { origin, token, close } = await startConsole(settings, 0);
  onTestFinished(close);
  const ask = async (path, body) => {
    const request = { method: body ? 'POST' : 'GET', headers: { authorization: `Bearer ${token}` } };
    return (await fetch(`${origin}/api${path}`, { ...request, body: JSON.stringify(body) })).json();
  };

  const [{ saga, run, path, gate }] = (await ask('/inbox')).gates;
  const request = { saga, run, intent: { verb: 'approve', path, gate } };
  const { basis } = await ask('/preview', request);
  expect(sfn.calls()).toEqual([]);
  await ask('/act', { ...request, basis });
  await trial.clock.run();

  expect(trial.effects).toEqual(['hold', 'ship']);
  expect((await ask('/runs')).runs).toMatchObject([{ run: 'r1', outcome: 'committed' }]);
  const { timeline } = await ask('/run?saga=trial&run=r1');
  expect(timeline.map(({ text }) => text)).toContain('approved by kim@example.com');
});
