import type { Json, JsonObject } from '../contract/data/json';
import type { Failure } from '../contract/errors';
import type { ModelRequest, PlanDifference, Turn, UndoPlan } from './model-facts';

export const FORMAT_VERSION = 1;

export type Outcome = 'committed' | 'rolled-back' | 'mitigated' | 'needs-attention';

/** Who acted, through what, and why. */
export interface Actor {
  readonly by: string;
  /** `cli`, `client`, `link`, `widget`, `console`, or `runtime` where nobody did. */
  readonly via: string;
  readonly reason?: string;
  /** The channel cannot tell people apart, so `by` is only what they said. */
  readonly unverified?: true;
}

export interface Leftover {
  readonly path: string;
  readonly reason: string;
  /** The spec says that it stays: an irreversible effect or a residue. Any other leftover needs a person. */
  readonly declared: boolean;
}

export interface Opening {
  readonly type: 'opening';
  readonly saga: string;
  readonly manifest: string;
  readonly input: Json;
  readonly inputHash: string;
  readonly vars: JsonObject;
  readonly execution: string;
  readonly executionStartTime: string;
  readonly correlationId: string;
  readonly requestedBy?: string;
  /** Put into this run on purpose, as `--fail` writes them. */
  readonly faults?: readonly string[];
  readonly deadlineAtMs: number | null;
}

/** Attempts of a step and of its undo are numbered apart, from 1, without gaps. */
interface AttemptRef {
  readonly path: string;
  readonly phase: 'do' | 'undo';
  readonly attempt: number;
}

export interface Begin extends AttemptRef {
  readonly type: 'begin';
  readonly action: string;
  readonly key: string;
  readonly input: Json;
  readonly timeoutMs: number;
  readonly leaseEndsAtMs: number;
  /** Of a queue target: what its worker's silence and errors mean. */
  readonly job?: {
    readonly heartbeatMs?: number;
    readonly rejects: readonly string[];
    readonly tolerates: readonly string[];
  };
  /** Of a step: its place in the run, its authored undo, and why it needed no approval. */
  readonly position?: readonly number[];
  readonly undo?: string;
  readonly waiver?: string;
  /** Of an undo: its round, the key that it undoes, and how many late effects were known when it began. */
  readonly round?: number;
  readonly undoes?: string;
  readonly lateSeen?: number;
}

export interface AttemptResult {
  /** `fenced`: the action was not called. `rejected`: it was, and proved that nothing happened. */
  readonly outcome: 'done' | 'rejected' | 'fenced' | 'unknown';
  readonly output?: Json;
  /** With `done`: the output could not be kept, or an undo's error was tolerated. */
  readonly error?: string;
  readonly code?: string;
  readonly message?: string;
  readonly notBeforeMs?: number;
}

export interface End extends AttemptRef, AttemptResult {
  readonly type: 'end';
}

/** The result of an attempt that was already given up for dead. */
export interface Late extends AttemptRef, AttemptResult {
  readonly type: 'late';
}

/** An undo that could not even begin, as when its `with` fails. */
export interface UndoFailure {
  readonly type: 'undo-failure';
  readonly path: string;
  readonly round: number;
  readonly failure: Failure;
}

/** Fences one take of a step or block. A take lasts until a person asks for a retry. */
export interface Seal {
  readonly type: 'seal';
  readonly path: string;
  readonly take: number;
  readonly failure: Failure;
}

export interface Retake {
  readonly type: 'retake';
  readonly path: string;
  readonly take: number;
  readonly afterAttempt: number;
  /** The earlier attempts were undone, so the next ones get a new key. */
  readonly undone: boolean;
}

export interface Skipped {
  readonly type: 'skipped';
  readonly path: string;
  /** What stays of a failed step that the run went on without. */
  readonly leftovers?: readonly Leftover[];
  /** Absent where `when` was false. */
  readonly failure?: Failure;
}

/** A block began, with a loop's items or a child's input; or a child ended, with its output. */
export interface Boundary {
  readonly type: 'entered' | 'left';
  readonly path: string;
  readonly value: Json;
}

/** A person's finding about what a step really did. */
export interface Resolution extends Actor {
  readonly type: 'resolution';
  readonly path: string;
  readonly number: number;
  readonly as: 'done' | 'not-done' | 'undone';
  readonly output?: Json;
  readonly afterAttempt: number;
  readonly lateSeen: number;
}

export type GateKind = 'approval' | 'plan' | 'escalation' | 'signal';
export type Choice = 'approve' | 'reject' | 'retry' | 'skip' | 'rollback';

export interface GateRef {
  readonly path: string;
  /** The kind and the take or round: `approval-0`, `plan-1`. */
  readonly gate: string;
}

export interface GateOpened extends GateRef {
  readonly type: 'gate';
  readonly kind: GateKind;
  readonly expiresAtMs: number;
  readonly group?: string;
  readonly quorum: number;
  readonly exclude: readonly string[];
  readonly remindMs?: number;
  /** Of an approval: the step runs with exactly this input. */
  readonly input?: Json;
  readonly show?: Json;
  readonly failure?: Failure;
  readonly signal?: string;
}

export interface Vote extends GateRef, Actor {
  readonly type: 'vote';
}

export interface Decision extends GateRef, Actor {
  readonly type: 'decision';
  readonly choice: Choice | 'waived' | 'expired' | 'withdrawn' | 'signalled';
  readonly data?: Json;
}

export interface Signal extends Actor {
  readonly type: 'signal';
  readonly name: string;
  readonly data: Json;
}

/** Opens a round after the first, which the opening opens. */
export interface RoundOpened extends Actor {
  readonly type: 'round';
  readonly round: number;
  readonly cause: 'undo' | 'resume' | 'finish' | 'late-effect';
  readonly failure: Failure;
}

/** Which way a round goes. After `forward`, which a pivot wins, a second verdict says how it ends. */
export interface Verdict {
  readonly type: 'verdict';
  readonly round: number;
  readonly afterPivot?: true;
  readonly direction: 'commit' | 'rollback' | 'forward';
  readonly failure?: Failure;
  readonly output?: Json;
  readonly actor?: Actor;
}

export interface PlanEntry {
  readonly path: string;
  /**
   * `covered`: the undo of the step in `coveredBy` does it. `remains`: irreversible, with nothing to run.
   * `manual`: a task for a person. `blocked`: cannot run, and `note` says why.
   */
  readonly kind: 'undo' | 'mitigate' | 'covered' | 'remains' | 'manual' | 'blocked';
  readonly action?: string;
  /** Only where a model filled it; an authored payload comes from the spec. */
  readonly payload?: Json;
  readonly coveredBy?: string;
  readonly note?: string;
}

export interface Plan {
  readonly source: 'authored' | 'model';
  readonly order: 'reverse' | 'parallel';
  /** In the order of undoing. */
  readonly entries: readonly PlanEntry[];
  /** Why nothing of it may run. */
  readonly halted?: string;
  /** Why a person must approve it first. */
  readonly needsApproval?: string;
  /** Why the model's plan was not used. */
  readonly modelProblem?: string;
  /** Where a model's plan departs from the authored one; empty if nowhere. */
  readonly differences?: readonly PlanDifference[];
  /** The model's unverified words. */
  readonly assertions?: readonly string[];
  readonly stateToRestore?: readonly { readonly path: string; readonly key: string; readonly previousValue: Json }[];
}

export interface PlanAdopted extends Plan {
  readonly type: 'plan';
  readonly round: number;
}

export interface ModelCall {
  readonly type: 'model-call';
  /** What was asked, and of which round or step: `rollback-plan/1`. */
  readonly topic: string;
  readonly number: number;
  readonly model: string;
  readonly promptVersion: string;
  readonly inputHash: string;
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  readonly reply?: string;
  readonly stopReason?: string;
  /** The model is not asked again. */
  readonly isFinal?: true;
  /** Of an agent's call: which take of the step it belongs to, and what the reply decided. */
  readonly take?: number;
  readonly turn?: Turn;
  /** Empty for a valid reply. */
  readonly problems: readonly string[];
}

export interface Closing {
  readonly type: 'closing';
  readonly round: number;
  readonly outcome: Outcome;
  readonly leftovers: readonly Leftover[];
}

export interface Notified {
  readonly type: 'notified';
  readonly notice: string;
  readonly subject: string;
}

/** The run's data key was deleted, and with it every sensitive value. */
export interface Forgotten extends Actor {
  readonly type: 'forgotten';
}

export type FactBody =
  | Forgotten
  | Opening
  | Begin
  | End
  | Late
  | UndoFailure
  | Seal
  | Retake
  | Skipped
  | Boundary
  | Resolution
  | GateOpened
  | Vote
  | Decision
  | Signal
  | RoundOpened
  | Verdict
  | PlanAdopted
  | ModelRequest
  | ModelCall
  | UndoPlan
  | Closing
  | Notified;

export interface Stamp {
  readonly format: number;
  readonly atMs: number;
  /** Random for each invocation, so that a retried write can recognise its own success. */
  readonly writer: string;
}

export type Fact<T extends FactBody = FactBody> = T & Stamp;
