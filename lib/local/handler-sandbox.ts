import { extname, join, resolve } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { Errors, messageOf, SagaError } from '../contract/errors';
import type { Manifest, Target } from '../contract/manifest/manifest';
import { withTimeout } from '../runtime/attempts/call-handler';
import type { CallRequest } from '../runtime/core/ports';
import type { WorkerReply, WorkerRequest } from './handler-worker';

type HandlerTarget = Extract<Target, { kind: 'handler' }>;

interface Sandbox {
  readonly worker: Worker;
  readonly pending: Map<number, (reply: WorkerReply) => void>;
  /** The calls that have neither finished nor timed out. */
  readonly awaited: Set<Promise<unknown>>;
}

export const UNUSABLE_HANDLER = 'Saga.UnusableHandler';
/** Time for a handler to react to its signal before it is ended. */
const ABORT_GRACE_MS = 50;

function startWorker(): Worker {
  const file = join(__dirname, `handler-worker${extname(__filename)}`);
  const loader = file.endsWith('.ts') ? `require(${JSON.stringify(require.resolve('tsx/cjs'))});` : '';
  const worker = new Worker(`${loader}require(${JSON.stringify(file)})`, { eval: true, execArgv: [], stdout: true });
  // Standard output is for the command's own result.
  worker.stdout.on('data', (chunk) => process.stderr.write(chunk));
  return worker;
}

/**
 * Runs handlers in a thread that can be ended, as Lambda ends a function. So one that hangs, spins or exits takes only
 * its attempt with it, and one that timed out cannot act after its undo.
 */
export class HandlerSandbox {
  private current: Sandbox | undefined;
  private nextId = 0;

  constructor(private readonly directory: string) {}

  /** Loads every handler, so that a module that cannot load is found before anything has an effect. */
  async load(manifest: Manifest): Promise<void> {
    for (const { target } of manifest.actions) {
      if (target.kind !== 'handler') continue;
      const { thrown } = await this.send(this.sandbox(), this.nextId++, target);
      if (thrown)
        throw new SagaError(
          UNUSABLE_HANDLER,
          `Cannot load ${resolve(this.directory, target.module)}. ${thrown.message}`,
        );
    }
  }

  async call(target: HandlerTarget, request: CallRequest): Promise<unknown> {
    const sandbox = this.sandbox();
    const id = this.nextId++;
    const timed = withTimeout(request, () =>
      this.send(sandbox, id, target, { input: request.input, context: request.context }),
    );
    sandbox.awaited.add(timed);
    const { thrown, notJson, json } = await timed
      .finally(() => sandbox.awaited.delete(timed))
      .catch(async (error: Error) => {
        if (error.name === Errors.timeout) await this.retire(sandbox, id);
        throw error;
      });
    if (thrown) throw thrown;
    if (notJson === undefined) return JSON.parse(json ?? 'null');
    return {
      toJSON: (): never => {
        throw new Error(notJson);
      },
    };
  }

  async close(): Promise<void> {
    if (!this.current) return;
    // Lets the last of the handlers' output through.
    await pause(0);
    await this.current?.worker.terminate();
  }

  private async retire(sandbox: Sandbox, id: number): Promise<void> {
    if (this.current === sandbox) this.current = undefined;
    sandbox.worker.postMessage({ abort: id });
    await Promise.allSettled([...sandbox.awaited, pause(ABORT_GRACE_MS)]);
    await sandbox.worker.terminate();
  }

  private send(
    { worker, pending }: Sandbox,
    id: number,
    target: HandlerTarget,
    call?: WorkerRequest['call'],
  ): Promise<WorkerReply> {
    return new Promise((reply) => {
      pending.set(id, reply);
      worker.postMessage({
        id,
        module: resolve(this.directory, target.module),
        export: target.export,
        call,
      } satisfies WorkerRequest);
    });
  }

  private sandbox(): Sandbox {
    if (this.current) return this.current;
    const sandbox: Sandbox = { worker: startWorker(), pending: new Map(), awaited: new Set() };
    const crash = (message: string): void => {
      if (this.current === sandbox) this.current = undefined;
      for (const [id, reply] of sandbox.pending) reply({ id, thrown: { name: 'Runtime.ExitError', message } });
    };
    sandbox.worker.on('message', (reply: WorkerReply) => {
      sandbox.pending.get(reply.id)?.(reply);
      sandbox.pending.delete(reply.id);
    });
    sandbox.worker.on('error', (error) => crash(`The handler's process crashed: ${messageOf(error)}`));
    sandbox.worker.on('exit', (code) => crash(`The handler's process exited with code ${code}.`));
    this.current = sandbox;
    return sandbox;
  }
}
