import type { Json, JsonObject } from '../../contract/data/json';
import type { RecoveryRequest } from '../../contract/events';
import type { HandlerContext, UndoContext } from '../../contract/handler';
import type { Action, Manifest } from '../../contract/manifest/manifest';
import type { Phase } from '../../ledger/facts';
import type { Digest, Notice } from '../../ledger/lists/work';
import type { Store } from '../../ledger/store';

export type TokenAnswer = { readonly output: Json } | { readonly error: string; readonly cause: string };

/** Step Functions, as far as the protocol needs it. */
export interface Machines {
  /** A token that has expired or was answered before is no error. */
  answer(token: string, answer: TokenAnswer): Promise<void>;
  /** Keeps a Task that waits for a queue's worker from timing out. */
  heartbeat?(token: string): Promise<void>;
  /** The saga's running executions, perhaps out of date: a sweep's way not to ask about each. */
  running?(): Promise<ReadonlySet<string>>;
  /** The saga's Standard executions that have ended otherwise than well since then, and perhaps some more. */
  endedSince?(sinceMs: number): Promise<string[]>;
  status(execution: string): Promise<'running' | 'ended' | 'unknown'>;
  /** Returns the execution's id. A name that was used before starts nothing. */
  startRecovery(name: string, request: RecoveryRequest): Promise<string>;
  /** Likewise, of the saga's Standard machine, for a run that is open. */
  startTakeover(name: string, run: string): Promise<string>;
}

export interface ExecutionEnding {
  readonly status: 'SUCCEEDED' | 'FAILED' | 'TIMED_OUT' | 'ABORTED';
  /** JSON. */
  readonly output?: string;
  readonly error?: string;
  readonly cause?: string;
  /** How often it has been redriven. */
  readonly redrives?: number;
}

/** The executions of `stateMachine` targets. One that does not exist is no error. */
export interface Executions {
  describe(execution: string): Promise<'running' | ExecutionEnding | undefined>;
  stop(execution: string, error: string, cause: string): Promise<void>;
}

export interface LogEntry {
  readonly event: string;
  readonly run?: string;
  readonly step?: string;
  readonly correlationId?: string;
  readonly [detail: string]: unknown;
}

export type MetricName =
  | 'Committed'
  | 'RolledBack'
  | 'Mitigated'
  | 'NeedsAttention'
  | 'RollbackSeconds'
  | 'RtoMissed'
  | 'OldestOpenRoundSeconds'
  | 'OldestRollbackSeconds'
  | 'NotificationFailed'
  | 'UnreachableApprovers'
  | 'FactChanged';

/** What everyone who acts on a saga's runs needs, an operator's laptop included. */
export interface Ports {
  /** The stack and the saga. */
  readonly scope: string;
  readonly store: Store;
  readonly machines: Machines;
  /** Absent where no such target is really called. */
  readonly executions?: Executions;
  /** Absent where the caller cannot deliver; the sweeper then does. */
  readonly notify?: (notice: Notice) => Promise<void>;
  /** Absent where no sweeper comes by to send one. Every notice then goes by itself. */
  readonly notifyDigest?: (digest: Digest) => Promise<void>;
  now(): number;
  newId(): string;
  log(entry: LogEntry): void;
  metric(name: MetricName, value: number): void;
}

/** The ports of a deployed function, which also knows what is deployed. */
export interface Runtime extends Ports {
  readonly deployed: Manifest;
  /** The construct's or the command line's overrides. */
  readonly vars: JsonObject;
  /** Deployed with `allowFaults`. */
  readonly allowsFaults?: boolean;
  /** What the URLs of callbacks start with. */
  readonly callbacks?: string;
  /** The trace that this invocation is part of. */
  traceparent?(): string | undefined;
}

/** Names one attempt in one saga's ledger. It is no credential: answering takes the worker's own grant. */
export interface JobRef {
  readonly saga: string;
  readonly run: string;
  readonly path: string;
  readonly phase: Phase;
  readonly attempt: number;
}

/** A handler's context as it travels to a target. An undo's also has `undoing` and `failure`. */
export type CallContext = Omit<HandlerContext, 'signal' | 'lambda'> & { readonly traceparent: string } & Partial<
    Pick<UndoContext, 'undoing' | 'failure'>
  >;

export interface CallRequest {
  readonly action: Action;
  readonly input: Json;
  /** The input was written for this call, in a `with` or by an agent, and is not inherited. */
  readonly isInputExplicit: boolean;
  readonly context: CallContext;
  readonly timeoutMs: number;
  /** Whether an attempt that throws this ends unknown, as it does unless the call rejects or tolerates the error. */
  isUnknown(error: unknown): boolean;
  /** The run's `$vars`, for targets whose settings are expressions. */
  vars(): Promise<JsonObject>;
  /** The `$input` of such expressions. */
  sagaInput(): Promise<Json>;
  /** By which a queue's worker answers this attempt. */
  readonly ref: JobRef;
  /** The ARN of the execution whose end the attempt waits for. */
  readonly execution?: string;
}

/** Calls an action's target, and throws `Saga.Timeout` once its time is up. */
export type CallAction = (request: CallRequest) => Promise<unknown>;

export interface GuardRuntime extends Runtime {
  readonly call: CallAction;
}
