import { parentPort } from 'node:worker_threads';
import { messageOf } from '../contract/errors';
import type { CallRequest } from '../runtime/core/ports';
import { importHandler } from './import-handlers';

export interface WorkerRequest {
  readonly id: number;
  readonly module: string;
  readonly export: string;
  /** Absent to only load the handler. */
  readonly call?: Pick<CallRequest, 'input' | 'context'>;
}

export interface WorkerReply {
  readonly id: number;
  readonly json?: string;
  /** Why the output has no JSON. */
  readonly notJson?: string;
  readonly thrown?: { name?: unknown; code?: unknown; retryAfterMs?: unknown; message: string };
}

const controllers = new Map<number, AbortController>();

function plain(value: unknown): unknown {
  return typeof value === 'string' || typeof value === 'number' ? value : undefined;
}

async function serve({ id, module, export: name, call }: WorkerRequest): Promise<WorkerReply> {
  const controller = new AbortController();
  controllers.set(id, controller);
  let output: unknown;
  try {
    const handler = await importHandler(module, name);
    output = call && (await handler(call.input as never, { ...call.context, signal: controller.signal }));
  } catch (error) {
    const { name: errorName, code, retryAfterMs } = (error ?? {}) as Record<string, unknown>;
    return {
      id,
      thrown: {
        name: plain(errorName),
        code: plain(code),
        retryAfterMs: plain(retryAfterMs),
        message: messageOf(error),
      },
    };
  } finally {
    controllers.delete(id);
  }
  try {
    return { id, json: JSON.stringify(output) };
  } catch (error) {
    return { id, notJson: messageOf(error) };
  }
}

parentPort?.on('message', async (message: WorkerRequest | { abort: number }) => {
  if ('abort' in message)
    controllers.get(message.abort)?.abort(new DOMException('The attempt timed out.', 'TimeoutError'));
  else parentPort?.postMessage(await serve(message));
});
