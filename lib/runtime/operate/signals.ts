import { byteSize, type Json } from '../../contract/data/json';
import { EVERY_FIELD } from '../../contract/data/mask';
import { Errors, SagaError } from '../../contract/errors';
import { MAX_RESULT_BYTES } from '../../contract/limits';
import { parsePath, pathOf } from '../../contract/manifest/paths';
import { FactKeys } from '../../ledger/fact-keys';
import type { Actor, GateOpened } from '../../ledger/facts';
import { openGates } from '../../ledger/fold';
import { WorkKeys } from '../../ledger/lists/work';
import { readOutline } from '../../ledger/outline';
import { runNamed } from '../core/key-runs';
import type { Ports } from '../core/ports';
import { findRun, ledgerOf, type Run } from '../core/run';
import { settleGate } from '../gates/gates';
import { sendSignal } from '../protocol/transitions/gates';
import type { Acted } from './operations';
import { refuse, trimmed } from './refusals';

/** Refuses a signal that nothing would ever read. */
export async function checkSignal(run: Run, name: string): Promise<void> {
  const steps = run.manifest.steps.filter((step) => step.kind === 'signal');
  if (!steps.some((step) => step.signal === name || pathOf(step, parsePath(name).indices) === name)) {
    throw refuse(
      run,
      `waits for no signal ${JSON.stringify(name)}. It has: ${steps.map((step) => step.signal).join(', ') || 'none'}.`,
    );
  }
  if ((await run.ledger.read(FactKeys.rounds)).rounds[0]?.verdict)
    throw refuse(run, 'has stopped going forward, so the signal comes too late.');
}

/** A signal is kept until its step asks for it, even if the run has not opened yet. The first of a name stands. */
export async function signal(ports: Ports, key: string, name: string, data: Json, who: Actor): Promise<boolean> {
  if (byteSize(data) > MAX_RESULT_BYTES)
    throw new SagaError(Errors.refused, `A signal's data is limited to ${MAX_RESULT_BYTES} bytes.`);

  const opened = await runNamed(ports, key).catch((error: Error) =>
    error.name === Errors.unknownRun && !('isRemoved' in error) ? undefined : Promise.reject(error),
  );
  const id = opened?.ref.id ?? key;
  await opened?.ledger.learnSecrets();
  // Before the run opens nothing says which fields are sensitive, so all of the data is encrypted.
  const ledger = opened?.ledger ?? ledgerOf(ports, id, [EVERY_FIELD]);
  const waiting = async (): Promise<GateOpened[]> =>
    openGates(await readOutline(ledger)).filter(({ signal, path }) => signal && [signal, path].includes(name));
  // The sweeper passes the signal on if this call does not live to. A gate that opens from now on looks for it itself.
  if (opened) for (const gate of await waiting()) await opened.work.watch(WorkKeys.gate(id, gate));
  const isFirst = await sendSignal(ledger, name, data, trimmed(who));
  for (const gate of await waiting()) await settleGate(await findRun(ports, id), gate);
  return isFirst;
}

/** A person's signal, which is refused if nothing would read it. `key` is what they called the run. */
export async function signalRun(run: Run, key: string, name: string, data: Json, who: Actor): Promise<Acted> {
  await checkSignal(run, name);
  const isFirst = await signal(run.ports, key, name, data, who);
  return isFirst ? {} : { moot: 'This signal was sent before, and the first one stands.' };
}
