import type { Json } from '../contract/data/json';
import type { Failure } from '../contract/errors';
import { findStep } from '../contract/manifest/lookup';
import type { Step } from '../contract/manifest/manifest';
import { actionStepAt, comparePositions, parsePath, positionOf } from '../contract/manifest/paths';
import type { Choice, GateKind, GateOpened, Leftover, Plan } from '../ledger/facts';
import { latestRound, openGates, type RunState, type StepState } from '../ledger/fold';
import { nameOf } from '../runtime/core/key-runs';
import type { Run } from '../runtime/core/run';
import { clearingOf, retryOf } from '../runtime/protocol/clearing';
import { effectOf, presentAttempts, takeOf, wasCalled, wasSettledByFind } from '../runtime/protocol/effects';
import { choicesAt, signalNames, votersIn } from '../runtime/protocol/gate-rules';
import type { Standing } from '../runtime/protocol/standing';
import type { StepStanding } from '../runtime/protocol/step-standing';
import { type RunStatus, said, UNNAMED_REQUESTER } from './brief';
import { maskedFailure, maskedLeftovers, maskedPlan, type Seen, see } from './masking';
import { handoverWords } from './timeline';

export type StepStatus = 'done' | 'not-done' | 'unknown' | 'undone' | 'mitigated' | 'skipped' | 'running' | 'waiting';

export interface StepReport {
  readonly path: string;
  readonly status: StepStatus;
  readonly attempts: number;
  /** The error with which the step failed, where the run went on without it. */
  readonly skippedAfter?: string;
  /** It is undone, and its `find` has since seen nothing. Any other undone step is only assumed to be gone. */
  readonly confirmed?: true;
  /** Its reply was lost, and its `find` has said whether it happened. */
  readonly settledByFind?: true;
}

export interface GateReport {
  readonly path: string;
  readonly gate: string;
  readonly kind: GateKind;
  readonly choices: readonly Choice[];
  readonly expiresAt: string;
  readonly group?: string;
  readonly quorum: number;
  readonly approvedBy: readonly string[];
  /** Why a person is asked. */
  readonly reason?: string;
  readonly show?: Json;
  readonly signal?: string;
  /** The name under which a signal reaches this step and no other. */
  readonly signalName?: string;
  /** It waits for an outside agent's next call, or its answer. */
  readonly awaitsAgent?: true;
  /** Its time is up, and the sweeper has yet to record that. */
  readonly isExpired?: true;
  /** The gate is to exclude whoever asked for the run, and the start named nobody. */
  readonly isRequesterUnnamed?: true;
  /** In words: why an answer is not open, or who is not kept from giving one. */
  readonly cautions?: readonly string[];
}

/** A run as people and programs read it, with sensitive data masked. */
export interface RunReport {
  readonly run: string;
  /** Which of its key's runs this is, from 2. */
  readonly runNumber?: number;
  readonly saga: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly outcome: RunStatus;
  readonly output: Json;
  readonly failure: Failure | null;
  readonly steps: readonly StepReport[];
  readonly leftovers: readonly Leftover[];
  readonly waiting: readonly GateReport[];
  /** It is committed because a person said so, after it had halted. */
  readonly finished?: { readonly by: string; readonly reason?: string };
  /** The run waits until no request of this step can still arrive, since an undo counts only from then. */
  readonly quiet?: { readonly path: string; readonly until: string };
  /** How the run last changed hands, in words. Null for one that is still on Express, or ended there. */
  readonly handover?: string | null;
  readonly plan: Plan | null;
  readonly round: number;
  readonly correlationId: string;
}

function statusOf(step: Step, state: StepState, begun: StepStanding | undefined, isOpen: boolean): StepStatus {
  const decisions = [...state.gates.values()].map((gate) => gate.decision);
  if (decisions.includes(undefined)) return 'waiting';
  if (state.skipped && !state.skipped.failure) return 'skipped';
  if (step.kind !== 'action') {
    const hasPassed = !('check' in step && step.check) || state.left;
    return hasPassed && decisions.some((decision) => decision?.choice === 'signalled') ? 'done' : 'not-done';
  }
  if (begun && begun.fate !== 'live') return begun.fate;
  if (isOpen && presentAttempts(state).some((attempt) => !attempt.end)) return 'running';
  const effect = effectOf(state);
  return step.effect.kind === 'read-only' && effect === 'unknown' ? 'not-done' : effect;
}

function stepReports({ manifest, state, steps, outcome }: Standing): StepReport[] {
  const begun = new Map(steps.map((each) => [each.path, each]));
  const isOpen = !outcome;
  const rows = [...state.steps.values()].flatMap((each) => {
    const { id, indices } = parsePath(each.path);
    const step = findStep(manifest, id);
    const isLeaf = step?.kind === 'action' || step?.kind === 'signal';
    if (!step || (!isLeaf && !each.skipped)) return [];
    const report: StepReport = {
      path: each.path,
      status: isLeaf ? statusOf(step, each, begun.get(each.path), isOpen) : 'skipped',
      attempts: each.attempts.filter(wasCalled).length,
      skippedAfter: each.skipped?.failure?.error,
      ...(begun.get(each.path)?.isConfirmed && { confirmed: true }),
      ...(wasSettledByFind(each) && { settledByFind: true }),
    };
    return [{ report, position: positionOf(manifest, step, indices) }];
  });
  return rows.sort((a, b) => comparePositions(a.position, b.position)).map((row) => row.report);
}

/** What stands in the way of an answer, or weakens one. */
function cautionsAt(seen: Seen, gate: GateOpened): string[] {
  const { manifest, state, nowMs, hide } = seen;
  if (nowMs >= gate.expiresAtMs) return ['This has expired, and can no longer be answered.'];
  if (gate.kind !== 'escalation') return said(gate.isRequesterUnnamed && UNNAMED_REQUESTER);
  const { obstacle } = clearingOf(manifest, state.steps, gate.path);
  return said(
    !retryOf(manifest, state.steps, gate.path) &&
      'A retry could do it twice. Find out what happened, and resolve the step.',
    obstacle && `It cannot be skipped: ${hide(obstacle)}.`,
    seen.pivot && `The run is past its pivot, ${seen.pivot.path}, so it cannot roll back.`,
  );
}

function reasonFor({ manifest, state }: Seen, { kind, path, failure }: GateOpened): string | undefined {
  const effect = actionStepAt(manifest, path)?.effect;
  const reasons: Record<GateKind, string | undefined> = {
    approval: effect?.kind === 'irreversible' ? effect.reason : state.steps.get(path)?.undoPlan?.needsApproval,
    plan: latestRound(state).plan?.needsApproval,
    escalation: failure && `${failure.error}: ${failure.message}`,
    signal: undefined,
  };
  return reasons[kind];
}

export function gateReport(seen: Seen, gate: GateOpened): GateReport {
  const { manifest, state, nowMs, hide } = seen;
  const cautions = cautionsAt(seen, gate);
  return {
    path: gate.path,
    gate: gate.gate,
    kind: gate.kind,
    choices: choicesAt(manifest, state, gate, nowMs),
    expiresAt: new Date(gate.expiresAtMs).toISOString(),
    group: gate.group,
    quorum: gate.quorum,
    approvedBy: votersIn(state.steps.get(gate.path)?.gates.get(gate.gate)?.votes ?? []),
    reason: hide(reasonFor(seen, gate)),
    show: hide(gate.show ?? gate.input),
    signal: gate.signal,
    signalName: signalNames(manifest, gate)[0],
    awaitsAgent: gate.turn === undefined ? undefined : true,
    isExpired: nowMs >= gate.expiresAtMs || undefined,
    isRequesterUnnamed: gate.isRequesterUnnamed,
    cautions: cautions.length > 0 ? cautions : undefined,
  };
}

function finishing({ state, hide }: Seen): Pick<RunReport, 'finished'> {
  const { opened } = latestRound(state);
  return opened?.cause === 'finish' ? { finished: { by: opened.by, reason: hide(opened.reason) } } : {};
}

/** Of the steps that a rollback or a clearing is about to undo, or that a `find` has missed early, the last to become quiet. */
function quietWait({ manifest, state, direction, live, nowMs }: Seen): RunReport['quiet'] {
  const clearings = [...state.steps.values()]
    .filter((own) => direction === 'forward' && !own.skipped && own.seals.some(({ take }) => take === takeOf(own)))
    .map(({ path }) => clearingOf(manifest, state.steps, path));
  const due =
    direction === 'rollback' ? live : clearings.flatMap(({ tasks, steps }) => (tasks.length > 0 ? steps : []));
  const sought = live.filter((each) => each.status === 'unknown' && each.state.looks.length > 0 && !each.isDropped);
  const [last] = [...due, ...sought]
    .filter((each) => each.quietAtMs > nowMs && each.state.attempts.every(({ end }) => end))
    .sort((a, b) => b.quietAtMs - a.quietAtMs);
  return last && { path: last.path, until: new Date(last.quietAtMs).toISOString() };
}

export function reportOn(seen: Seen): RunReport {
  const { run, state, failure, hide } = seen;
  const { plan, number } = latestRound(state);
  const waiting = openGates(state).map((gate) => gateReport(seen, gate));
  const outcome = seen.outcome ?? (waiting.length > 0 ? 'waiting' : 'running');
  return {
    run: nameOf(run.ref, state.isSuperseded),
    ...(run.ref.again && { runNumber: run.ref.again.number }),
    saga: run.manifest.saga,
    ...(state.opening?.labels && { labels: hide(state.opening.labels) }),
    outcome,
    output: hide(seen.output),
    failure: failure ? maskedFailure(failure, hide) : null,
    steps: stepReports(seen),
    leftovers: maskedLeftovers(seen.leftovers, hide),
    waiting,
    ...(outcome === 'committed' && finishing(seen)),
    ...(outcome === 'running' && { quiet: quietWait(seen) }),
    ...((state.opening?.express || state.owner) && { handover: state.owner ? handoverWords(state.owner) : null }),
    plan: plan ? maskedPlan(plan, hide) : null,
    round: number,
    correlationId: run.ref.correlationId,
  };
}

export async function reportOf(run: Run, known?: RunState): Promise<RunReport> {
  return reportOn(see(run, known ?? (await run.ledger.read())));
}
