import { MINUTE_MS } from '../contract/data/durations';
import { messageOf, misuse } from '../contract/errors';
import { isJob } from '../contract/manifest/jobs';
import type { Notice } from '../ledger/lists/work';
import type { Store } from '../ledger/store';
import type { Converse } from '../model/converse';
import { converseFrom, type ModelSource } from '../model/source';
import { TargetExecutions } from '../runtime/aws/executions';
import { type Fault, withFaults } from '../runtime/core/faults';
import type { Ports } from '../runtime/core/ports';
import { findRun, type Run } from '../runtime/core/run';
import { type Answers, settleWithAnswers } from './answers';
import { type CallbackServer, serveCallbacks } from './callback-server';
import { type Deployed, LocalDeployment } from './deployment';
import { realTime, VirtualClock } from './engine/clock';
import { readJson, writeAtomically } from './files';
import { InFlight } from './in-flight';
import { openLocalCalls } from './local-calls';
import { LocalJobs } from './local-jobs';
import { lockRun, type RunLock } from './run-lock';
import type { Saved } from './saved-run';
import { checkStandIns } from './stand-ins';

export interface WorkspaceOptions {
  readonly converse?: Converse;
  readonly model?: ModelSource;
  readonly realTargets?: boolean;
  readonly keepsJobs?: boolean;
  readonly faults?: readonly Fault[];
  readonly answers?: Answers;
  /** How long a command follows a run that waits for a callback or an execution. @default 5 minutes */
  readonly waitMs?: number;
  readonly followsBehind?: boolean;
  readonly notify?: (notice: Notice, ports: Ports) => Promise<void>;
  readonly warn?: (message: string) => void;
}

const FOLLOW_MS = 5 * MINUTE_MS;

/** One command's turn at a run. */
export interface Drive {
  readonly path: string;
  readonly initial: Saved;
  readonly saga: Deployed;
  readonly directory: string;
  /** Absent for a start. */
  readonly run?: Run;
  beforeLock?(): Promise<void>;
  /** With the lock, before any execution goes on. Says how much time the run's clock has skipped by then. */
  skippedMs?(saved: Saved): Promise<number>;
  begin(deployment: LocalDeployment, save: () => void): Promise<void>;
}

/** Takes a run as far as it goes. With `followsBehind`, this returns once it only waits for jobs, and follows it on. */
export function driveRun(store: Store, options: WorkspaceOptions, drive: Drive): Promise<void> {
  return new Promise((resolve, reject) => {
    let fail: (error: unknown) => void = reject;
    const letGo = (): void => {
      fail = (error) => options.warn?.(`The run is no longer followed. ${messageOf(error)}`);
      resolve();
    };
    driving(store, options, drive, options.followsBehind ? letGo : undefined).then(resolve, (error) => fail(error));
  });
}

async function driving(
  store: Store,
  options: WorkspaceOptions,
  { path, initial, saga, directory, run, ...drive }: Drive,
  letGo?: () => void,
): Promise<void> {
  const { manifest } = run ?? saga;
  const { converse, faults = [], answers = [], notify, realTargets, warn } = options;
  // A stand-in's undo of a real effect would succeed, and leave the effect.
  if (!realTargets !== !initial.realTargets) {
    const began = initial.realTargets ? 'with' : 'without';
    throw misuse(`This run began ${began} --real-targets, and can only go on ${began} it.`);
  }
  const queue = initial.keepsJobs ? store : undefined;
  const calls = await openLocalCalls(saga.manifest, directory, { realTargets, vars: initial.vars, jobs: queue, warn });
  let lock: RunLock | undefined;
  let server: CallbackServer | undefined;
  try {
    checkStandIns(manifest, saga.manifest, calls.standIns, initial.standIns);
    await drive.beforeLock?.();
    lock = await lockRun(path);
    if (!lock) return;
    let saved: Saved = { standIns: calls.standIns, ...(readJson<Saved>(path) ?? initial) };
    const keep = (changes: Partial<Saved>): void => {
      saved = { ...saved, ...changes, skippedMs: clock.skippedMs };
      writeAtomically(path, JSON.stringify(saved));
    };
    const flights = new InFlight(manifest, saved.inFlight, (inFlight) => keep({ inFlight }), warn);
    const skippedMs = (await drive.skippedMs?.(saved)) ?? saved.skippedMs;
    const ownRun = async (): Promise<Run | undefined> => {
      const id = run?.ref.id ?? deployment.runOf(deployment.executions[0]?.data.id ?? '');
      return id === undefined ? undefined : findRun(deployment.ports, id);
    };
    const actions = [...manifest.actions, ...saga.manifest.actions];
    const jobs = actions.some(isJob) ? new LocalJobs(ownRun, warn) : undefined;
    if (actions.some(({ callback }) => callback)) {
      server = await serveCallbacks(() => deployment.ports, saved.callbackPort, warn);
      saved = { ...saved, callbackPort: server.port };
    }
    const clock = new VirtualClock(realTime, skippedMs, async (waitMs) =>
      (await jobs?.outwait(waitMs)) ? 'again' : flights.outwait(waitMs),
    );
    const deployment: LocalDeployment = new LocalDeployment(saga, {
      call: withFaults(flights.watching(calls.call), faults),
      store,
      vars: saved.vars,
      notify: async (notice) => notify?.(notice, deployment.ports),
      clock,
      converse,
      agentConverse: converseFrom(options.model ?? saved.model),
      scope: run?.ports.scope,
      callbacks: server?.url,
      executions: realTargets ? new TargetExecutions() : undefined,
    });
    // Copies, so that saving a request in flight does not save an execution in the middle of a move.
    const save = (): void => keep({ executions: deployment.executions.map(({ data }) => structuredClone(data)) });
    deployment.restore(structuredClone(saved.executions));
    await drive.begin(deployment, save);
    const settle = (): Promise<void> => settleWithAnswers(deployment, ownRun, answers).then(save);
    if (jobs) await settle();
    if (await jobs?.isAtWork()) {
      letGo?.();
      await lock.following(async () => jobs?.follow(settle, options.waitMs ?? FOLLOW_MS, !letGo));
    }
    // Last, so that it sees whatever others left to the one who followed the run.
    await settle();
  } finally {
    await server?.close();
    await lock?.release();
    await calls.close();
  }
}
