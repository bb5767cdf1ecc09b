import type { Json } from '../contract/data/json';
import type { Failure } from '../contract/errors';
import { findStep } from '../contract/manifest/lookup';
import type { Manifest, Step } from '../contract/manifest/manifest';
import { comparePositions, parsePath, positionOf } from '../contract/manifest/paths';
import type { Choice, GateKind, Leftover, Outcome, Plan } from '../ledger/facts';
import { firstFailure, latestRound, openGates, type RunState, type StepState } from '../ledger/fold';
import { effectOf, presentAttempts, resolutionOf, wasCalled } from '../ledger/step-status';
import type { Run } from '../runtime/core/run';
import { maskerFor } from '../runtime/gates/notices';
import { choicesAt } from '../runtime/operate/decisions';
import { type BegunStep, begunSteps } from '../runtime/protocol/begun-steps';
import { lateLeftovers } from '../runtime/protocol/late-effects';
import { isDealtWith } from '../runtime/protocol/leftovers';

export type StepStatus = 'done' | 'not-done' | 'unknown' | 'undone' | 'mitigated' | 'skipped' | 'running' | 'waiting';

export interface StepReport {
  readonly path: string;
  readonly status: StepStatus;
  readonly attempts: number;
  /** The error with which the step failed, where the run went on without it. */
  readonly skippedAfter?: string;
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
}

/** A run as people and programs read it, with sensitive data masked. */
export interface RunReport {
  readonly run: string;
  readonly saga: string;
  readonly outcome: Outcome | 'waiting' | 'running';
  readonly output: Json;
  readonly failure: Failure | null;
  readonly steps: readonly StepReport[];
  readonly leftovers: readonly Leftover[];
  readonly waiting: readonly GateReport[];
  readonly plan: Plan | null;
  readonly round: number;
  readonly correlationId: string;
}

function statusOf(step: Step, state: StepState, begun: BegunStep | undefined, isOpen: boolean): StepStatus {
  const decisions = [...state.gates.values()].map((gate) => gate.decision);
  if (decisions.includes(undefined)) return 'waiting';
  if (state.skipped && !state.skipped.failure) return 'skipped';
  if (step.kind !== 'action')
    return decisions.some((decision) => decision?.choice === 'signalled') ? 'done' : 'not-done';
  if (begun && isDealtWith(begun)) {
    return step.effect.kind === 'irreversible' && resolutionOf(state)?.as !== 'undone' ? 'mitigated' : 'undone';
  }
  if (isOpen && presentAttempts(state).some((attempt) => !attempt.end)) return 'running';
  const effect = effectOf(state);
  return step.effect.kind === 'read-only' && effect === 'unknown' ? 'not-done' : effect;
}

function stepReports(manifest: Manifest, state: RunState): StepReport[] {
  const begun = new Map(begunSteps(manifest, state.steps).map((each) => [each.path, each]));
  const isOpen = !latestRound(state).closing;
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
    };
    return [{ report, position: positionOf(manifest, step, indices) }];
  });
  return rows.sort((a, b) => comparePositions(a.position, b.position)).map((row) => row.report);
}

function gateReports(run: Run, state: RunState): Promise<GateReport[]> {
  return Promise.all(
    openGates(state).map(async (gate) => {
      const own = state.steps.get(gate.path) as StepState;
      const step = findStep(run.manifest, parsePath(gate.path).id);
      const reasons: Record<GateKind, string | undefined> = {
        approval:
          step?.kind === 'action' && step.effect.kind === 'irreversible'
            ? step.effect.reason
            : own.undoPlan?.needsApproval,
        plan: latestRound(state).plan?.needsApproval,
        escalation: gate.failure && `${gate.failure.error}: ${gate.failure.message}`,
        signal: undefined,
      };
      return {
        path: gate.path,
        gate: gate.gate,
        kind: gate.kind,
        choices: await choicesAt(run, gate, own),
        expiresAt: new Date(gate.expiresAtMs).toISOString(),
        group: gate.group,
        quorum: gate.quorum,
        approvedBy: own.gates.get(gate.gate)?.votes.map((vote) => vote.by) ?? [],
        reason: reasons[gate.kind],
        show: gate.show ?? gate.input,
        signal: gate.signal,
      };
    }),
  );
}

/** A person has found the effect gone, perhaps since the round closed. */
function isResolvedAway(step: StepState | undefined): boolean {
  return (
    step !== undefined &&
    (resolutionOf(step)?.as === 'undone' || (step.resolutions.length > 0 && effectOf(step) === 'not-done'))
  );
}

export async function reportOf(run: Run, known?: RunState): Promise<RunReport> {
  const state = known ?? (await run.ledger.read());
  const { closing, verdict, plan, number } = latestRound(state);
  const hide = maskerFor(run.manifest.sensitive, state);
  const waiting = await gateReports(run, state);
  const late = lateLeftovers(run.manifest, state);
  // A closing that a late effect has overtaken must not be shown as clean while its next round is still to come.
  const closed = late.length > 0 && closing?.outcome !== 'committed' ? 'needs-attention' : closing?.outcome;
  const failure = firstFailure(state);
  const { type: _type, round: _round, format: _format, writer: _writer, atMs: _atMs, ...planOnly } = plan ?? {};
  return {
    run: run.ref.id,
    saga: run.manifest.saga,
    outcome: closed ?? (waiting.length > 0 ? 'waiting' : 'running'),
    output: hide(verdict?.output ?? null),
    failure: failure ? { ...failure, message: hide(failure.message) } : null,
    steps: stepReports(run.manifest, state),
    leftovers: [
      ...(closing?.leftovers ?? []).filter(
        ({ path }) => !isResolvedAway(state.steps.get(path)) && !late.some((newer) => newer.path === path),
      ),
      ...late,
    ].map((leftover) => ({
      ...leftover,
      reason: hide(leftover.reason),
    })),
    waiting: waiting.map((gate) => ({ ...gate, reason: hide(gate.reason), show: hide(gate.show) })),
    plan: plan ? hide(planOnly as Plan) : null,
    round: number,
    correlationId: run.ref.correlationId,
  };
}
