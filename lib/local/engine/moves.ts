import type { Json, JsonObject } from '../../contract/data/json';
import type { Context } from './context';
import { evaluate, evaluateCount, evaluateTimestamp, evaluationError, limited } from './evaluate';
import { type Handover, type State, StatesError } from './states';

const MAX_INLINE_CONCURRENCY = 40;
const YEAR_SECONDS = 365 * 86_400;

export interface CallMove {
  readonly to: 'call';
  readonly resource: string;
  readonly arguments: Json;
  readonly timeoutMs: number;
  readonly heartbeatMs?: number;
  readonly token?: string;
}

/** What a state asks of its thread. Working it out changes nothing, so it can be dropped if the thread is overtaken. */
export type Move =
  | { readonly to: 'leave'; readonly next?: string; readonly output: Json; readonly assigned?: JsonObject }
  | { readonly to: 'wait'; readonly wakeAtMs: number }
  | { readonly to: 'fork'; readonly inputs: Json[]; readonly atOnce: number }
  | CallMove;

/** Output and Assign both see the variables as they were when the state was entered. */
export async function leaving(
  handover: Handover,
  unchanged: Json,
  context: Context,
  next = handover.Next,
): Promise<Move> {
  const output = handover.Output === undefined ? unchanged : limited(await evaluate(handover.Output, context));
  const assigned = handover.Assign ? (limited(await evaluate(handover.Assign, context)) as JsonObject) : undefined;
  return { to: 'leave', next, output, assigned };
}

/** A Task, a Map or a Parallel has its result. */
export function completing(state: State, result: Json | StatesError, context: Context): Promise<Move> {
  try {
    if (result instanceof StatesError) throw result;
    return leaving(state, limited(result), context.with({ result }));
  } catch (error) {
    return Promise.reject(error);
  }
}

async function calling(state: State, context: Context): Promise<Move> {
  const { Arguments, TimeoutSeconds = YEAR_SECONDS, HeartbeatSeconds } = state;
  const args = limited(Arguments === undefined ? context.input : await evaluate(Arguments, context));
  const timeout =
    typeof TimeoutSeconds === 'number'
      ? TimeoutSeconds
      : await evaluateCount('TimeoutSeconds', TimeoutSeconds, context);
  const heartbeat =
    HeartbeatSeconds === undefined ? undefined : await evaluateCount('HeartbeatSeconds', HeartbeatSeconds, context);
  return {
    to: 'call',
    resource: state.Resource as string,
    arguments: args,
    timeoutMs: timeout * 1000,
    heartbeatMs: heartbeat && heartbeat * 1000,
    token: context.extras.token,
  };
}

async function forking(state: State, context: Context): Promise<Move> {
  const given = state.Items ?? state.Arguments;
  const value = given === undefined ? context.input : await evaluate(given, context);
  const items = state.Branches?.map(() => value) ?? value;
  if (!Array.isArray(items)) throw evaluationError(`The Items of "${context.thread.state}" are not an array.`);
  const inputs: Json[] = [];
  for (const [Index, Value] of items.entries()) {
    const { ItemSelector } = state;
    inputs.push(ItemSelector ? limited(await evaluate(ItemSelector, context.with({ item: { Index, Value } }))) : Value);
  }
  const limit = (await evaluateCount('MaxConcurrency', state.MaxConcurrency ?? 0, context)) || MAX_INLINE_CONCURRENCY;
  if (inputs.length === 0) return completing(state, [], context);
  return { to: 'fork', inputs, atOnce: state.Branches ? inputs.length : Math.min(limit, MAX_INLINE_CONCURRENCY) };
}

async function failing(state: State, context: Context): Promise<never> {
  const error = await evaluate(state.Error ?? null, context);
  const cause = await evaluate(state.Cause ?? null, context);
  if ([error, cause].some((text) => text !== null && typeof text !== 'string'))
    throw evaluationError('Error and Cause must be strings.');
  throw new StatesError(error as string | null, cause as string | null);
}

async function waiting(state: State, context: Context): Promise<Move> {
  const wakeAtMs =
    state.Seconds === undefined
      ? await evaluateTimestamp(state.Timestamp ?? null, context)
      : context.thread.enteredAtMs + (await evaluateCount('Seconds', state.Seconds, context)) * 1000;
  return { to: 'wait', wakeAtMs };
}

async function choosing(state: State, context: Context): Promise<Move> {
  for (const rule of state.Choices ?? []) {
    const holds = await evaluate(rule.Condition, context);
    if (typeof holds !== 'boolean') throw evaluationError(`A Condition of "${context.thread.state}" is not a boolean.`);
    if (holds) return leaving(rule, context.input, context);
  }
  if (!state.Default) throw new StatesError('States.NoChoiceMatched');
  return leaving(state, context.input, context, state.Default);
}

/** What a state does when it is entered or retried. It fails by rejecting with a StatesError. */
export function attempting(state: State, context: Context): Promise<Move> {
  switch (state.Type) {
    case 'Task':
      return calling(state, context);
    case 'Map':
    case 'Parallel':
      return forking(state, context);
    case 'Fail':
      return failing(state, context);
    case 'Wait':
      return waiting(state, context);
    case 'Choice':
      return choosing(state, context);
    default:
      return leaving(state, context.input, context);
  }
}
