import type { ConverseCommandInput } from '@aws-sdk/client-bedrock-runtime';
import { SagaError } from '../contract/errors';
import { accommodating } from './accommodate';
import type { Converse, ConverseReply, Occasion } from './converse';

/** Aborts the call when its time is up, and does not wait for it to notice: a hung socket or credential lookup may not. */
async function within<T>(timeoutMs: number, call: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(
      () => {
        reject(new SagaError('TimeoutError', 'No reply came in the time allowed.'));
        controller.abort();
      },
      Math.max(0, timeoutMs),
    );
  });
  try {
    return await Promise.race([call(controller.signal), late]);
  } finally {
    clearTimeout(timer);
  }
}

/** One call, as the ledger counts them. A request that has to be mended for the model has no time of its own. */
export function callModel(
  converse: Converse,
  request: ConverseCommandInput,
  timeoutMs: number,
  occasion?: Occasion,
): Promise<ConverseReply> {
  return within(timeoutMs, (signal) => accommodating(converse)(request, signal, occasion));
}
