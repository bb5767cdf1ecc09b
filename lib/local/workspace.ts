import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { lock } from 'proper-lockfile';
import { type CompiledSaga, compileSaga } from '../compile/compile';
import { recoveryMachine, sagaMachine } from '../compile/machines';
import { type JsonObject, toJson } from '../contract/data/json';
import { Errors, messageOf, misuse, SagaError } from '../contract/errors';
import type { StartEnvelope } from '../contract/events';
import type { Notice } from '../ledger/worklist';
import type { Converse } from '../model/converse';
import { converseFrom, type ModelSource } from '../model/source';
import { causeMessage } from '../runtime/core/failures';
import { type Fault, withFaults } from '../runtime/core/faults';
import type { Machines, Ports } from '../runtime/core/ports';
import { findRun, openingOf, type Run } from '../runtime/core/run';
import { runIdFor } from '../runtime/forward/open';
import type { Backend, Started } from '../runtime/operate/backend';
import { type Answers, settleWithAnswers } from './answers';
import { type Deployed, LocalDeployment, localScope } from './deployment';
import { realTime, VirtualClock } from './engine/clock';
import type { Snapshot } from './engine/snapshot';
import { FileStore, fileNameFor, readJson, unlessMissing, writeAtomically } from './file-store';
import { openLocalCalls } from './local-calls';

/** What a later command needs to go on with a run: what Step Functions would hold. */
interface Saved {
  readonly format: 1;
  readonly file: string;
  readonly vars: JsonObject;
  /** An agent cannot go on without its model, so a run keeps the one that it began with. */
  readonly model?: ModelSource;
  readonly realTargets?: boolean;
  /** Each run has its own clock, so that one run's skipped wait does not expire another's gate. */
  readonly skippedMs: number;
  readonly executions: readonly Snapshot[];
}

export interface WorkspaceOptions {
  readonly converse?: Converse;
  readonly model?: ModelSource;
  readonly realTargets?: boolean;
  readonly faults?: readonly Fault[];
  readonly answers?: Answers;
  readonly notify?: (notice: Notice, ports: Ports) => Promise<void>;
  readonly warn?: (message: string) => void;
}

/** A killed command's lock is taken over after this long. */
const STALE_LOCK_MS = 5000;

/** Local runs in a state folder, which any later command can read or continue. */
export class Workspace implements Backend {
  readonly store: FileStore;

  constructor(
    readonly directory: string,
    private readonly options: WorkspaceOptions = {},
  ) {
    this.store = new FileStore(directory);
  }

  async sagas(): Promise<Ports[]> {
    const names = unlessMissing(() => readdirSync(join(this.directory, 'sagas'))) ?? [];
    const scopes = names
      .filter((name) => name.endsWith('.json'))
      .map((name) => readJson<{ scope: string }>(join(this.directory, 'sagas', name))?.scope);
    return scopes.sort().map((scope) => this.readingPorts(scope as string));
  }

  async start(file: string, saga: CompiledSaga, started: StartEnvelope, vars: JsonObject = {}): Promise<Started> {
    const name = randomUUID();
    const { manifest } = saga;
    const scope = localScope(manifest.saga);
    const id = await runIdFor(manifest, started.input, { ...manifest.vars, ...vars }, name);
    const { realTargets, model } = this.options;
    const fresh: Saved = { format: 1, file: resolve(file), vars, realTargets, model, skippedMs: 0, executions: [] };
    let opened: string | undefined;
    let refusal: Snapshot | undefined;
    await this.driving(this.savedPath(`local:${name}`), fresh, saga, saga.directory, async (deployment, save) => {
      writeAtomically(join(this.directory, 'sagas', `${fileNameFor(scope)}.json`), JSON.stringify({ scope }));
      const { data } = deployment.start(toJson(started), name);
      // If this process is killed, the next one replays from here, and the ledger keeps finished steps from running again.
      save();
      await deployment.clock.run();
      refusal = data.entered['Not started'] ? data : undefined;
      opened = refusal ? undefined : deployment.runOf(data.id);
      return opened;
    });
    if (refusal) rmSync(this.savedPath(refusal.id));
    if (refusal && refusal.error !== Errors.duplicate)
      throw new SagaError(refusal.error ?? 'Error', causeMessage(refusal.cause ?? ''));
    const run = await findRun(this.readingPorts(scope), opened ?? id);
    // The first start may have been killed, or may wait for an answer that this one brings.
    if (refusal) await this.act(run, async () => {});
    return { run, isDuplicate: refusal !== undefined };
  }

  /**
   * The action goes to the ledger at once, as on AWS, so that a cancel reaches a run that another command is driving.
   * What it asks of the machines waits for the lock; the sweep that follows covers a kill in between.
   */
  async act<T>(run: Run, action: (run: Run) => Promise<T>): Promise<T> {
    const path = this.savedPath((await openingOf(run)).execution);
    const saved = readJson<Saved>(path);
    if (!saved)
      throw new SagaError('Saga.UnreadableFile', `${path} is missing, so this run can be read but not continued.`);
    const saga = this.deployedNow(run, saved.file);
    const deferred: ((machines: Machines) => Promise<unknown>)[] = [];
    const machines: Machines = {
      // A restored gate reads its decision by itself.
      answer: async () => {},
      status: async () => 'running',
      startRecovery: async (name, request) => {
        deferred.push((real) => real.startRecovery(name, request));
        return `local:${name}`;
      },
    };
    const ports = { ...this.readingPorts(run.ports.scope), machines, now: (): number => realTime() + saved.skippedMs };
    let outcome: { value: T } | { error: unknown } | undefined;
    const before = async (): Promise<void> => {
      outcome = await action(await findRun(ports, run.ref.id)).then(
        (value) => ({ value }),
        (error: unknown) => ({ error }),
      );
    };
    const drive = async (deployment: LocalDeployment): Promise<string> => {
      for (const ask of deferred) await ask(deployment.ports.machines);
      return run.ref.id;
    };
    await this.driving(path, saved, saga, dirname(saved.file), drive, before, run.ports.scope);
    if (outcome && 'value' in outcome) return outcome.value;
    throw outcome?.error;
  }

  async transitions(run: Run): Promise<number> {
    const saved = readJson<Saved>(this.savedPath((await openingOf(run)).execution));
    return saved?.executions.reduce((sum, execution) => sum + execution.transitions, 0) ?? 0;
  }

  /** Executions hold their input and output unsealed. */
  async scrub(run: Run): Promise<void> {
    const path = this.savedPath((await openingOf(run)).execution);
    const saved = readJson<Saved>(path);
    const emptied = { input: null, output: null, cause: null, threads: [] };
    const executions = saved?.executions.map((execution) => ({ ...execution, ...emptied }));
    if (saved) writeAtomically(path, JSON.stringify({ ...saved, vars: {}, model: undefined, executions }));
  }

  private savedPath(execution: string): string {
    return join(this.directory, 'executions', `${fileNameFor(execution)}.json`);
  }

  private readingPorts(scope: string): Ports {
    const refuse = (): never => {
      throw new Error('Act on a local run through Workspace.act.');
    };
    const machines = { answer: refuse, status: refuse, startRecovery: refuse };
    return { scope, store: this.store, machines, now: realTime, newId: randomUUID, log: () => {}, metric: () => {} };
  }

  /** The saga's file as it is now stands for what is deployed. */
  private deployedNow({ manifest }: Run, file: string): Deployed {
    try {
      return compileSaga(file);
    } catch (error) {
      this.options.warn?.(`${file} cannot be used now, so the run goes on as it was defined. ${messageOf(error)}`);
      return { manifest, definition: sagaMachine(manifest), recovery: recoveryMachine(manifest) };
    }
  }

  private async driving(
    path: string,
    initial: Saved,
    saga: Deployed,
    directory: string,
    begin: (deployment: LocalDeployment, save: () => void) => Promise<string | undefined>,
    beforeLock?: () => Promise<void>,
    scope?: string,
  ): Promise<void> {
    const { converse, faults = [], answers = [], notify } = this.options;
    const { realTargets, warn } = this.options;
    // A stand-in's undo of a real effect would succeed, and leave the effect.
    if (!realTargets !== !initial.realTargets) {
      const began = initial.realTargets ? 'with' : 'without';
      throw misuse(`This run began ${began} --real-targets, and can only go on ${began} it.`);
    }
    const calls = await openLocalCalls(saga.manifest, directory, { realTargets, vars: initial.vars, warn });
    let release: (() => Promise<void>) | undefined;
    try {
      await beforeLock?.();
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      const retries = { forever: true, factor: 1, minTimeout: 100, maxTimeout: 100 };
      // Losing the lock is survivable: every Task may run twice.
      release = await lock(path, { realpath: false, stale: STALE_LOCK_MS, retries, onCompromised: () => {} });
      const saved = readJson<Saved>(path) ?? initial;
      const clock = new VirtualClock(realTime, saved.skippedMs);
      const deployment: LocalDeployment = new LocalDeployment(saga, {
        call: withFaults(calls.call, faults),
        store: this.store,
        vars: saved.vars,
        notify: async (notice) => notify?.(notice, deployment.ports),
        clock,
        converse,
        agentConverse: converseFrom(this.options.model ?? saved.model),
        scope,
      });
      const save = (): void => {
        const executions = deployment.executions.map(({ data }) => data);
        writeAtomically(path, JSON.stringify({ ...saved, skippedMs: clock.skippedMs, executions }));
      };
      deployment.restore(saved.executions);
      const id = await begin(deployment, save);
      await settleWithAnswers(
        deployment,
        async () => (id === undefined ? undefined : findRun(deployment.ports, id)),
        answers,
      );
      save();
    } finally {
      await release?.().catch(() => {});
      await calls.close();
    }
  }
}
