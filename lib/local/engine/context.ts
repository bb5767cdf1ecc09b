import type { Json, JsonObject } from '../../contract/data/json';
import type { Snapshot, Thread } from './snapshot';

/** What `$states` has at some moments only. */
export interface Extras {
  readonly result?: Json;
  readonly errorOutput?: Json;
  readonly token?: string;
  readonly item?: { readonly Index: number; readonly Value: Json };
}

/** What a state's expressions can read. Most read little, so nothing is put together until it is asked for. */
export class Context {
  readonly input: Json;
  private readonly variables: JsonObject;

  constructor(
    private readonly execution: Snapshot,
    readonly thread: Thread,
    readonly extras: Extras = {},
  ) {
    this.input = thread.input;
    this.variables = thread.variables;
  }

  with(extras: Extras): Context {
    return new Context(this.execution, this.thread, extras);
  }

  retryCount(): number {
    return this.thread.retries.reduce((sum, count) => sum + (count ?? 0), 0);
  }

  executionDetails(): JsonObject {
    const { id, name, input, startedAtMs, redrives } = this.execution;
    return { Id: id, Name: name, Input: input, StartTime: new Date(startedAtMs).toISOString(), RedriveCount: redrives };
  }

  bindings(): JsonObject {
    const { state, enteredAtMs } = this.thread;
    const { result, errorOutput, token, item } = this.extras;
    const context: JsonObject = {
      Execution: this.executionDetails(),
      State: { Name: state, EnteredTime: new Date(enteredAtMs).toISOString(), RetryCount: this.retryCount() },
    };
    if (token !== undefined) context.Task = { Token: token };
    if (item !== undefined) context.Map = { Item: item };
    const states: JsonObject = { input: this.input, context };
    if (result !== undefined) states.result = result;
    if (errorOutput !== undefined) states.errorOutput = errorOutput;
    return { ...this.variables, states };
  }
}
