import { isObject, type Json, type JsonObject } from './data/json';
import type { Failure } from './errors';

/** Of a run that is not its business key's first. */
export interface Again {
  readonly key: string;
  readonly number: number;
}

export interface RunRef {
  /** Unique in the saga. For a key's first run it is the key. */
  readonly id: string;
  readonly again?: Again;
  /** Only where the run was started within a trace. Ask `traceparentOf`. */
  readonly traceparent?: string;
  /** Hash of the manifest that the run opened with. */
  readonly manifest: string;
  readonly correlationId: string;
  readonly deadlineAtMs: number | null;
  /** Absent in the executions of the first release. */
  readonly openedAtMs?: number;
  /** Only within an Express execution: when Step Functions ends it. */
  readonly expressUntilMs?: number;
  /** Only within an execution that has taken the run over: which of its owners that is. */
  readonly owner?: number;
}

/** One turn of an enclosing loop. A large value stays in the ledger. */
export interface LoopItem {
  readonly index: number;
  readonly value?: Json;
}

/** What each forward state hands to the next. `known` is a bounded cache of the ledger, never the only copy. */
export interface Cursor {
  readonly run: RunRef;
  readonly items: readonly LoopItem[];
  readonly known: JsonObject;
  /** Only on the way into a loop that an earlier execution began. */
  readonly firstItem?: number;
}

/** Step Functions' error output. Either field can be missing or null. */
export interface CaughtError {
  readonly Error?: string | null;
  readonly Cause?: string | null;
}

/** What a Catch hands on. */
export interface Caught {
  readonly at: Cursor;
  readonly step: string | null;
  readonly error: CaughtError;
  /** The take that failed, once known, so that a repeated call does not act on the next one. */
  readonly take?: number;
  /** Nothing failed: the execution has done its slice of the loop `step`, and another is to go on with this item. */
  readonly nextItem?: number;
  /** Unknown steps have been looked for. That may have left no fact, and is not tried without end. */
  readonly hasLooked?: true;
}

/** In place of a step's position, in the task of a verification. */
export const VERIFICATION = -1;

/** One call of a plan, as the machine carries it. */
export interface UndoTask {
  readonly path: string;
  readonly action: string;
  /** The step's position, by which a Choice finds its named state. */
  readonly step: number | typeof VERIFICATION;
  /** The step's `find`, to be asked after the action. Where it is the action itself, that is all there is to do. */
  readonly find?: string;
  /** The payload is in the adopted plan. */
  readonly planned?: true;
  /** While the run goes on: the take that is cleared, so that a straggling call cannot undo the next. */
  readonly take?: number;
}

/** The round that the opening opens, and the only one in which a run goes forward. */
export const FIRST_ROUND = 1;
/** In place of a round's number, in the undo of a step that is skipped or retried while the run goes on. */
export const CLEARING = 0;

export interface RoundRef {
  readonly run: RunRef;
  readonly round: number | typeof CLEARING;
  readonly failure: Failure;
  /** Whether a failed undo stops the rest. */
  readonly halt: boolean;
}

export type ActionEvent = (
  | { readonly op: 'do'; readonly step: string; readonly at: Cursor; readonly retries: number }
  | { readonly op: 'find'; readonly step: string; readonly at: Cursor }
  | { readonly op: 'look'; readonly of: RoundRef; readonly task: UndoTask }
  | { readonly op: 'undo'; readonly of: RoundRef; readonly task: UndoTask | null }
) & {
  /** How often this state has been retried. Only a saga with `express` says so of all. */
  readonly retries?: number;
  /** Of a job, whose Task waits for its end. */
  readonly token?: string;
};

export function unwrapStart(started: Json): StartEnvelope {
  const isEnvelope = isObject(started) && isObject(started.$saga) && 'input' in started;
  return isEnvelope ? (started as unknown as StartEnvelope) : { $saga: {}, input: started };
}

export interface OpenEvent {
  readonly op: 'open';
  readonly manifest: string;
  readonly input: Json;
  readonly execution: { readonly id: string; readonly name: string; readonly startTime: string };
  /** Of the Express machine: how often this state has been retried. */
  readonly express?: { readonly retries: number };
}

export interface TakeoverEvent extends Omit<OpenEvent, 'op'> {
  readonly op: 'take-over';
}

/** An execution keeps its definition through a deploy, and those of the first release have no state to wait in. */
export interface Waiter {
  readonly canWait?: true;
}

export type ControlEvent =
  | OpenEvent
  | TakeoverEvent
  | { readonly op: 'enter' | 'leave' | 'check'; readonly step: string; readonly at: Cursor }
  | { readonly op: 'approve' | 'signal'; readonly step: string; readonly at: Cursor; readonly token?: string }
  | {
      readonly op: 'listen';
      readonly step: string;
      readonly at: Cursor;
      readonly turn: number;
      readonly token?: string;
    }
  | ({ readonly op: 'handle'; readonly caught: Caught } & Waiter)
  | { readonly op: 'escalate'; readonly caught: Caught; readonly token: string }
  | { readonly op: 'commit'; readonly at: Cursor }
  | { readonly op: 'approve-plan'; readonly of: RoundRef; readonly token: string }
  | { readonly op: 'close'; readonly of: RoundRef; readonly more: boolean };

export interface RecoveryRequest {
  readonly run: string;
  readonly round: number;
  readonly hasLooked?: true;
}

export type PlanEvent = Waiter &
  ({ readonly op: 'plan'; readonly caught: Caught } | { readonly op: 'recover'; readonly request: RecoveryRequest });

/** How `SagaClient.start` wraps an input to say who asked, and to `claim` the run's id back. Any other input is the saga's own. */
export interface StartEnvelope {
  readonly $saga: {
    readonly requestedBy?: string;
    readonly correlationId?: string;
    readonly traceparent?: string;
    /** Runs the key anew if its run was rolled back. */
    readonly again?: boolean;
    /** The id of the run that the runtime hands to this execution. */
    readonly takeover?: string;
    /** 2 asks for the answer in format 2 of the lists. The first release takes that for `true`. */
    readonly claim?: boolean | 2;
    /** As `--fail`. Refused unless the stack allows faults. */
    readonly faults?: readonly string[];
  };
  readonly input: Json;
}

/** Placeholders in a compiled definition, which the construct or the local engine binds to functions. */
export const Functions = {
  control: 'saga:control',
  planner: 'saga:planner',
  actionPrefix: 'saga:action:',
} as const;

/** The run that a guard is called for, whether it goes forward or rolls back. */
export function runRefIn(event: ActionEvent): RunRef {
  return 'at' in event ? event.at.run : event.of.run;
}

/** Which item of each enclosing loop a cursor is at. */
export function indicesAt({ items }: Pick<Cursor, 'items'>): number[] {
  return items.map(({ index }) => index);
}
