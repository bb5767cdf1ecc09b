import { randomUUID } from 'node:crypto';
import { visitAgent } from '../agent/agent';
import type { CompiledSaga } from '../compile/compile';
import { AGENT_FUNCTION, type TurnEvent } from '../contract/agent';
import { type Json, type JsonObject, toJson } from '../contract/data/json';
import { messageOf, ORDERLY_ENDINGS } from '../contract/errors';
import { type ActionEvent, type ControlEvent, Functions, type PlanEvent } from '../contract/events';
import { EXPRESS_MS, TAKEOVER_AFTER_MS } from '../contract/express';
import { findAction } from '../contract/manifest/lookup';
import type { Notice } from '../ledger/lists/work';
import { MemoryStore } from '../ledger/memory-store';
import type { Store } from '../ledger/store';
import type { Converse } from '../model/converse';
import { modelPlanner } from '../planner/planner';
import type { CallAction, GuardRuntime, LogEntry, Machines, MetricName } from '../runtime/core/ports';
import { control } from '../runtime/entry/control';
import { guard } from '../runtime/entry/guard';
import { sweepNow } from '../runtime/entry/sweeper';
import { planRollback } from '../runtime/rollback/plan';
import { realTime, VirtualClock } from './engine/clock';
import { Execution, type Host, type TaskCall } from './engine/execution';
import { copyOfSnapshot, type Snapshot } from './engine/snapshot';
import { type Flow, StatesError } from './engine/states';

export type Deployed = Pick<CompiledSaga, 'manifest' | 'definition' | 'recovery' | 'express'>;

/** One call of a function by a Task. */
export interface Invocation {
  readonly functionName: string;
  readonly event: JsonObject;
  readonly task: TaskCall;
}

export interface DeploymentOptions
  extends Pick<Host, 'onEnter' | 'beforeCall' | 'onCatch' | 'onEnd'>,
    Pick<GuardRuntime, 'executions' | 'callbacks'> {
  readonly call: CallAction;
  /** Without one, a rollback uses the authored plan. */
  readonly converse?: Converse;
  /** The agents' model. @default converse */
  readonly agentConverse?: Converse;
  readonly store?: Store;
  readonly clock?: VirtualClock;
  readonly scope?: string;
  readonly vars?: JsonObject;
  readonly newId?: () => string;
  readonly random?: () => number;
  readonly notify?: (notice: Notice) => Promise<void>;
  readonly log?: (entry: LogEntry) => void;
  readonly metric?: (name: MetricName, value: number) => void;
  /** Stands between a Task and its function, to throttle, crash or repeat it. `invoke` takes other ports if need be. */
  readonly intercept?: (invocation: Invocation, invoke: (ports?: GuardRuntime) => Promise<Json>) => Promise<Json>;
}

/** How often the sweeper may start something new before a run is taken to be stuck. */
const MAX_SWEEPS = 30;

/** States entered, and how many of them in Standard executions. */
export function transitionsOf(executions: readonly Snapshot[]): { transitions: number; billedTransitions: number } {
  const sumOf = (some: readonly Snapshot[]): number => some.reduce((sum, { transitions }) => sum + transitions, 0);
  return { transitions: sumOf(executions), billedTransitions: sumOf(executions.filter(({ isExpress }) => !isExpress)) };
}

/** Whether an execution that has ended leaves the sweeper nothing to do. */
export function endedInOrder({ status, error }: Snapshot): boolean {
  return status === 'SUCCEEDED' || (status === 'FAILED' && ORDERLY_ENDINGS.includes(error ?? ''));
}

export function localScope(saga: string): string {
  return `local/${saga}`;
}

/** A saga as if deployed: its compiled machines and the Lambdas' own code, with stand-ins only for AWS. */
export class LocalDeployment {
  readonly clock: VirtualClock;
  readonly executions: Execution[] = [];
  /** Every notice that was delivered. */
  readonly notices: Notice[] = [];
  ports: GuardRuntime;
  private readonly host: Host;
  private readonly openedRuns = new Map<unknown, string | undefined>();
  private activity = 0;

  constructor(
    private saga: Deployed,
    private readonly options: DeploymentOptions,
  ) {
    const { newId = randomUUID, random = Math.random, onEnter, beforeCall, onCatch, onEnd } = options;
    this.clock = options.clock ?? new VirtualClock(realTime);
    this.host = {
      clock: this.clock,
      call: (task) => this.callLambda(task),
      newToken: newId,
      random,
      onEnter,
      beforeCall,
      onCatch,
      onEnd: (execution) => {
        this.awaitTakeover(execution);
        onEnd?.(execution);
      },
    };
    this.ports = {
      scope: options.scope ?? localScope(saga.manifest.saga),
      store: options.store ?? new MemoryStore(),
      machines: this.machines(),
      deployed: saga.manifest,
      vars: options.vars ?? {},
      call: options.call,
      executions: options.executions,
      callbacks: options.callbacks,
      now: () => this.clock.now(),
      newId,
      log: (entry) => {
        if (entry.event === 'opened') this.openedRuns.set(entry.execution, entry.run);
        options.log?.(entry);
      },
      metric: options.metric ?? (() => {}),
      notify: async (notice) => {
        await options.notify?.(notice);
        this.notices.push(notice);
      },
    };
  }

  /** As `cdk deploy`: the functions change, and running executions keep their definitions. */
  redeploy(saga: Deployed): void {
    this.saga = saga;
    this.ports = { ...this.ports, deployed: saga.manifest };
  }

  start(input: Json, name: string = this.ports.newId()): Execution {
    const { express, definition } = this.saga;
    return this.launch(express ?? definition, name, input, { isExpress: express && true });
  }

  /** As Step Functions may do to an Express execution: from the top and under its name, with its id or another. */
  rerun({ data }: Execution, hasSameId: boolean): Execution {
    const id = hasSameId ? data.id : `${data.id}:${this.ports.newId()}`;
    return this.launch(data.definition, data.name, data.input, {
      isExpress: true,
      id,
      ...(hasSameId && { startedAtMs: data.startedAtMs }),
    });
  }

  /** The run that an execution opened, if it did. */
  runOf(execution: string): string | undefined {
    return this.openedRuns.get(execution);
  }

  restore(snapshots: readonly Snapshot[]): void {
    const restored = snapshots.map((snapshot) => new Execution(snapshot, this.host));
    this.executions.push(...restored);
    // An Express execution does not outlive what ran it.
    for (const execution of restored) if (execution.data.isExpress) execution.stop();
    for (const execution of restored) execution.start();
  }

  /** Takes over all but the store and the clock. The executions stand still until they are started. */
  copyFrom(other: LocalDeployment): void {
    this.redeploy(other.saga);
    this.activity = other.activity;
    this.notices.push(...other.notices);
    for (const [execution, run] of other.openedRuns) this.openedRuns.set(execution, run);
    for (const { data } of other.executions) this.executions.push(new Execution(copyOfSnapshot(data), this.host));
  }

  /** Runs, and sweeps, until the run has closed or waits for the outside world; without one, until all do. */
  async settle(run?: string): Promise<void> {
    for (let sweeps = 0; sweeps < MAX_SWEEPS; sweeps++) {
      await this.clock.run();
      const before = this.activity;
      await sweepNow(this.ports, run);
      if (this.activity === before) return;
    }
    await this.clock.run();
  }

  /** What invokes a function with this event, as Lambda would. */
  invoker(functionName: string, event: JsonObject): (ports?: GuardRuntime) => Promise<Json> {
    const handler = this.functionNamed(functionName);
    if (!handler) throw new StatesError('Lambda.ResourceNotFoundException', `Function not found: ${functionName}`);
    return async (ports = this.ports): Promise<Json> => {
      try {
        return toJson(await handler(ports, event as never));
      } catch (error) {
        const errorType = (error as Error).name ?? 'Error';
        throw new StatesError(errorType, JSON.stringify({ errorType, errorMessage: messageOf(error) }));
      }
    };
  }

  /** Nothing tells of an Express execution that dies, so time must pass until the sweeper takes it for dead. */
  private awaitTakeover({ data }: Execution): void {
    if (data.isExpress && !endedInOrder(data))
      this.clock.at(data.startedAtMs + EXPRESS_MS + TAKEOVER_AFTER_MS, () => {});
  }

  private launch(definition: Flow, name: string, input: Json, own: Partial<Snapshot> = {}): Execution {
    const execution = Execution.create(`local:${name}`, name, definition, input, this.host);
    Object.assign(execution.data, own);
    this.executions.push(execution);
    this.activity++;
    execution.start();
    return execution;
  }

  private machines(): Machines {
    const once = (definition: Flow, name: string, input: Json): string =>
      (this.executions.find(({ data }) => data.name === name) ?? this.launch(definition, name, input)).data.id;
    return {
      answer: async (token, answer) => {
        const result = 'error' in answer ? new StatesError(answer.error, answer.cause) : answer.output;
        if (this.executions.some((execution) => execution.answer(token, result))) this.activity++;
      },
      heartbeat: async (token) => {
        for (const execution of this.executions) execution.heartbeat(token);
      },
      endedSince: async () =>
        this.executions.flatMap(({ data: { id, isExpress, status } }) =>
          isExpress || status === 'RUNNING' || status === 'SUCCEEDED' ? [] : id,
        ),
      status: async (id) => {
        const { isExpress, status } = this.executions.find(({ data }) => data.id === id)?.data ?? {};
        if (isExpress) throw new Error('An Express execution cannot be described.');
        return status === 'RUNNING' ? 'running' : 'ended';
      },
      startRecovery: async (name, request) => once(this.saga.recovery, name, { ...request }),
      startTakeover: async (name, run) => once(this.saga.definition, name, { $saga: { takeover: run }, input: null }),
    };
  }

  private async callLambda(task: TaskCall): Promise<Json> {
    const { FunctionName: functionName, Payload: event } = task.arguments as {
      FunctionName: string;
      Payload: JsonObject;
    };
    const invoke = this.invoker(functionName, event);
    return {
      Payload: await (this.options.intercept?.({ functionName, event, task }, invoke) ?? invoke()),
      StatusCode: 200,
    };
  }

  private functionNamed(
    name: string,
  ):
    | ((ports: GuardRuntime, event: ActionEvent & ControlEvent & PlanEvent & TurnEvent) => Promise<unknown>)
    | undefined {
    const { converse, agentConverse = converse } = this.options;
    if (name === Functions.control) return control;
    if (name === AGENT_FUNCTION) return (ports, event) => visitAgent(ports, event, agentConverse);
    if (name === Functions.planner)
      return (ports, event) => planRollback(ports, event, converse && modelPlanner(converse));
    return findAction(this.saga.manifest, name.slice(Functions.actionPrefix.length)) && guard;
  }
}
