import type { Failure } from '../../contract/errors';
import type { PlanEvent, RoundRef, UndoTask } from '../../contract/events';
import { undoCalls } from '../../contract/manifest/lookup';
import type { Call, Manifest } from '../../contract/manifest/manifest';
import { PLAN_PATH, verificationPath } from '../../contract/manifest/paths';
import { undoUnits } from '../../contract/manifest/undo-units';
import { FactKeys } from '../../ledger/fact-keys';
import type { Plan, PlanAdopted, RoundOpened } from '../../ledger/facts';
import { type RunState, roundOf } from '../../ledger/fold';
import { presentUndos } from '../../ledger/step-status';
import { awaitLeases } from '../attempts/attempt';
import { failureOf } from '../core/failures';
import type { Runtime } from '../core/ports';
import { findRun, type Run, runOf } from '../core/run';
import { finishCommit, type RunResult } from '../forward/commit';
import { gateId, waitAtGate, withdrawGates } from '../gates/gates';
import { approvalReason, authoredPlan, liveSteps } from '../protocol/authored-plan';
import { planObstacle } from '../protocol/leftovers';
import { contendVerdict } from '../protocol/verdicts';
import { ORPHANED, startRecovery } from '../rounds/recovery';
import { undoGaveUp } from './guard-undo';

export interface PlanRequest {
  readonly run: Run<Runtime>;
  readonly round: number;
  readonly state: RunState;
  readonly failure: Failure;
  readonly authored: Plan;
}

/** Returns the plan to adopt: a model's validated one, or the authored one, halted if need be. */
export type Planner = (request: PlanRequest) => Promise<Plan>;

const PARALLEL_UNDOS = 10;

/** What the planner state answers. */
export interface Planned {
  /** `committed`, `ask`, `close`, `recover`, or where the undoing starts: `undo`, `verify` or a unit's slot. */
  readonly route: string;
  readonly of: RoundRef;
  readonly request: PlanEvent;
  /** By slot; the recovery machine has the one slot `undo`. */
  readonly todo: Record<string, UndoTask | UndoTask[] | null>;
  readonly concurrency: number;
  /** Undos remain that this execution's history has no room for. */
  readonly more: boolean;
  readonly result: RunResult | null;
}

async function roundFor(
  ports: Runtime,
  event: PlanEvent,
): Promise<{ run: Run<Runtime>; round: number; failure: Failure }> {
  if (event.op === 'plan') {
    const run = await runOf(ports, event.caught.at.run);
    return { run, round: 1, failure: failureOf(run.manifest, event.caught) };
  }
  const { round } = event.request;
  const run = await findRun(ports, event.request.run);
  if (round === 1) return { run, round, failure: ORPHANED };
  const opened = await run.ledger.get<RoundOpened>(FactKeys.round(round, 'round'));
  if (!opened) throw new Error(`Round ${round} of run ${run.ref.id} was never opened.`);

  if (opened.cause === 'finish') await contendVerdict(run, { round, direction: 'commit', output: null });
  return { run, round, failure: opened.failure };
}

/** Writes the verdict, then plans from the ledger. Running it again, or from two machines, changes nothing. */
export async function planRollback(ports: Runtime, event: PlanEvent, planner?: Planner): Promise<Planned> {
  const { run, round, failure: cause } = await roundFor(ports, event);
  const verdict = await contendVerdict(run, { round, direction: 'rollback', failure: cause });
  const failure = verdict.failure ?? cause;
  const of = { run: run.ref, round, failure, halt: run.manifest.rollback.onUndoFailure === 'halt' };
  const idle = { of, request: event, todo: {}, concurrency: 1, more: false, result: null };
  if (verdict.direction === 'commit') return { route: 'committed', ...idle, result: await finishCommit(run, verdict) };

  const state = await run.ledger.read();
  const current = roundOf(state, round);
  if (current.closing) return { route: 'close', ...idle };
  await withdrawGates(run, state, (gate) => gate.kind !== 'plan');
  if (!current.plan) {
    await awaitLeases(
      run,
      [...state.steps.values()].flatMap((step) => step.attempts),
    );
    const authored = authoredPlan(run.manifest, ports.deployed, state);
    const chosen = planner ? await planner({ run, round, state, failure, authored }) : authored;
    const needsApproval = approvalReason(run.manifest, state, chosen);
    current.plan = (await run.ledger.write<PlanAdopted>({ type: 'plan', ...chosen, round, needsApproval })).fact;
    run.log('plan', {
      step: failure.step ?? undefined,
      round,
      source: current.plan.source,
      steps: current.plan.entries.length,
    });
  }
  const { plan } = current;
  const isDecided = state.steps.get(PLAN_PATH)?.gates.get(gateId('plan', round))?.decision;
  if (plan.needsApproval && !isDecided) return { route: 'ask', ...idle };
  if (planObstacle(state, current)) return { route: 'close', ...idle };

  // Undos in parallel have no order to keep, so one that fails does not stop the others.
  const isParallel = plan.order === 'parallel';
  const busy = { ...idle, of: { ...of, halt: of.halt && !isParallel }, concurrency: isParallel ? PARALLEL_UNDOS : 1 };
  const tasks = pendingTasks(run, state, plan, busy.of);
  const verify = run.manifest.rollback.verify.map(({ action }, index) => ({
    path: verificationPath(round, index),
    action,
    step: -1,
  }));
  if (event.op === 'recover') {
    const limit = ports.deployed.undoLimit.recovery;
    const more = tasks.length > limit;
    return {
      ...busy,
      route: tasks.length > 0 ? 'undo' : 'verify',
      more,
      todo: { undo: tasks.slice(0, limit), verify: more ? [] : verify },
    };
  }
  if (tasks.length <= inlineLimit(run.manifest, state)) return { ...busy, ...bySlot(run, tasks, verify) };
  await startRecovery(run, round);
  return { route: 'recover', ...idle };
}

/** Loops that were short have left room in the execution's history, in proportion to the fullest of them. */
function inlineLimit({ steps, undoLimit }: Manifest, state: RunState): number {
  const shares = steps.map((step) => {
    const items = state.steps.get(step.id)?.entered?.value;
    return step.kind === 'loop' && Array.isArray(items) ? items.length / step.maxItems : 0;
  });
  return undoLimit.inline + (1 - Math.max(...shares)) * (undoLimit.inlineWithoutItems - undoLimit.inline);
}

function pendingTasks(run: Run, state: RunState, plan: Plan, { round, halt }: RoundRef): UndoTask[] {
  const live = new Map(liveSteps(run.manifest, state).map((begun) => [begun.path, begun]));
  const tasks: UndoTask[] = [];
  for (const { path, kind, action, payload } of plan.entries) {
    const begun = live.get(path);
    if (begun && kind === 'blocked' && halt) break;
    if (!begun || !action || kind === 'blocked') continue;
    const call = undoCalls(begun.step).find((each) => each.action === action) as Call;
    if (!halt && undoGaveUp(call, presentUndos(begun.state), round)) continue;
    tasks.push({ path, action, step: begun.step.position, ...(payload !== undefined && { planned: true }) });
  }
  return tasks;
}

function bySlot(run: Run, tasks: UndoTask[], verify: UndoTask[]): Pick<Planned, 'route' | 'todo'> {
  const units = undoUnits(run.manifest);
  const slots = new Map(units.flatMap((unit) => unit.steps.map((step) => [step.position, unit.slot] as const)));
  const todo: Planned['todo'] = { verify };
  for (const unit of units) todo[unit.slot] = unit.single ? null : [];
  for (const task of tasks) {
    const slot = slots.get(task.step) as string;
    const list = todo[slot];
    if (Array.isArray(list)) list.push(task);
    else todo[slot] = task;
  }
  return { route: slots.get(tasks[0]?.step ?? -1) ?? (verify.length > 0 ? 'verify' : 'close'), todo };
}

export async function openPlanGate(
  ports: Runtime,
  { run: ref, round, failure }: RoundRef,
  token: string,
): Promise<void> {
  const run = await runOf(ports, ref);
  const { to: group, timeoutMs } = run.manifest.escalation;
  const gate = { path: PLAN_PATH, gate: gateId('plan', round), expiresAtMs: ports.now() + timeoutMs };
  await waitAtGate(run, { ...gate, type: 'gate', kind: 'plan', group, quorum: 1, exclude: [], failure }, token);
}
