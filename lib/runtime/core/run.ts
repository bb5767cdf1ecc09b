import { Errors, SagaError, StepFailed } from '../../contract/errors';
import type { RunRef } from '../../contract/events';
import { SHORTEST_RETENTION_MS } from '../../contract/limits';
import type { Manifest } from '../../contract/manifest/manifest';
import { FactKeys } from '../../ledger/fact-keys';
import type { Fact, Opening, Removed } from '../../ledger/facts';
import { type Worklist, worklist } from '../../ledger/lists/worklist';
import { loadManifest } from '../../ledger/manifests';
import { RunLedger } from '../../ledger/run-ledger';
import type { Ports, Runtime } from './ports';

/** One run, for the length of one invocation. */
export interface Run<P extends Ports = Ports> {
  readonly ports: P;
  readonly ref: RunRef;
  /** The manifest that the run opened with. */
  readonly manifest: Manifest;
  readonly ledger: RunLedger;
  readonly work: Worklist;
  log(event: string, details?: Record<string, unknown>): void;
}

export function ledgerOf(ports: Ports, id: string, sensitive: readonly string[] = []): RunLedger {
  return new RunLedger(ports.store, ports.scope, id, ports.newId(), () => ports.now(), sensitive);
}

/** The run that an execution names. One that has slept, or is redriven, may outlive its run's facts and so its fence. */
export async function runOf<P extends Ports & Partial<Runtime>>(ports: P, ref: RunRef): Promise<Run<P>> {
  const isOld = ports.now() - (ref.openedAtMs ?? 0) >= SHORTEST_RETENTION_MS;
  const removed = isOld && (await ledgerOf(ports, ref.id).get<Removed>(FactKeys.removed));
  if (removed)
    throw new StepFailed({ step: null, error: Errors.removed, message: unknownRun(ref.id, removed).message });
  return keptRun(ports, ref);
}

/** For a run whose opening has just been read. */
export async function keptRun<P extends Ports & Partial<Runtime>>(ports: P, ref: RunRef): Promise<Run<P>> {
  const { store, scope, deployed } = ports;
  const manifest = deployed?.hash === ref.manifest ? deployed : await loadManifest(store, scope, ref.manifest);
  return {
    ports,
    ref,
    manifest,
    ledger: ledgerOf(ports, ref.id, manifest.sensitive),
    work: worklist(ports, manifest.listFormat ?? 1),
    log: (event, details) => ports.log({ event, run: ref.id, correlationId: ref.correlationId, ...details }),
  };
}

export function refOf(id: string, opening: Fact<Opening>): RunRef {
  const { manifest, correlationId, deadlineAtMs, atMs: openedAtMs, again, traceparent } = opening;
  return {
    id,
    manifest,
    correlationId,
    deadlineAtMs,
    openedAtMs,
    ...(again && { again }),
    ...(traceparent && { traceparent }),
  };
}

/** A run that is being removed counts as gone, so that nobody reads half of it. */
export async function openingOrRemoved(ledger: RunLedger): Promise<Fact<Opening | Removed> | undefined> {
  const [opening, removed] = await ledger.getAll<Opening | Removed>([FactKeys.opening, FactKeys.removed]);
  return removed ?? opening;
}

export function unknownRun(name: string, removed?: Fact<Removed>): SagaError {
  const run = JSON.stringify(name);
  if (!removed) return new SagaError(Errors.unknownRun, `There is no run ${run}. "saga runs" lists them.`);
  const message = `Run ${run} was ${removed.outcome}, and retention removed it at ${new Date(removed.atMs).toISOString()}.`;
  return Object.assign(new SagaError(Errors.unknownRun, message), { isRemoved: true });
}

/** By its exact id. What a person names is found by `runNamed`. */
export async function findRun<P extends Ports>(ports: P, id: string): Promise<Run<P>> {
  const first = await openingOrRemoved(ledgerOf(ports, id));
  if (first?.type !== 'opening') throw unknownRun(id, first);
  return keptRun(ports, refOf(id, first));
}

/** Nothing where the run has yet to open, or has been removed. */
export async function findRunIfAny<P extends Ports>(ports: P, id: string): Promise<Run<P> | undefined> {
  const first = await openingOrRemoved(ledgerOf(ports, id));
  return first?.type === 'opening' ? keptRun(ports, refOf(id, first)) : undefined;
}

export async function openingOf(run: Run): Promise<Fact<Opening>> {
  const opening = await run.ledger.getLasting<Opening>(FactKeys.opening);
  if (!opening) throw new Error(`The ledger has no opening for run ${run.ref.id}.`);
  return opening;
}

export function isOverdue({ ref, ports }: Run): boolean {
  return ref.deadlineAtMs !== null && ports.now() >= ref.deadlineAtMs;
}
