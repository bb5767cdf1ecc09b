import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import {
  DescribeExecutionCommand,
  type SFNClient,
  StartExecutionCommand,
  StartSyncExecutionCommand,
} from '@aws-sdk/client-sfn';
import { Errors, SagaError } from '../contract/errors';
import type { StartEnvelope } from '../contract/events';
import type { ListFormat } from '../contract/manifest/manifest';
import { executionArn } from '../contract/targets';
import { FactKeys } from '../ledger/fact-keys';
import { latestRound, openGates } from '../ledger/fold';
import { type Claim, StartAnswers } from '../ledger/lists/claims';
import { readOutline } from '../ledger/outline';
import { causeMessage } from '../runtime/core/failures';
import type { Ports } from '../runtime/core/ports';
import { findRun, type Run } from '../runtime/core/run';
import type { Started } from '../runtime/operate/backend';
import { poll } from './poll';

const OPEN_TIMEOUT_MS = 120_000;
/** An account may call DescribeExecution some ten times a second, so only a start that is this late asks it. */
const DESCRIBE_EVERY_MS = 10_000;
/** A stack of the first release answers in one partition, which the starts of a busy one must not all read. */
const OLD_STACK_AFTER_MS = 400;
/** A gate that is waived, or whose signal came early, is open between two writes, and nobody waits at it. */
const PASSING_GATE_MS = 300;

/** An execution has ended, and no claim says which run was its own. The name is that of the execution's error. */
export class EndedUnclaimed extends SagaError {
  constructor(
    name: string,
    message: string,
    readonly startedAtMs: number,
  ) {
    super(name, message);
  }
}

export interface StartSettings {
  /** The execution's name, which may have been used before. @default a new one */
  readonly name?: string;
  readonly timeoutMs?: number;
  /** For an Express machine: return only when its execution has ended. */
  readonly isSync?: boolean;
}

/** Throws what an execution ended with. A call that fails says nothing about the execution. */
async function throwIfEnded(sfn: SFNClient, arn: string, hasOpened: () => Promise<unknown>): Promise<void> {
  const described = await sfn.send(new DescribeExecutionCommand({ executionArn: arn })).catch(() => undefined);
  if (!described || described.status === 'RUNNING' || (await hasOpened())) return;
  throw new EndedUnclaimed(
    described.error ?? Errors.executionEnded,
    causeMessage(described.cause ?? 'The execution ended before it opened a run.'),
    described.startDate?.getTime() ?? 0,
  );
}

/** Starts an execution, and returns once it has opened a run or found that its key has one. */
export async function startRun(
  ports: Ports,
  sfn: SFNClient,
  stateMachineArn: string,
  envelope: StartEnvelope,
  { name = randomUUID(), timeoutMs = OPEN_TIMEOUT_MS, isSync }: StartSettings = {},
): Promise<Started> {
  const input = JSON.stringify({ ...envelope, $saga: { ...envelope.$saga, claim: 2 } });
  const arn = executionArn(stateMachineArn, name);
  let describedAtMs = Date.now();
  const request = { stateMachineArn, name, input };
  const sent = isSync ? sfn.send(new StartSyncExecutionCommand(request)) : sfn.send(new StartExecutionCommand(request));
  await sent.catch((error: Error & { $fault?: string }) => {
    // The connection may break at any time in those minutes, and the run goes on all the same.
    if (isSync && error.$fault !== 'client' && error.name !== 'CredentialsProviderError') return;
    if (error.name !== 'ExecutionAlreadyExists') throw error;
    // An earlier request of the same start got through, and its execution may be long over.
    describedAtMs = 0;
  });
  const startedAtMs = Date.now();
  const read = (format: ListFormat): ReturnType<StartAnswers['read']> =>
    new StartAnswers(ports.store, ports.scope, name, format).read();
  const answered = async (): ReturnType<StartAnswers['read']> => {
    const answer = await read(2);
    const mayBeOld = describedAtMs === 0 || Date.now() - startedAtMs >= OLD_STACK_AFTER_MS;
    return answer.claim || answer.refusal || !mayBeOld ? answer : read(1);
  };
  const claim = await poll<Claim>(async () => {
    const { claim: found, refusal } = await answered();
    if (refusal) throw new SagaError(refusal.error, refusal.message);
    if (found || Date.now() - describedAtMs < DESCRIBE_EVERY_MS) return found;
    describedAtMs = Date.now();
    await throwIfEnded(sfn, arn, async () => (await answered()).claim);
    return undefined;
  }, timeoutMs);
  if (!claim)
    throw new SagaError(
      Errors.waitTimeout,
      `${arn} has not opened its run yet. It may still do so; starting the same key again is safe.`,
    );
  return { run: await findRun(ports, claim.run), isDuplicate: claim.isDuplicate };
}

/** Whether the run came to rest in time: closed, or, with `atGates`, waiting for a person or a signal. */
export async function awaitRest(run: Run, timeoutMs: number, atGates: boolean): Promise<boolean> {
  const isAtRest = async (): Promise<true | undefined> => {
    if (latestRound(await run.ledger.read(FactKeys.rounds)).closing) return true;
    const [gate] = atGates ? openGates(await readOutline(run.ledger)) : [];
    if (!gate) return undefined;
    await pause(PASSING_GATE_MS);
    return (await run.ledger.get(FactKeys.gate(gate, 'decision'))) ? undefined : true;
  };
  return (await poll(isAtRest, timeoutMs)) ?? false;
}
