import { parentPort, workerData } from 'node:worker_threads';
import { type Exports, importBundle } from '../bundle/local-host';
import { Errors, messageOf, SagaError } from '../contract/errors';
import { findHandler } from '../contract/find-handler';
import type { Handler } from '../contract/handler';
import { handlerContext, standInLambdaContext } from '../runtime/attempts/handler-context';
import type { CallRequest } from '../runtime/core/ports';
import { watchReach } from './thread-reach';
import { ThreadWork } from './thread-work';

export interface LocalBundle {
  readonly file: string;
  /** The modules that it was built from. */
  readonly paths: readonly string[];
}

export interface WorkerRequest {
  readonly id: number;
  readonly bundle: LocalBundle;
  readonly module: string;
  readonly export: string;
  /** Absent to only load the handler. */
  readonly call?: Pick<CallRequest, 'input' | 'context' | 'timeoutMs'> & { readonly action: string };
}

export interface WorkerReply {
  readonly id: number;
  readonly json?: string;
  /** Why the output has no JSON. */
  readonly notJson?: string;
  readonly thrown?: { name?: unknown; code?: unknown; className?: unknown; retryAfterMs?: unknown; message: string };
  /** With `thrown`: something is still running that could act later. */
  readonly leavesWork?: boolean;
}

/** The thread is about to reach outside the process for the first time, or a child process began or ended. */
export type WorkerNews = { readonly isReaching: true } | { readonly child: number; readonly isRunning: boolean };

const controllers = new Map<number, AbortController>();
const bundles = new Map<string, Promise<Record<string, Exports>>>();
const work = new ThreadWork();
/** One once the sandbox has taken note that the thread reaches outside. */
const isNoted: Int32Array = workerData;

watchReach({
  reaching: () => {
    if (Atomics.load(isNoted, 0) === 1) return;
    parentPort?.postMessage({ isReaching: true } satisfies WorkerNews);
    Atomics.wait(isNoted, 0, 0);
  },
  child: (child, isRunning) => parentPort?.postMessage({ child, isRunning } satisfies WorkerNews),
});

function plain(value: unknown): unknown {
  return typeof value === 'string' || typeof value === 'number' ? value : undefined;
}

function thrownOf(error: unknown): WorkerReply['thrown'] {
  const { name, code, retryAfterMs } = (error ?? {}) as Record<string, unknown>;
  return {
    name: plain(name),
    code: plain(code),
    className: plain(error?.constructor?.name),
    retryAfterMs: plain(retryAfterMs),
    message: messageOf(error),
  };
}

async function importHandler({ file, paths }: LocalBundle, module: string, name: string): Promise<Handler<never>> {
  process.setSourceMapsEnabled(true);
  const modules = bundles.get(file) ?? Promise.allSettled(bundles.values()).then(() => importBundle(file, paths));
  bundles.set(file, modules);
  const handler = findHandler((await modules)[module] ?? {}, name);
  if (!handler) throw new SagaError(Errors.handlerNotFound, `It does not export a function "${name}".`);
  return handler;
}

async function serve({ id, bundle, module, export: name, call }: WorkerRequest): Promise<WorkerReply> {
  const controller = new AbortController();
  controllers.set(id, controller);
  const invoke = (handler: Handler<never>): unknown =>
    call &&
    handler(
      call.input as never,
      handlerContext(call.context, controller.signal, standInLambdaContext(call.action, call.timeoutMs)),
    );
  const ending = await importHandler(bundle, module, name).then(
    (handler) => work.run(() => invoke(handler)),
    (error: unknown) => ({ error, leavesWork: false }),
  );
  controllers.delete(id);
  if ('error' in ending) return { id, thrown: thrownOf(ending.error), leavesWork: ending.leavesWork };
  try {
    return { id, json: JSON.stringify(ending.output) };
  } catch (error) {
    return { id, notJson: messageOf(error) };
  }
}

parentPort?.on('message', async (message: WorkerRequest | { abort: number }) => {
  if ('abort' in message)
    controllers.get(message.abort)?.abort(new DOMException('The attempt timed out.', 'TimeoutError'));
  else parentPort?.postMessage(await serve(message));
});
