import type { Json, JsonObject } from '../data/json';

/** A value from the spec that may hold expressions, with what they read. */
export interface Template {
  readonly value: Json;
  /** Variables read, without the `$`. */
  readonly uses: readonly string[];
  /** For each `$steps.<name>` read, the id of the step that it means. */
  readonly steps: readonly (readonly [name: string, id: string])[];
}

export interface RetryPolicy {
  /** Calls in all, the first included. */
  readonly attempts: number;
  readonly intervalMs: number;
  readonly backoff: number;
  readonly maxDelayMs?: number;
  readonly jitter: boolean;
}

/** It has a `url` or a `command`. */
export interface McpTarget {
  readonly kind: 'mcp';
  readonly tool: string;
  readonly url?: string;
  readonly command?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** Where an included saga's command runs, relative to the root saga's folder. */
  readonly folder?: string;
  readonly secret?: string;
  /** It says how to read the answer, and is no part of where the action points. */
  readonly error?: string;
}

export type Target =
  /** `module` is relative to the root saga's folder, with forward slashes. */
  | { readonly kind: 'handler'; readonly module: string; readonly export: string }
  | { readonly kind: 'lambda'; readonly function: string; readonly payload?: 'bare' }
  | { readonly kind: 'stateMachine'; readonly machine: string; readonly payload?: 'bare' }
  | {
      readonly kind: 'aws';
      readonly service: string;
      readonly operation: string;
      readonly resources: readonly string[];
    }
  | {
      readonly kind: 'http';
      readonly method: string;
      readonly url: string;
      readonly headers: Readonly<Record<string, string>>;
      readonly secret?: string;
      /** These two say how to read the answer, and are no part of where the action points. */
      readonly error?: string;
      readonly output?: Json;
    }
  | McpTarget
  | { readonly kind: 'queue'; readonly queue: string; readonly heartbeatMs?: number };

export interface Action {
  readonly name: string;
  readonly description?: string;
  readonly input?: JsonObject;
  readonly blastRadius?: string;
  readonly target: Target;
  /** The longest timeout of any call that its function serves, which sizes that function. */
  readonly timeoutMs: number;
  /** The call only starts the work, and a POST to a secret URL ends it. */
  readonly callback?: { readonly timeoutMs: number; readonly heartbeatMs?: number };
  /** Replaces the IAM actions that an `aws` target's operation maps to. It is no part of where the action points. */
  readonly iamActions?: readonly string[];
  /** It runs in the one function of its handlers module. */
  readonly sharesFunction?: true;
  /** It stays deployed for open runs. The recovery machine calls it so, since no step says how. */
  readonly retired?: Call;
}

/** One use of an action: as a step, an undo, a mitigation or a verification. */
export interface Call {
  readonly action: string;
  readonly with?: Template;
  readonly timeoutMs: number;
  readonly retry: RetryPolicy;
  readonly rejects: readonly string[];
  readonly tolerates: readonly string[];
  /** Errors that prove that nothing happened, and are retried. */
  readonly busy?: readonly string[];
  /** Only under `strict`. */
  readonly inputSchema?: JsonObject;
  /** Only where an undo or a mitigation says it, or is an MCP tool. Ask `undoHonoursKeys`. */
  readonly idempotent?: boolean;
}

/** A read that gives a step's output while its effect is live. An error under `tolerates` means that there is none. */
export interface Find extends Call {
  /** Maps its answer. */
  readonly output?: Template;
}

/** What a step leaves in the world, and what can be done about it. */
export type Effect =
  | { readonly kind: 'read-only' }
  | { readonly kind: 'undo'; readonly undo: Call }
  | { readonly kind: 'choose'; readonly options: readonly Call[]; readonly default?: string }
  | { readonly kind: 'irreversible'; readonly reason: string; readonly mitigate?: Call }
  /** Allowed only from a pivot on. */
  | { readonly kind: 'unstated' };

export interface Approval {
  readonly by?: string;
  readonly timeoutMs: number;
  readonly quorum: number;
  readonly exclude?: Template;
  readonly when?: Template;
  readonly show?: Template;
  readonly remindMs?: number;
}

export interface ErrorRule {
  /** Absent: every error but a gate's "no". */
  readonly errors?: readonly string[];
  readonly retry?: RetryPolicy;
  readonly then: 'rollback' | 'skip' | 'escalate' | 'fallback';
  readonly fallback?: string;
  /** A group, or `true` for the escalation group. */
  readonly notify?: string | true;
}

export interface StepBase {
  /** Unique in the manifest. */
  readonly id: string;
  /** The id as written, by which expressions know the step. Differs from `id` only in a child saga whose ids clash. */
  readonly name: string;
  readonly description?: string;
  readonly when?: Template;
  readonly onError: readonly ErrorRule[];
  /** Place in the spec, counted depth first. */
  readonly position: number;
  /** Ids of the enclosing loops and agents, outermost first. */
  readonly loops: readonly string[];
  /** Ids of the enclosing blocks with `onError` rules, whose seals fence this step too. */
  readonly sealedBy: readonly string[];
  /** Id of the enclosing child saga, whose input is this step's `$input`. */
  readonly child?: string;
  /** A pivot, or a step that follows one. */
  readonly pastPivot: boolean;
}

export interface ActionStep extends StepBase {
  readonly kind: 'action';
  readonly call: Call;
  readonly effect: Effect;
  readonly find?: Find;
  readonly residue?: string;
  readonly idempotent: boolean;
  readonly settleMs: number;
  readonly check?: Template;
  /** Only under `strict`. */
  readonly outputSchema?: JsonObject;
  readonly until?: { readonly condition: Template; readonly everyMs: number; readonly maxPolls: number };
  readonly supersedes?: string;
  readonly approval?: Approval;
  readonly waiver?: string;
  readonly pivot: boolean;
  /** Present on an agent's tool, whose agent is the last of its `loops` and whose `name` is what the model calls. */
  readonly tool?: Tool;
}

export interface Tool {
  readonly maxCalls?: number;
  /** The model plans each call's undo before the call runs. */
  readonly isPlanned: boolean;
}

export interface Guardrail {
  readonly id: string;
  readonly version: string;
}

/** Like a loop whose items are the calls that a model asks for: `help[3].credit` is the fourth call of `help`. */
export interface AgentStep extends StepBase {
  readonly kind: 'agent';
  /** Ids of its tools. */
  readonly steps: readonly string[];
  readonly goal: Template;
  readonly with?: Template;
  readonly check?: Template;
  /** JSON Schema of the answer. */
  readonly output?: JsonObject;
  /** Only of an outside agent: how long its next turn is waited for. */
  readonly idleMs?: number;
  /** Empty where an outside agent has no undo planned. Ask `asksModel`. */
  readonly model: string;
  readonly guardrail?: Guardrail;
  readonly maxTokens?: number;
  readonly maxTurns: number;
  /** Of all its tools together. */
  readonly maxCalls: number;
  /** Of one model call. */
  readonly timeoutMs: number;
  readonly retry: RetryPolicy;
}

export interface GroupStep extends StepBase {
  readonly kind: 'group' | 'parallel';
  readonly steps: readonly string[];
}

export interface LoopStep extends StepBase {
  readonly kind: 'loop';
  readonly steps: readonly string[];
  readonly items: Template;
  readonly concurrency: number;
  readonly maxItems: number;
  /** How many items one execution takes, before a fresh one goes on. Absent where one has room for them all. */
  readonly slice?: number;
}

export interface ChildStep extends StepBase {
  readonly kind: 'child';
  readonly saga: string;
  readonly steps: readonly string[];
  readonly with?: Template;
  readonly input?: JsonObject;
  readonly output?: Template;
  /** Only for vars that files of the saga keep apart: the saga whose var each name means here. */
  readonly varOwners?: Readonly<Record<string, string>>;
}

export interface WaitStep extends StepBase {
  readonly kind: 'wait';
  readonly waitMs: number;
  /** Gives a duration or a time, in place of `waitMs`. */
  readonly until?: Template;
}

export interface FailStep extends StepBase {
  readonly kind: 'fail';
  readonly error: string;
  readonly message?: Template;
}

export interface SignalStep extends StepBase {
  readonly kind: 'signal';
  readonly signal: string;
  readonly check?: Template;
  readonly timeoutMs: number;
}

export type Step = ActionStep | GroupStep | LoopStep | ChildStep | WaitStep | FailStep | SignalStep | AgentStep;

export type Risk = 'low' | 'medium' | 'high' | 'critical';

export interface PlannerSettings {
  readonly model: string;
  readonly when: 'always' | 'needed';
  readonly onFailure: 'authored' | 'halt';
  readonly constraints: readonly string[];
  readonly timeoutMs?: number;
  readonly guardrail?: Guardrail;
  readonly maxTokens?: number;
}

export interface RollbackSettings {
  readonly order: 'reverse' | 'parallel';
  readonly onUndoFailure: 'halt' | 'continue';
  readonly alwaysAsk: boolean;
  readonly verify: readonly Call[];
}

/** How the lists beside the facts are laid out. 1: a partition for each. 2: in shards, and with what is due. */
export type ListFormat = 1 | 2;

/** A compiled saga as the runtime reads it. A run keeps the manifest that it opened with, whatever is deployed later. */
export interface Manifest {
  readonly format: 1;
  /** A run stays in the lists that it opened in, where the code of its own release still finds it. Absent in format 1. */
  readonly listFormat?: 2;
  readonly hash: string;
  readonly saga: string;
  readonly description?: string;
  readonly input?: JsonObject;
  readonly output?: Template;
  readonly key?: Template;
  /** They read only `$input` and `$vars`. */
  readonly labels?: JsonObject;
  /** Of all its files. Read them through `vars.ts`. */
  readonly vars: JsonObject;
  readonly risk: Risk;
  readonly express?: true;
  readonly deadlineMs?: number;
  readonly rtoMs?: number;
  readonly approvers: Readonly<Record<string, readonly string[]>>;
  readonly escalation: { readonly to?: string; readonly webhook?: string; readonly timeoutMs: number };
  readonly sensitive: readonly string[];
  readonly planner?: PlannerSettings;
  readonly rollback: RollbackSettings;
  readonly actions: readonly Action[];
  /** Every step, nested ones and fallbacks included, by position. */
  readonly steps: readonly Step[];
  /** Ids of the top-level steps. */
  readonly root: readonly string[];
  /** Ids of the steps whose output some expression reads. */
  readonly read: readonly string[];
  /** How many undos fit in one execution's history: the saga's own, and a recovery's. */
  readonly undoLimit: {
    readonly inline: number;
    /** As `inline`, which is for full loops, but where every loop was empty. */
    readonly inlineWithoutItems: number;
    readonly recovery: number;
  };
}
