import { rmSync } from 'node:fs';
import { dirname, extname, join, resolve } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { buildLocally } from '../bundle/local';
import { esbuild } from '../bundle/options';
import { Errors, messageOf, SagaError } from '../contract/errors';
import type { Manifest, Target } from '../contract/manifest/manifest';
import { withTimeout } from '../runtime/attempts/call-handler';
import type { CallRequest } from '../runtime/core/ports';
import type { LocalBundle, WorkerNews, WorkerReply, WorkerRequest } from './handler-worker';

export type HandlerTarget = Extract<Target, { kind: 'handler' }>;

interface Sandbox {
  readonly worker: Worker;
  readonly pending: Map<number, (reply: WorkerReply) => void>;
  /** The calls that have neither finished nor timed out. */
  readonly awaited: Set<Promise<unknown>>;
  /** Whether the thread has ever reached outside the process, and the calls that want to know when it does. */
  hasReached: boolean;
  readonly senders: Set<() => void>;
  /** The process ids of the children that the handlers have running. */
  readonly children: Set<number>;
}

/** Time for a handler to react to its signal before it is ended. */
const ABORT_GRACE_MS = 50;

export function notExported(directory: string, target: HandlerTarget): SagaError {
  const problem = `It does not export a function "${target.export}".`;
  return new SagaError(Errors.unusableHandler, `Cannot load ${resolve(directory, target.module)}. ${problem}`);
}

let builtWorker: string | undefined;

function workerSource(): string {
  const file = join(__dirname, `handler-worker${extname(__filename)}`);
  if (!file.endsWith('.ts')) return `require(${JSON.stringify(file)});`;
  // A checkout runs from source, which a thread cannot read.
  builtWorker ??= esbuild().buildSync({ entryPoints: [file], bundle: true, platform: 'node', write: false })
    .outputFiles[0]?.text;
  return builtWorker as string;
}

function startWorker(isNoted: Int32Array): Worker {
  const worker = new Worker(workerSource(), {
    eval: true,
    execArgv: [],
    stdout: true,
    workerData: isNoted,
  });
  // Standard output is for the command's own result.
  worker.stdout.on('data', (chunk) => process.stderr.write(chunk));
  return worker;
}

/** They would outlive the thread, as they do not outlive a function's process on Lambda. */
function endChildren({ children }: Sandbox): void {
  for (const pid of children) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It has ended by itself.
    }
  }
  children.clear();
}

/**
 * Runs handlers in a thread that can be ended, as Lambda ends a function. So one that hangs, spins or exits takes only
 * its attempt with it, and one that ended unknown cannot act after its undo. A thread in which nothing is left running
 * is kept, and with it what the handlers hold in memory.
 */
export class HandlerSandbox {
  private current: Sandbox | undefined;
  private nextId = 0;
  /** By the path of each module that is in one. */
  private readonly bundles = new Map<string, LocalBundle>();

  constructor(private readonly directory: string) {}

  /** Modules that are built together share what they import. */
  async build(modules: readonly string[]): Promise<void> {
    const paths = [...new Set(modules.map((module) => resolve(this.directory, module)))].filter(
      (path) => !this.bundles.has(path),
    );
    if (paths.length === 0) return;
    // The thread starts meanwhile.
    this.sandbox();
    const bundle = { file: await buildLocally(paths, this.directory), paths };
    for (const path of paths) this.bundles.set(path, bundle);
  }

  /** Loads every handler, so that a module that cannot load is found before anything has an effect. */
  async load(manifest: Manifest, otherModules: readonly string[] = []): Promise<void> {
    const targets = manifest.actions.flatMap(({ target }) => (target.kind === 'handler' ? target : []));
    await this.build([...targets.map(({ module }) => module), ...otherModules]);
    for (const target of targets) if (!(await this.has(target))) throw notExported(this.directory, target);
  }

  /** Whether the module exports the handler. Throws if it cannot load. */
  async has(target: HandlerTarget): Promise<boolean> {
    await this.build([target.module]);
    const { thrown } = await this.send(this.sandbox(), this.nextId++, target);
    if (!thrown || thrown.name === Errors.handlerNotFound) return !thrown;
    const place =
      thrown.name === Errors.unusableHandler ? '' : `Cannot load ${resolve(this.directory, target.module)}. `;
    throw new SagaError(Errors.unusableHandler, place + thrown.message);
  }

  /** `sending` is called before anything of the call can leave this process, and not at all if nothing can. */
  async call(target: HandlerTarget, request: CallRequest, sending = (): void => {}): Promise<unknown> {
    await this.build([target.module]);
    const sandbox = this.sandbox();
    if (sandbox.hasReached) sending();
    sandbox.senders.add(sending);
    const { thrown, notJson, json } = await this.reply(sandbox, target, request).finally(() =>
      sandbox.senders.delete(sending),
    );
    if (thrown) throw thrown;
    if (notJson === undefined) return JSON.parse(json ?? 'null');
    return {
      toJSON: (): never => {
        throw new Error(notJson);
      },
    };
  }

  async close(): Promise<void> {
    // Lets the last of the handlers' output through.
    if (this.current) await pause(0);
    await this.current?.worker.terminate();
    for (const { file } of this.bundles.values()) rmSync(dirname(file), { recursive: true, force: true });
  }

  private async reply(sandbox: Sandbox, target: HandlerTarget, request: CallRequest): Promise<WorkerReply> {
    const id = this.nextId++;
    const { action, input, context, timeoutMs } = request;
    const timed = withTimeout(request, () =>
      this.send(sandbox, id, target, { action: action.name, input, context, timeoutMs }),
    );
    sandbox.awaited.add(timed);
    const reply = await timed
      .finally(() => sandbox.awaited.delete(timed))
      .catch(async (error: Error) => {
        if (error.name === Errors.timeout) await this.retire(sandbox, id);
        throw error;
      });
    if (reply.leavesWork && request.isUnknown(reply.thrown)) await this.retire(sandbox);
    return reply;
  }

  /** Later calls get a new thread. This one ends once the other calls in it have. */
  private async retire(sandbox: Sandbox, timedOut?: number): Promise<void> {
    if (this.current === sandbox) this.current = undefined;
    if (timedOut !== undefined) sandbox.worker.postMessage({ abort: timedOut });
    await Promise.allSettled([...sandbox.awaited, pause(timedOut === undefined ? 0 : ABORT_GRACE_MS)]);
    await sandbox.worker.terminate();
    endChildren(sandbox);
  }

  private send(
    { worker, pending }: Sandbox,
    id: number,
    target: HandlerTarget,
    call?: WorkerRequest['call'],
  ): Promise<WorkerReply> {
    const module = resolve(this.directory, target.module);
    const bundle = this.bundles.get(module) as LocalBundle;
    return new Promise((reply) => {
      pending.set(id, reply);
      worker.postMessage({ id, bundle, module, export: target.export, call } satisfies WorkerRequest);
    });
  }

  private sandbox(): Sandbox {
    if (this.current) return this.current;
    const isNoted = new Int32Array(new SharedArrayBuffer(4));
    const sandbox: Sandbox = {
      worker: startWorker(isNoted),
      pending: new Map(),
      awaited: new Set(),
      hasReached: false,
      senders: new Set(),
      children: new Set(),
    };
    const crash = (message: string): void => {
      if (this.current === sandbox) this.current = undefined;
      const thrown = { name: 'Runtime.ExitError', message };
      for (const [id, reply] of sandbox.pending) reply({ id, thrown, leavesWork: true });
    };
    sandbox.worker.on('message', (message: WorkerReply | WorkerNews) => {
      if ('isReaching' in message) {
        sandbox.hasReached = true;
        for (const sending of sandbox.senders) sending();
        Atomics.store(isNoted, 0, 1);
        Atomics.notify(isNoted, 0);
      } else if ('child' in message) sandbox.children[message.isRunning ? 'add' : 'delete'](message.child);
      else {
        sandbox.pending.get(message.id)?.(message);
        sandbox.pending.delete(message.id);
      }
    });
    sandbox.worker.on('error', (error) => crash(`The handler's process crashed: ${messageOf(error)}`));
    sandbox.worker.on('exit', (code) => crash(`The handler's process exited with code ${code}.`));
    this.current = sandbox;
    return sandbox;
  }
}
