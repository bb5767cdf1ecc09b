import type { LambdaClient } from '@aws-sdk/client-lambda';
import { isObject, type Json, toJson } from '../contract/data/json';
import { Env, type SagaAddress } from '../contract/deployment';
import { Errors, misuse, SagaError } from '../contract/errors';
import type { AgentMessage, AgentReply } from '../contract/outside-agent';
import type { Actor, Choice, RESOLVED_AS } from '../ledger/facts';
import type { Clients } from '../runtime/aws/ports';
import { businessKeyOf, runNamed, runsNamed } from '../runtime/core/key-runs';
import type { Ports } from '../runtime/core/ports';
import { findRun, type Run } from '../runtime/core/run';
import { currentRun } from '../runtime/operate/backend';
import { decide } from '../runtime/operate/decisions';
import {
  completeJob,
  declineJob,
  failJob,
  findJob,
  heartbeatJob,
  type Job,
  type JobLike,
} from '../runtime/operate/jobs';
import * as operations from '../runtime/operate/operations';
import { resolve } from '../runtime/operate/resolve';
import { signal } from '../runtime/operate/signals';
import { type RangeUndo, undoRange } from '../runtime/operate/undo-range';
import { type RunReport, reportOf } from '../view/report';
import { type RunPage, searchRuns } from '../view/search';
import { actOnAll, type BulkOptions, type BulkResult } from './bulk/act-on-all';
import type { BulkVerb } from './bulk/verbs';
import { type Connection, type LocalOptions, openLocalConnection, stackConnection } from './connection';
import { type AgentOptions, OutsideAgent } from './outside-agent';
import { RemoteFunction, type SignalRequest } from './remote-function';
import { filterOf, type RunQuery } from './run-query';
import { awaitRest } from './start';

export interface SagaClientOptions extends Clients {
  /** The construct's `address`. @default the environment variable SAGA_ADDRESS, which the grants set on a function */
  readonly address?: string | SagaAddress;
  /** Work on local runs, in place of a stack's. SAGA_ADDRESS may also hold `{ "local": ... }`. */
  readonly local?: LocalOptions;
  /** For signalling under `grantSignal`, and for outside agents. */
  readonly lambda?: LambdaClient;
}

export interface StartOptions {
  /** Who asked, for the record and for gates that exclude the requester. */
  readonly requestedBy?: string;
  /** Every target gets it, and the run's events have it. @default the execution's name */
  readonly correlationId?: string;
  /** The caller's W3C trace context, which every target then gets. @default X-Ray's trace, or one of the run's own */
  readonly traceparent?: string;
  /** If the key's run is `rolled-back`, runs it anew, with new idempotency keys. @default false */
  readonly again?: boolean;
}

/** Who acts and why, for the record. */
export interface ActOptions {
  /** A person's address, or a program's name. @default the calling function's name, marked as unverified */
  readonly by?: string;
  /** Why, in a few words. @default none */
  readonly reason?: string;
}

/** What a person has found a step to be. */
export type ResolvedAs = (typeof RESOLVED_AS)[number];

export interface WaitOptions {
  /** @default 15 minutes */
  readonly timeoutMs?: number;
  /** `closed` waits on through gates and signals. @default 'rest' */
  readonly until?: 'rest' | 'closed';
}

/** Starts a saga's runs, reads them and acts on them: on a stack, or locally. */
export class SagaClient {
  private readonly stack: Connection | undefined;
  private readonly connect: () => Promise<Connection>;
  private readonly signaller?: RemoteFunction<SignalRequest, { isFirst: boolean }>;
  private readonly caller?: RemoteFunction<AgentMessage, AgentReply>;

  constructor({ address = process.env[Env.address], local, lambda, ...clients }: SagaClientOptions = {}) {
    const given = local ? { local } : address;
    if (!given) throw misuse(`SagaClient needs an address. Pass the construct's "address", or set ${Env.address}.`);
    const where: SagaAddress | { local: LocalOptions } = typeof given === 'string' ? addressIn(given) : given;
    if ('local' in where) {
      if (typeof where.local?.file !== 'string')
        throw misuse(`"local" needs the saga's file, as in { local: { file: 'saga.yaml' } }.`);
      let opened: Promise<Connection> | undefined;
      this.connect = () => (opened ??= openLocalConnection(where.local));
    } else {
      const stack = stackConnection(where, clients);
      this.stack = stack;
      if (where.signaller)
        this.signaller = new RemoteFunction(
          where.signaller,
          'The signal may not have been kept. Send it again.',
          lambda,
        );
      if (where.caller)
        this.caller = new RemoteFunction(
          where.caller,
          'It may not have been kept. Send it again, a call with the same id.',
          lambda,
        );
      this.connect = async () => stack;
    }
  }

  /**
   * @deprecated These are the runtime's insides, which any release may change. Read runs with `get` and `list`, and act
   * on them with the other methods. To choose the AWS clients, pass `dynamodb` and `sfn` to the constructor.
   * @internal
   */
  get ports(): Ports {
    if (!this.stack) throw misuse('A local SagaClient has no ports.');
    return this.stack.ports;
  }

  /** Returns once the run has opened. A key that was started before runs nothing, and gives that run. */
  async start(input: unknown, options: StartOptions = {}): Promise<{ run: string; duplicate: boolean }> {
    const { start } = await this.connect();
    const { run, isDuplicate } = await start({ $saga: options, input: toJson(input) });
    return { run: businessKeyOf(run.ref), duplicate: isDuplicate };
  }

  /** Starts a run, and returns once it has closed, or waits for a person or a signal. A duplicate gives the key's run. */
  async run(input: unknown, { timeoutMs, until, ...options }: StartOptions & WaitOptions = {}): Promise<RunReport> {
    const { start } = await this.connect();
    const { run } = await start({ $saga: options, input: toJson(input) }, true);
    return this.rested(run, { timeoutMs, until });
  }

  /** The run as it stands, without waiting. */
  async get(run: string): Promise<RunReport> {
    return reportOf(await this.find(run));
  }

  /** A page of the runs that match, newest first. */
  async list({ limit = 50, after, ...query }: RunQuery & { limit?: number; after?: string } = {}): Promise<RunPage> {
    if (!Number.isInteger(limit) || limit < 1) throw misuse(`"limit" is a whole number from 1, and got ${limit}.`);
    return searchRuns([(await this.connect()).ports], filterOf(query), { limit, after });
  }

  /** Acts on every run that matches. Without `confirm` this is a dry run, whose result has the value to confirm with. */
  async actOnAll(verb: BulkVerb, query: RunQuery, options: ActOptions & BulkOptions = {}): Promise<BulkResult> {
    const { ports, current } = await this.connect();
    const act = <T>({ ref }: Run, action: (run: Run) => Promise<T>): Promise<T> => this.act(ref.id, action, findRun);
    return actOnAll([ports], { act, current }, { ...options, verb, filter: filterOf(query), actor: actorOf(options) });
  }

  /** Returns once the run has closed, or waits for a person or a signal. */
  async wait(id: string, options: WaitOptions = {}): Promise<RunReport> {
    // A local run moves only while something drives it, and the command that did may have been killed.
    if (!this.stack && (await this.get(id)).outcome === 'running') await this.act(id, async () => {});
    return this.rested(await this.find(id), options);
  }

  private async rested(run: Run, { timeoutMs = 15 * 60_000, until = 'rest' }: WaitOptions): Promise<RunReport> {
    if (await awaitRest(run, timeoutMs, until === 'rest')) return reportOf(run);
    throw new SagaError(
      Errors.waitTimeout,
      `Run ${JSON.stringify(businessKeyOf(run.ref))} is still going after ${timeoutMs} ms. It is unaffected; wait again.`,
    );
  }

  /** False if a signal of this name was sent before, and stands. */
  async signal(run: string, name: string, data: unknown = null, options?: ActOptions): Promise<boolean> {
    if (this.signaller)
      return (await this.signaller.send({ run, name, data: toJson(data), ...actorOf(options) })).isFirst;
    const ifOpened = (ports: Ports): Promise<Run | undefined> =>
      runNamed(ports, run).catch((error: Error) =>
        error.name === Errors.unknownRun ? undefined : Promise.reject(error),
      );
    return (await this.connect()).act(ifOpened, (ports) => signal(ports, run, name, toJson(data), actorOf(options)));
  }

  /** For an agent of your own that works in a run. On a stack it needs `grantCall`, and nothing else. */
  agent(run: string, options?: AgentOptions): OutsideAgent {
    const send = async (message: AgentMessage): Promise<AgentReply> => {
      if (this.caller) return this.caller.send(message);
      const { serveAgent } = await this.connect();
      if (!serveAgent) throw misuse('This saga has no outside agent. Give its agent "external: true", and deploy it.');
      return serveAgent(message);
    };
    return new OutsideAgent(send, run, options);
  }

  /** Answers the gate at a step's path, or at `plan`. */
  async decide(run: string, path: string, choice: Choice, options?: ActOptions): Promise<void> {
    await this.act(run, (found) => decide(found, { path, choice }, actorOf(options)));
  }

  /** Also returns where the run had turned back already. The report's `failure` says what did turn it. */
  async cancel(run: string, options?: ActOptions): Promise<void> {
    await this.act(run, (found) => operations.cancel(found, actorOf(options)));
  }

  /** Rolls back a run that has committed. */
  async undo(run: string, options?: ActOptions): Promise<void> {
    await this.act(run, (found) => operations.undo(found, actorOf(options)));
  }

  /** Goes on with a run that needs attention, once the cause is mended. */
  async resume(run: string, options?: ActOptions): Promise<void> {
    await this.act(run, (found) => operations.resume(found, actorOf(options)));
  }

  /** `mitigated` is for an irreversible step whose mitigation you found to have gone out. */
  async resolve(
    run: string,
    path: string,
    as: ResolvedAs,
    options: ActOptions & { output?: unknown } = {},
  ): Promise<void> {
    const output = options.output === undefined ? undefined : toJson(options.output);
    await this.act(run, (found) => resolve(found, { path, as, output }, actorOf(options)));
  }

  /** Closes as committed a run that halted past its pivot, or whose undo undid nothing. It needs a reason. */
  async finish(run: string, options: ActOptions): Promise<void> {
    await this.act(run, (found) => operations.finish(found, actorOf(options)));
  }

  /** Erases a closed run's sensitive data. */
  async forget(run: string, options?: ActOptions): Promise<void> {
    const { ports, scrub } = await this.connect();
    const runs = await runsNamed(ports, run);
    await operations.forgetAll(runs, actorOf(options));
    for (const each of runs) await scrub?.(each);
  }

  /** Without `confirm` this is a dry run, whose result has the value to confirm with. */
  async undoRange(
    range: { from: Date; to: Date },
    options: ActOptions & { confirm?: string } = {},
  ): Promise<RangeUndo> {
    const request = { fromMs: range.from.getTime(), toMs: range.to.getTime(), confirm: options.confirm };
    const { ports } = await this.connect();
    return undoRange([ports], request, async ({ ref }) => {
      const { moot } = await this.act(ref.id, (found) => operations.undo(found, actorOf(options)), findRun);
      if (moot) throw new SagaError(Errors.refused, moot);
    });
  }

  /** For a queue's worker: the job is done. Safe to repeat, and to call however late. */
  async complete(job: JobLike, output: unknown = null): Promise<void> {
    await this.answer(job, (ports) => completeJob(ports, job, output));
  }

  /** For a queue's worker: the job failed with an error, or an error's name. */
  async fail(job: JobLike, error: unknown): Promise<void> {
    await this.answer(job, (ports) => failJob(ports, job, error));
  }

  /** For a queue's worker: it will not begin the job, so the run need not wait for it. */
  decline(job: JobLike): Promise<void> {
    return this.answer(job, (ports) => declineJob(ports, job));
  }

  /** For a queue's worker: it is still at work. False if the run no longer wants the job. */
  heartbeat(job: JobLike): Promise<boolean> {
    return this.answer(job, (ports) => heartbeatJob(ports, job));
  }

  /** Takes the jobs that local runs have sent to a queue with no stand-in, oldest first. */
  async receiveJobs(): Promise<Job[]> {
    const { receiveJobs } = await this.connect();
    if (!receiveJobs) throw misuse("receiveJobs is for local runs. A stack's jobs are in its SQS queues.");
    return receiveJobs();
  }

  private async find(id: string): Promise<Run> {
    const connection = await this.connect();
    return currentRun(connection, await runNamed(connection.ports, id));
  }

  private async act<T>(id: string, action: (run: Run) => Promise<T>, lookUp = runNamed<Ports>): Promise<T> {
    const find = (ports: Ports): Promise<Run> => lookUp(ports, id);
    return (await this.connect()).act(find, async (ports) => action(await find(ports)));
  }

  private async answer<T>(job: JobLike, action: (ports: Ports) => Promise<T>): Promise<T> {
    return (await this.connect()).act(async (ports) => (await findJob(ports, job)).run, action);
  }
}

function addressIn(text: string): SagaAddress | { local: LocalOptions } {
  try {
    const address = JSON.parse(text);
    if (isObject(address as Json)) return address;
  } catch {
    // Refused below, like any other text that is no address.
  }
  throw misuse(`${JSON.stringify(text)} is not a saga's address. Pass the construct's "address", which is JSON.`);
}

function actorOf({ by, reason }: ActOptions = {}): Actor {
  const caller = process.env.AWS_LAMBDA_FUNCTION_NAME ?? 'a SagaClient';
  return { by: by ?? caller, via: 'client', reason, ...(by === undefined && { unverified: true }) };
}
