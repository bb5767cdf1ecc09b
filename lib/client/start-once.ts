import type { SFNClient } from '@aws-sdk/client-sfn';
import { canonicalJson } from '../contract/data/json';
import { digest } from '../contract/data/keys';
import { Errors, SagaError } from '../contract/errors';
import type { StartEnvelope } from '../contract/events';
import { CLAIM_MS, StartAnswers } from '../ledger/lists/claims';
import { businessKeyOf, runsOfKey } from '../runtime/core/key-runs';
import type { Ports } from '../runtime/core/ports';
import { findRun, type Run } from '../runtime/core/run';
import type { Started } from '../runtime/operate/backend';
import { EndedUnclaimed, startRun } from './start';

export interface Delivery {
  /** The same each time that one message, event or request is delivered. */
  readonly id: readonly string[];
  readonly deadlineAtMs: number;
}

/** A claim lasts a day. The run of a saga without a key is named after its execution, and so is found for ever. */
async function runOfExecution(ports: Ports, name: string): Promise<Run | undefined> {
  const { claim } = await new StartAnswers(ports.store, ports.scope, name).read();
  return findRun(ports, claim?.run ?? name).catch((error: Error) => {
    if ('isRemoved' in error) throw new SagaError(Errors.removed, `${error.message} Nothing ran again.`);
    if (error.name !== Errors.unknownRun) throw error;
    return undefined;
  });
}

async function repeated(run: Run, { input }: StartEnvelope): Promise<Started> {
  const [key, hash] = [businessKeyOf(run.ref), digest(canonicalJson(input))];
  if ((await runsOfKey(run.ports, key)).some(({ first }) => first.inputHash === hash))
    return { run, isDuplicate: true };
  throw new SagaError(
    Errors.keyConflict,
    `A request with the same id started run ${JSON.stringify(key)} with another input. Use another id.`,
  );
}

/**
 * Starts at most one run for a delivery, however often it is repeated, by naming the execution after it.
 * A name whose execution opened no run is spent, so every repeat goes through the same numbered names.
 */
export async function startOnce(
  ports: Ports,
  sfn: SFNClient,
  stateMachineArn: string,
  given: StartEnvelope,
  { id, deadlineAtMs }: Delivery,
): Promise<Started> {
  let envelope = given;
  let problem = new SagaError(Errors.waitTimeout, 'There was no time left to start the run.');
  for (let number = 1; Date.now() < deadlineAtMs; number++) {
    const name = `start-${digest(...id)}${number > 1 ? `-${number}` : ''}`;
    const [earlier, { refusal }] = await Promise.all([
      runOfExecution(ports, name),
      new StartAnswers(ports.store, ports.scope, name).read(),
    ]);
    if (earlier) return repeated(earlier, envelope);
    // The input or the saga may have been mended since.
    if (refusal) continue;
    try {
      return await startRun(ports, sfn, stateMachineArn, envelope, { name, timeoutMs: deadlineAtMs - Date.now() });
    } catch (error) {
      if (!(error instanceof EndedUnclaimed)) throw error;
      const opened = await runOfExecution(ports, name);
      if (opened) return repeated(opened, envelope);
      // Its claim may only have expired, and then the key must do the rest.
      if (Date.now() - error.startedAtMs >= CLAIM_MS)
        envelope = { ...envelope, $saga: { ...envelope.$saga, again: undefined } };
      problem = new SagaError(Errors.executionEnded, `No run was opened. ${error.name}: ${error.message}`);
    }
  }
  throw problem;
}
