import { byteSize, type Json, type JsonObject } from '../../contract/json';
import type { VirtualClock } from './clock';
import { type Bindings, evaluate, evaluateCount, evaluateTimestamp, evaluationError } from './evaluate';
import type { Phase, Snapshot, Thread } from './snapshot';
import { type Flow, type Handover, matches, retryDelayMs, type State, StatesError, statesOf } from './states';

const MAX_PAYLOAD_BYTES = 256 * 1024;
const MAX_HISTORY_EVENTS = 25_000;
const MAX_INLINE_CONCURRENCY = 40;
const YEAR_SECONDS = 365 * 86_400;

export interface TaskCall {
  readonly execution: Execution;
  readonly state: string;
  readonly resource: string;
  readonly arguments: Json;
}

/** The world around an execution. */
export interface Host {
  readonly clock: VirtualClock;
  /** Fails the Task by throwing a StatesError. Anything else that it throws stops the engine. */
  call(task: TaskCall): Promise<Json>;
  newToken(): string;
  random(): number;
  onEnter?(execution: Execution, state: string): void;
  onCatch?(execution: Execution, state: string, next: string): void;
  onEnd?(execution: Execution): void;
}

/** Runs one execution of a JSONata state machine. It knows nothing of sagas. */
export class Execution {
  private readonly states: Map<string, State>;
  private readonly cancels = new Map<Thread, () => void>();

  constructor(
    readonly data: Snapshot,
    private readonly host: Host,
  ) {
    this.states = statesOf(data.definition);
  }

  static create(id: string, name: string, definition: Flow, input: Json, host: Host): Execution {
    const counts = { nextThread: 0, transitions: 0, historyEvents: 2, redrives: 0 };
    return new Execution(
      {
        id,
        name,
        definition,
        input,
        startedAtMs: host.clock.now(),
        status: 'RUNNING',
        threads: [],
        entered: {},
        ...counts,
      },
      host,
    );
  }

  /** Starts, or goes on from a snapshot. A Task that was under way runs again, since its answer may have been lost. */
  start(): void {
    if (this.data.status !== 'RUNNING') return;
    if (this.data.nextThread === 0) this.spawn(this.data.definition, this.data.input, {});
    else for (const thread of [...this.data.threads]) this.resume(thread);
  }

  /** As StopExecution: no Catch runs, and calls under way are not interrupted. */
  stop(): void {
    if (this.data.status === 'RUNNING') this.end({ status: 'ABORTED' });
  }

  /** Runs the interrupted states again, with fresh retries. */
  redrive(): void {
    if (this.data.status !== 'ABORTED' && this.data.status !== 'FAILED')
      throw new Error(`A ${this.data.status} execution cannot be redriven.`);
    Object.assign(this.data, {
      status: 'RUNNING',
      error: undefined,
      cause: undefined,
      redrives: this.data.redrives + 1,
    });
    for (const thread of [...this.data.threads])
      if (thread.phase.is !== 'joining') this.enter(thread, thread.state, thread.input);
  }

  /** False if no Task of this execution waits for the token. */
  answer(token: string, result: Json | StatesError): boolean {
    const thread = this.waitingFor(token);
    if (thread) this.proceed(thread, () => this.complete(thread, result));
    return thread !== undefined;
  }

  heartbeat(token: string): boolean {
    const thread = this.waitingFor(token);
    if (thread?.phase.is !== 'calling') return false;
    thread.phase.beatAtMs = this.host.clock.now();
    this.arm(thread, thread.phase);
    return true;
  }

  private waitingFor(token: string): Thread | undefined {
    if (this.data.status !== 'RUNNING') return undefined;
    return this.data.threads.find(({ phase }) => phase.is === 'calling' && phase.token === token);
  }

  private resume(thread: Thread): void {
    const { phase } = thread;
    if (phase.is === 'starting' || phase.is === 'calling') this.proceed(thread, () => this.attempt(thread));
    else this.arm(thread, phase);
  }

  private spawn(flow: Flow, input: Json, variables: JsonObject, parent?: Thread['parent']): void {
    const thread: Thread = {
      id: this.data.nextThread++,
      parent,
      state: flow.StartAt,
      input,
      variables,
      enteredAtMs: 0,
      retries: [],
      phase: { is: 'starting' },
    };
    this.data.threads.push(thread);
    this.enter(thread, flow.StartAt, input);
  }

  private enter(thread: Thread, state: string, input: Json): void {
    Object.assign(thread, { state, input, enteredAtMs: this.host.clock.now(), retries: [] });
    this.data.transitions++;
    this.data.entered[state] = (this.data.entered[state] ?? 0) + 1;
    this.record(2);
    this.host.onEnter?.(this, state);
    this.proceed(thread, () => this.attempt(thread));
  }

  private record(events: number): void {
    this.data.historyEvents += events;
    if (this.data.historyEvents < MAX_HISTORY_EVENTS || this.data.status !== 'RUNNING') return;
    this.end({
      status: 'FAILED',
      error: 'States.Runtime',
      cause: `The execution reached the maximum number of history events (${MAX_HISTORY_EVENTS}).`,
    });
  }

  /** Moves a thread on. `work` awaits and then says what to do, which is done only if nothing overtook the thread meanwhile. */
  private proceed(
    thread: Thread,
    work: () => Promise<() => void>,
    onError = (error: StatesError): void => this.fail(thread, error),
  ): void {
    const phase: Phase = { is: 'starting' };
    this.arm(thread, phase);
    if (!this.isAt(thread, phase)) return;
    const finish = (act: () => void): void => void (this.isAt(thread, phase) && act());
    this.host.clock.track(
      work().then(finish, (error: unknown) => {
        if (!(error instanceof StatesError)) throw error;
        finish(() => onError(error));
      }),
    );
  }

  private isAt(thread: Thread, phase: Phase): boolean {
    return this.data.status === 'RUNNING' && thread.phase === phase && this.data.threads.includes(thread);
  }

  /** Puts a thread in a phase, with the timer that ends it. */
  private arm(thread: Thread, phase: Phase): void {
    this.cancels.get(thread)?.();
    this.cancels.delete(thread);
    thread.phase = phase;
    const at = (atMs: number, work: () => Promise<() => void>, isIdle = false): void => {
      if (this.isAt(thread, phase))
        this.cancels.set(
          thread,
          this.host.clock.at(atMs, () => this.proceed(thread, work), isIdle),
        );
    };
    if (phase.is === 'retrying') at(phase.wakeAtMs, () => this.attempt(thread));
    else if (phase.is === 'waiting') at(phase.wakeAtMs, () => this.leave(thread, this.stateOf(thread), thread.input));
    else if (phase.is === 'calling') {
      const timeoutAtMs = Math.min(phase.timeoutAtMs, phase.beatAtMs + (phase.heartbeatMs ?? Number.POSITIVE_INFINITY));
      at(timeoutAtMs, () => this.complete(thread, new StatesError('States.Timeout')), phase.token !== undefined);
    }
  }

  private stateOf(thread: Thread): State {
    return this.states.get(thread.state) as State;
  }

  private bindings(thread: Thread, states: JsonObject = {}, context: JsonObject = {}): Bindings {
    const { id, name, input, startedAtMs, redrives } = this.data;
    const Execution = {
      Id: id,
      Name: name,
      Input: input,
      StartTime: new Date(startedAtMs).toISOString(),
      RedriveCount: redrives,
    };
    const RetryCount = thread.retries.reduce((sum, count) => sum + (count ?? 0), 0);
    const State = { Name: thread.state, EnteredTime: new Date(thread.enteredAtMs).toISOString(), RetryCount };
    return {
      ...thread.variables,
      states: { input: thread.input, context: { Execution, State, ...context }, ...states },
    };
  }

  private async attempt(thread: Thread): Promise<() => void> {
    const state = this.stateOf(thread);
    if (state.Type === 'Task') return this.callTask(thread, state);
    if (state.Type === 'Map' || state.Type === 'Parallel') return this.fork(thread, state);
    const bindings = this.bindings(thread);
    if (state.Type === 'Fail') {
      const [error, cause] = [
        await evaluate(state.Error ?? null, bindings),
        await evaluate(state.Cause ?? null, bindings),
      ];
      if ([error, cause].some((text) => text !== null && typeof text !== 'string'))
        throw evaluationError('Error and Cause must be strings.');
      throw new StatesError(error as string | null, cause as string | null);
    }
    if (state.Type === 'Wait') {
      const seconds = await evaluateCount('Seconds', state.Seconds, bindings);
      const wakeAtMs =
        seconds === undefined
          ? await evaluateTimestamp(state.Timestamp ?? null, bindings)
          : thread.enteredAtMs + seconds * 1000;
      return () => this.arm(thread, { is: 'waiting', wakeAtMs });
    }
    for (const rule of state.Choices ?? []) {
      const holds = await evaluate(rule.Condition, bindings);
      if (typeof holds !== 'boolean') throw evaluationError(`A Condition of "${thread.state}" is not a boolean.`);
      if (holds) return this.leave(thread, rule, thread.input);
    }
    if (state.Choices && !state.Default) throw new StatesError('States.NoChoiceMatched');
    return this.leave(thread, { Next: state.Default, ...state }, thread.input);
  }

  private async callTask(thread: Thread, state: State): Promise<() => void> {
    const resource = state.Resource as string;
    const token = resource.endsWith('.waitForTaskToken') ? this.host.newToken() : undefined;
    const bindings = this.bindings(thread, {}, token ? { Task: { Token: token } } : {});
    const args = limited(state.Arguments === undefined ? thread.input : await evaluate(state.Arguments, bindings));
    const timeout = (await evaluateCount('TimeoutSeconds', state.TimeoutSeconds, bindings)) ?? YEAR_SECONDS;
    const heartbeat = await evaluateCount('HeartbeatSeconds', state.HeartbeatSeconds, bindings);
    return () => {
      const nowMs = this.host.clock.now();
      const phase: Phase = {
        is: 'calling',
        token,
        timeoutAtMs: nowMs + timeout * 1000,
        heartbeatMs: heartbeat && heartbeat * 1000,
        beatAtMs: nowMs,
      };
      this.record(token ? 4 : 3);
      this.arm(thread, phase);
      if (!this.isAt(thread, phase)) return;
      const finish = (result: Json | StatesError): void =>
        void (this.isAt(thread, phase) && this.proceed(thread, () => this.complete(thread, result)));
      this.host.clock.track(
        this.host.call({ execution: this, state: thread.state, resource, arguments: args }).then(
          (result) => token ?? finish(result),
          (error: unknown) => {
            if (!(error instanceof StatesError)) throw error;
            finish(error);
          },
        ),
      );
    };
  }

  private async fork(thread: Thread, state: State): Promise<() => void> {
    const bindings = this.bindings(thread);
    const given = state.Items ?? state.Arguments;
    const value = given === undefined ? thread.input : await evaluate(given, bindings);
    const items = state.Branches?.map(() => value) ?? value;
    if (!Array.isArray(items)) throw evaluationError(`The Items of "${thread.state}" are not an array.`);
    const inputs: Json[] = [];
    for (const [Index, Value] of items.entries()) {
      inputs.push(
        state.ItemSelector
          ? limited(await evaluate(state.ItemSelector, this.bindings(thread, {}, { Map: { Item: { Index, Value } } })))
          : Value,
      );
    }
    const limit = (await evaluateCount('MaxConcurrency', state.MaxConcurrency, bindings)) || MAX_INLINE_CONCURRENCY;
    if (inputs.length === 0) return this.complete(thread, []);
    return () => {
      this.record(2);
      this.arm(thread, { is: 'joining', inputs, results: [], started: 0, finished: 0 });
      const atOnce = state.Branches ? inputs.length : Math.min(limit, MAX_INLINE_CONCURRENCY);
      for (let count = 0; count < atOnce; count++) this.spawnNext(thread);
    };
  }

  private spawnNext(thread: Thread): void {
    const { phase } = thread;
    if (phase.is !== 'joining' || phase.started === phase.inputs.length) return;
    const index = phase.started++;
    const { Branches, ItemProcessor } = this.stateOf(thread);
    if (ItemProcessor) this.record(2);
    this.spawn((ItemProcessor ?? Branches?.[index]) as Flow, phase.inputs[index] as Json, thread.variables, {
      id: thread.id,
      index,
    });
  }

  private async complete(thread: Thread, result: Json | StatesError): Promise<() => void> {
    if (result instanceof StatesError) throw result;
    return this.leave(thread, this.stateOf(thread), limited(result), { result });
  }

  /** Output and Assign both see the variables as they were when the state was entered. */
  private async leave(thread: Thread, handover: Handover, unchanged: Json, states?: JsonObject): Promise<() => void> {
    const bindings = this.bindings(thread, states);
    const output = handover.Output === undefined ? unchanged : limited(await evaluate(handover.Output, bindings));
    const assigned = handover.Assign && limited(await evaluate(handover.Assign, bindings));
    return () => {
      if (assigned) thread.variables = { ...thread.variables, ...(assigned as JsonObject) };
      if (handover.Next === undefined) this.join(thread, output);
      else this.enter(thread, handover.Next, output);
    };
  }

  private parentOf(thread: Thread): Thread | undefined {
    return this.data.threads.find(({ id }) => id === thread.parent?.id);
  }

  private join(thread: Thread, output: Json): void {
    const parent = this.parentOf(thread);
    this.remove(thread);
    if (parent?.phase.is !== 'joining') {
      this.end({ status: 'SUCCEEDED', output });
      return;
    }
    const { phase } = parent;
    phase.results[thread.parent?.index ?? 0] = output;
    if (++phase.finished === phase.inputs.length) this.proceed(parent, () => this.complete(parent, phase.results));
    else this.spawnNext(parent);
  }

  private fail(thread: Thread, error: StatesError): void {
    const state = this.stateOf(thread);
    this.removeChildren(thread);
    const index = state.Retry?.findIndex((retrier) => matches(retrier.ErrorEquals, error)) ?? -1;
    const retrier = state.Retry?.[index];
    const earlier = thread.retries[index] ?? 0;
    if (retrier && earlier < (retrier.MaxAttempts ?? 3)) {
      thread.retries[index] = earlier + 1;
      this.arm(thread, {
        is: 'retrying',
        wakeAtMs: this.host.clock.now() + retryDelayMs(retrier, earlier, () => this.host.random()),
      });
      return;
    }
    const catcher = state.Catch?.find((each) => matches(each.ErrorEquals, error));
    if (!catcher) {
      this.escape(thread, error);
      return;
    }
    this.host.onCatch?.(this, thread.state, catcher.Next as string);
    const errorOutput = { Error: error.error, Cause: error.cause };
    this.proceed(
      thread,
      () => this.leave(thread, catcher, errorOutput, { errorOutput }),
      (own) => this.escape(thread, own),
    );
  }

  /** One failing branch or item fails its parent state, which aborts the siblings. */
  private escape(thread: Thread, error: StatesError): void {
    const parent = this.parentOf(thread);
    if (parent) this.fail(parent, error);
    else this.end({ status: 'FAILED', error: error.error, cause: error.cause });
  }

  private removeChildren(thread: Thread): void {
    if (thread.phase.is !== 'joining') return;
    for (const child of this.data.threads.filter(({ parent }) => parent?.id === thread.id)) this.remove(child);
    thread.phase = { is: 'starting' };
  }

  private remove(thread: Thread): void {
    this.removeChildren(thread);
    this.arm(thread, { is: 'starting' });
    this.data.threads = this.data.threads.filter((other) => other !== thread);
  }

  private end(ending: Pick<Snapshot, 'status' | 'output' | 'error' | 'cause'>): void {
    Object.assign(this.data, ending);
    for (const cancel of this.cancels.values()) cancel();
    this.host.onEnd?.(this);
  }
}

function limited(value: Json): Json {
  if (byteSize(value) <= MAX_PAYLOAD_BYTES) return value;
  throw new StatesError('States.DataLimitExceeded', `A payload is larger than ${MAX_PAYLOAD_BYTES} bytes.`);
}
