import { randomUUID } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type CompiledSaga, compileSaga } from '../compile/compile';
import { machinesOf, NO_RUN_STATE } from '../compile/machines';
import { type JsonObject, toJson } from '../contract/data/json';
import { Errors, messageOf, SagaError } from '../contract/errors';
import type { StartEnvelope } from '../contract/events';
import { causeMessage } from '../runtime/core/failures';
import { runNamed, runsOfKey } from '../runtime/core/key-runs';
import type { Machines, Ports } from '../runtime/core/ports';
import { findRun, openingOf, type Run } from '../runtime/core/run';
import { runIdFor } from '../runtime/forward/open';
import type { Backend, Started } from '../runtime/operate/backend';
import { type Deployed, localScope, transitionsOf } from './deployment';
import { type Drive, driveRun, type WorkspaceOptions } from './drive';
import { realTime } from './engine/clock';
import type { Snapshot } from './engine/snapshot';
import { FileStore } from './file-store';
import { fileNameFor, readJson, unlessMissing, writeAtomically } from './files';
import { type Driver, driverAt } from './run-lock';
import { type Saved, skipPast } from './saved-run';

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
    const { realTargets, model, keepsJobs } = this.options;
    // A key's next run goes on from the clock of its last, whose undos may still be on their way.
    const last = started.$saga.again ? (await runsOfKey(this.readingPorts(scope), id)).at(-1)?.first : undefined;
    const { skippedMs = 0, inFlight } =
      (last?.type === 'opening' && readJson<Saved>(this.savedPath(last.execution))) || {};
    const fresh: Saved = {
      format: 1,
      file: resolve(file),
      vars,
      realTargets,
      model,
      keepsJobs,
      skippedMs,
      inFlight,
      executions: [],
    };
    let opened: string | undefined;
    let refusal: Snapshot | undefined;
    const begin: Drive['begin'] = async (deployment, save) => {
      writeAtomically(join(this.directory, 'sagas', `${fileNameFor(scope)}.json`), JSON.stringify({ scope }));
      const { data } = deployment.start(toJson(started), name);
      // If this process is killed, the next one replays from here, and the ledger keeps finished steps from running again.
      save();
      await deployment.clock.run();
      refusal = data.entered[NO_RUN_STATE] ? data : undefined;
      opened = refusal ? undefined : deployment.runOf(data.id);
    };
    await driveRun(this.store, this.options, {
      path: this.savedPath(`local:${name}`),
      initial: fresh,
      saga,
      directory: saga.directory,
      begin,
    });
    if (refusal) rmSync(this.savedPath(refusal.id));
    if (refusal && refusal.error !== Errors.duplicate)
      throw new SagaError(refusal.error ?? 'Error', causeMessage(refusal.cause ?? ''));
    const run = await (opened === undefined ? runNamed : findRun)(this.readingPorts(scope), opened ?? id);
    // The first start may have been killed, or may wait for an answer that this one brings.
    if (refusal) await this.act(run, async () => {});
    return { run, isDuplicate: refusal !== undefined };
  }

  /**
   * The action goes to the ledger at once, as on AWS, so that a cancel reaches a run that another command is driving.
   * What it asks of the machines waits for the lock; the sweep that follows covers a kill in between.
   * One that is refused until a step is quiet is tried again at that time, if no real request can be in flight.
   */
  async act<T>(run: Run, action: (run: Run) => Promise<T>): Promise<T> {
    const path = await this.savedPathOf(run);
    const saved = readJson<Saved>(path);
    if (!saved)
      throw new SagaError(Errors.unreadableFile, `${path} is missing, so this run can be read but not continued.`);
    const saga = this.deployedNow(run, saved.file);
    const deferred: ((machines: Machines) => Promise<unknown>)[] = [];
    const machines: Machines = {
      // A restored gate reads its decision by itself.
      answer: async () => {},
      status: async () => 'running',
      startTakeover: async (name) => `local:${name}`,
      startRecovery: async (name, request) => {
        deferred.push((real) => real.startRecovery(name, request));
        return `local:${name}`;
      },
    };
    let outcome: { value: T } | { error: unknown } | undefined;
    const tryAction = async (skippedMs: number): Promise<void> => {
      const ports = { ...this.readingPorts(run.ports.scope), machines, now: (): number => realTime() + skippedMs };
      outcome = await action(await findRun(ports, run.ref.id)).then(
        (value) => ({ value }),
        (error: unknown) => ({ error }),
      );
    };
    await driveRun(this.store, this.options, {
      path,
      initial: saved,
      saga,
      directory: dirname(saved.file),
      run,
      beforeLock: () => tryAction(saved.skippedMs),
      skippedMs: async (locked) => {
        const skippedMs = outcome && 'error' in outcome ? skipPast(outcome.error, locked) : undefined;
        if (skippedMs !== undefined) await tryAction(skippedMs);
        return skippedMs ?? locked.skippedMs;
      },
      begin: async (deployment) => {
        for (const ask of deferred) await ask(deployment.ports.machines);
      },
    });
    if (outcome && 'value' in outcome) return outcome.value;
    throw outcome?.error;
  }

  /** For reading. The saga's file is compiled only if something asks what is deployed. */
  async current(run: Run): Promise<Run> {
    const saved = readJson<Saved>(await this.savedPathOf(run));
    if (!saved) return run;
    let manifest: Run['manifest'] | undefined;
    const deployedNow = (): Run['manifest'] => (manifest ??= this.deployedNow(run, saved.file, () => {}).manifest);
    const ports = {
      ...this.readingPorts(run.ports.scope),
      now: (): number => realTime() + saved.skippedMs,
      get deployed(): Run['manifest'] {
        return deployedNow();
      },
    };
    return { ...run, ports };
  }

  /** Gives a trial on a copy of the run the clock that `act` would use, and the same second try. Stores nothing. */
  async rehearse<T>(run: Run, trial: (now: () => number) => Promise<T>): Promise<T> {
    const saved = readJson<Saved>(await this.savedPathOf(run));
    return trial(() => realTime() + (saved?.skippedMs ?? 0)).catch((error: unknown) => {
      const skippedMs = saved && skipPast(error, saved);
      return skippedMs === undefined ? Promise.reject(error) : trial(() => realTime() + skippedMs);
    });
  }

  async driverOf(run: Run): Promise<Driver> {
    return driverAt(await this.savedPathOf(run));
  }

  async transitions(run: Run): ReturnType<Backend['transitions']> {
    const saved = readJson<Saved>(await this.savedPathOf(run));
    return transitionsOf(saved?.executions ?? []);
  }

  /** Executions hold their input and output in the clear. */
  async scrub(run: Run): Promise<void> {
    const path = await this.savedPathOf(run);
    const saved = readJson<Saved>(path);
    const emptied = { input: null, output: null, cause: null, threads: [] };
    const executions = saved?.executions.map((execution) => ({ ...execution, ...emptied }));
    if (saved) writeAtomically(path, JSON.stringify({ ...saved, vars: {}, model: undefined, executions }));
  }

  private savedPath(execution: string): string {
    return join(this.directory, 'executions', `${fileNameFor(execution)}.json`);
  }

  private async savedPathOf(run: Run): Promise<string> {
    return this.savedPath((await openingOf(run)).execution);
  }

  readingPorts(scope: string): Ports {
    const refuse = (): never => {
      throw new Error('Act on a local run through Workspace.act.');
    };
    const machines = { answer: refuse, status: refuse, startRecovery: refuse, startTakeover: refuse };
    return { scope, store: this.store, machines, now: realTime, newId: randomUUID, log: () => {}, metric: () => {} };
  }

  /** The saga's file as it is now stands for what is deployed. */
  private deployedNow({ manifest }: Run, file: string, warn = this.options.warn): Deployed {
    try {
      return compileSaga(file);
    } catch (error) {
      warn?.(`${file} cannot be used now, so the run goes on as it was defined. ${messageOf(error)}`);
      return { manifest, ...machinesOf(manifest) };
    }
  }
}
