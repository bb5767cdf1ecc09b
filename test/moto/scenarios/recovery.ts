import assert from 'node:assert/strict';
import { DescribeExecutionCommand, SFNClient, StopExecutionCommand } from '@aws-sdk/client-sfn';
import { ADMIN } from '../account/account';
import { announceStatus, fireSchedules } from '../account/event-rules';
import { eventually } from '../account/loopback';
import type { Driver } from '../driver';
import { closing } from '../mailbox';
import type { Scenario } from '../scenario';
import { trial } from './trial';

async function stop(run: Driver): Promise<string> {
  const sfn = new SFNClient(run.account.as(ADMIN));
  const [{ execution: executionArn }] = await run.facts('opening');
  await sfn.send(new StopExecutionCommand({ executionArn }));
  await eventually('the execution to stop', async () => {
    return (await sfn.send(new DescribeExecutionCommand({ executionArn }))).status === 'ABORTED';
  });
  return executionArn;
}

/** These run one at a time, so that only their own event or sweep can have recovered them. */
export const recoveryScenarios: Scenario[] = [
  {
    title: 'an execution that is stopped at a gate is rolled back on its status event',
    ...trial('gates', { mail: true }),
    isDeployedOnly: true,
    play: async (run) => {
      await run.start();
      assert.equal(await announceStatus(run.account, await stop(run)), 1);
      await closing(run);
    },
    outcome: 'rolled-back',
    effects: [],
    calls: ['make hold', 'unmake hold'],
  },
  {
    title: 'a stopped execution whose status event is lost is rolled back by the schedule',
    ...trial('gates', { signal: true }),
    isDeployedOnly: true,
    play: async (run) => {
      await run.start();
      await stop(run);
      await fireSchedules(run.account, run.subject.path);
      await closing(run);
    },
    outcome: 'rolled-back',
    effects: [],
    calls: ['make hold', 'unmake hold'],
  },
  {
    title: 'an orderly rollback matches no recovery rule',
    ...trial('gates'),
    script: { 'make last': ['Declined'] },
    isDeployedOnly: true,
    play: async (run) => {
      await run.start();
      const [{ execution: executionArn }] = await run.facts('opening');
      const sfn = new SFNClient(run.account.as(ADMIN));
      const { error } = await eventually('the execution to end', async () => {
        const described = await sfn.send(new DescribeExecutionCommand({ executionArn }));
        return described.status === 'FAILED' && described;
      });
      assert.equal(error, 'Saga.RolledBack');
      assert.equal(await announceStatus(run.account, executionArn), 0);
    },
    outcome: 'rolled-back',
    effects: [],
    calls: ['make hold', 'make last', 'unmake hold'],
  },
];
