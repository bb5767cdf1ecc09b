import type { Json } from '../../contract/data/json';

/** A failure within an execution, which Retry and Catch match by name. */
export class StatesError {
  constructor(
    readonly error: string | null,
    readonly cause: string | null = null,
  ) {}
}

export interface Handover {
  readonly Next?: string;
  readonly Output?: Json;
  readonly Assign?: Json;
}

export interface Retrier {
  readonly ErrorEquals: readonly string[];
  readonly MaxAttempts?: number;
  readonly IntervalSeconds?: number;
  readonly BackoffRate?: number;
  readonly MaxDelaySeconds?: number;
  readonly JitterStrategy?: string;
}

export interface State extends Handover {
  readonly Type: string;
  readonly Resource?: string;
  readonly Arguments?: Json;
  readonly TimeoutSeconds?: Json;
  readonly HeartbeatSeconds?: Json;
  readonly Seconds?: Json;
  readonly Timestamp?: Json;
  readonly Items?: Json;
  readonly ItemSelector?: Json;
  readonly MaxConcurrency?: Json;
  readonly ItemProcessor?: Flow;
  readonly Branches?: readonly Flow[];
  readonly Choices?: readonly (Handover & { readonly Condition: Json })[];
  readonly Default?: string;
  readonly Retry?: readonly Retrier[];
  readonly Catch?: readonly (Handover & { readonly ErrorEquals: readonly string[] })[];
  readonly Error?: Json;
  readonly Cause?: Json;
}

export interface Flow {
  readonly StartAt: string;
  readonly States: Readonly<Record<string, State>>;
}

const COMMON = ['Type', 'Comment', 'QueryLanguage'];
const PASSING = [...COMMON, 'Output', 'Assign', 'Next', 'End'];
const CATCHING = [...PASSING, 'Retry', 'Catch'];
const FIELDS: Record<string, readonly string[]> = {
  Task: [...CATCHING, 'Resource', 'Arguments', 'TimeoutSeconds', 'HeartbeatSeconds'],
  Map: [...CATCHING, 'Items', 'ItemSelector', 'ItemProcessor', 'MaxConcurrency'],
  Parallel: [...CATCHING, 'Arguments', 'Branches'],
  Pass: PASSING,
  Wait: [...PASSING, 'Seconds', 'Timestamp'],
  Choice: [...COMMON, 'Choices', 'Default', 'Output', 'Assign'],
  Succeed: [...COMMON, 'Output'],
  Fail: [...COMMON, 'Error', 'Cause'],
};

const indexes = new WeakMap<Flow, Map<string, State>>();

/** Every state by its name, which is unique in a machine. Refuses what the engine does not implement. */
export function statesOf(definition: Flow): Map<string, State> {
  const known = indexes.get(definition);
  if (known) return known;
  const { QueryLanguage: language, ...top } = definition as Flow & { QueryLanguage?: string };
  const states = new Map<string, State>();
  function refuse(what: string): never {
    throw new Error(`The local engine does not run ${what}.`);
  }
  function add(flow: Flow): void {
    const mode = (flow as { ProcessorConfig?: { Mode?: string } }).ProcessorConfig?.Mode ?? 'INLINE';
    if (mode !== 'INLINE') refuse(`a ${mode} Map`);
    for (const [name, state] of Object.entries(flow.States)) {
      const fields = FIELDS[state.Type] ?? refuse(`the state type ${state.Type}`);
      const extra = Object.keys(state).find((key) => !fields.includes(key));
      if (extra) refuse(`the field ${extra} of "${name}"`);
      if (((state as { QueryLanguage?: string }).QueryLanguage ?? language) !== 'JSONata')
        refuse(`"${name}", which is not JSONata`);
      if (states.has(name)) refuse(`two states named "${name}"`);
      const targets = [state, ...(state.Choices ?? []), ...(state.Catch ?? [])].map((each) => each.Next);
      const missing = [...targets, state.Default, flow.StartAt].find(
        (next) => next !== undefined && !Object.hasOwn(flow.States, next),
      );
      if (missing) refuse(`a transition to "${missing}", which is not in the same scope`);
      states.set(name, state);
      for (const inner of state.Branches ?? (state.ItemProcessor ? [state.ItemProcessor] : [])) add(inner);
    }
  }
  const extra = Object.keys(top).find((key) => !['StartAt', 'States', 'Comment', 'Version'].includes(key));
  if (extra) refuse(`the top-level field ${extra}`);
  add(definition);
  indexes.set(definition, states);
  return states;
}

/** `States.ALL` is taken at the documentation's stricter word, so a machine that relies on it fails here too. */
export function matches(names: readonly string[], { error }: StatesError): boolean {
  if (error === 'States.Runtime') return false;
  if (error !== null && names.includes(error)) return true;
  if (error === 'States.DataLimitExceeded') return false;
  return names.includes('States.ALL') || (names.includes('States.TaskFailed') && error !== 'States.Timeout');
}

export function retryDelayMs(retrier: Retrier, earlierRetries: number, random: () => number): number {
  const grown = (retrier.IntervalSeconds ?? 1) * (retrier.BackoffRate ?? 2) ** earlierRetries;
  const seconds = Math.min(grown, retrier.MaxDelaySeconds ?? Number.POSITIVE_INFINITY);
  return Math.round(seconds * 1000 * (retrier.JitterStrategy === 'FULL' ? random() : 1));
}
