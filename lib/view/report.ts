import type { Json } from '../contract/data/json';
import type { Failure } from '../contract/errors';
import { findStep } from '../contract/manifest/lookup';
import type { Step } from '../contract/manifest/manifest';
import { comparePositions, parsePath, positionOf } from '../contract/manifest/paths';
import type { Choice, GateKind, Leftover, Outcome, Plan } from '../ledger/facts';
import { latestRound, openGates, type RunState, type StepState } from '../ledger/fold';
import { maskerFor } from '../ledger/masker';
import type { Run } from '../runtime/core/run';
import { effectOf, presentAttempts, wasCalled } from '../runtime/protocol/effects';
import { choicesAt, votersIn } from '../runtime/protocol/gate-rules';
import type { Standing } from '../runtime/protocol/standing';
import { standingOf } from '../runtime/protocol/standing';
import type { StepStanding } from '../runtime/protocol/step-standing';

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

function statusOf(step: Step, state: StepState, begun: StepStanding | undefined, isOpen: boolean): StepStatus {
  const decisions = [...state.gates.values()].map((gate) => gate.decision);
  if (decisions.includes(undefined)) return 'waiting';
  if (state.skipped && !state.skipped.failure) return 'skipped';
  if (step.kind !== 'action')
    return decisions.some((decision) => decision?.choice === 'signalled') ? 'done' : 'not-done';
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
    };
    return [{ report, position: positionOf(manifest, step, indices) }];
  });
  return rows.sort((a, b) => comparePositions(a.position, b.position)).map((row) => row.report);
}

function gateReports(run: Run, state: RunState): GateReport[] {
  return openGates(state).map((gate) => {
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
      choices: choicesAt(run.manifest, state, gate, run.ports.now()),
      expiresAt: new Date(gate.expiresAtMs).toISOString(),
      group: gate.group,
      quorum: gate.quorum,
      approvedBy: votersIn(own.gates.get(gate.gate)?.votes ?? []),
      reason: reasons[gate.kind],
      show: gate.show ?? gate.input,
      signal: gate.signal,
    };
  });
}

export async function reportOf(run: Run, known?: RunState): Promise<RunReport> {
  const state = known ?? (await run.ledger.read());
  const { plan, number } = latestRound(state);
  const hide = maskerFor(run.manifest.sensitive, state);
  const waiting = gateReports(run, state);
  const standing = standingOf(run.manifest, state);
  const { outcome, output, failure, leftovers } = standing;
  const { type: _type, round: _round, format: _format, writer: _writer, atMs: _atMs, ...planOnly } = plan ?? {};
  return {
    run: run.ref.id,
    saga: run.manifest.saga,
    outcome: outcome ?? (waiting.length > 0 ? 'waiting' : 'running'),
    output: hide(output),
    failure: failure ? { ...failure, message: hide(failure.message) } : null,
    steps: stepReports(standing),
    leftovers: leftovers.map((leftover) => ({
      ...leftover,
      reason: hide(leftover.reason),
    })),
    waiting: waiting.map((gate) => ({ ...gate, reason: hide(gate.reason), show: hide(gate.show) })),
    plan: plan ? hide(planOnly as Plan) : null,
    round: number,
    correlationId: run.ref.correlationId,
  };
}
