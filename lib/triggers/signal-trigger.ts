import type { SignalAnswer } from '../client/remote-function';
import { isObject, type Json } from '../contract/data/json';
import { Errors, isRefusal, misuse, SagaError } from '../contract/errors';
import { MAX_KEY_CHARS } from '../contract/limits';
import type { Ports } from '../runtime/core/ports';
import { signal } from '../runtime/operate/signals';

/** A key of the table holds 1,024 bytes, and some are the ledger's own. */
const MAX_NAME_BYTES = 1000;
const MAX_RUN_BYTES = 4 * MAX_KEY_CHARS;

function text(request: Json, field: string, maxBytes: number): string {
  const value = isObject(request) ? request[field] : undefined;
  if (typeof value === 'string' && value !== '' && Buffer.byteLength(value) <= maxBytes) return value;
  throw misuse(`A signal needs "${field}", a text of 1 to ${maxBytes} bytes.`);
}

/** A run that has yet to open takes signals, so an unknown one was removed. The runtime's message tells how it ended. */
function asRemoved(error: Error, run: string): never {
  if (error.name !== Errors.unknownRun) throw error;
  const message = `Retention has removed run ${JSON.stringify(run)}, so the signal was not kept. Do not send it again.`;
  throw new SagaError(Errors.unknownRun, message);
}

/**
 * All that `grantSignal` allows. The request is an outsider's: only these fields are read, and the answer says no more
 * of the run than whether this signal was its first of the name, or that the run is gone.
 */
export async function signalFor(ports: Ports, request: Json): Promise<SignalAnswer> {
  try {
    const { data = null, by, reason } = isObject(request) ? request : {};
    const actor = {
      by: typeof by === 'string' && by.trim() !== '' ? by : 'a signaller',
      via: 'client',
      reason: typeof reason === 'string' ? reason : undefined,
      unverified: true,
    } as const;
    const [run, name] = [text(request, 'run', MAX_RUN_BYTES), text(request, 'name', MAX_NAME_BYTES)];
    return { isFirst: await signal(ports, run, name, data, actor).catch((error) => asRemoved(error, run)) };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { error: error.name, message: error.message };
  }
}
