import type { Failure } from '../../contract/errors';
import { FIRST_ROUND, type PlanEvent, type RoundRef, type UndoTask, VERIFICATION } from '../../contract/events';
import { PLANNER_TIMEOUT_MS } from '../../contract/limits';
import type { Manifest } from '../../contract/manifest/manifest';
import { PLAN_PATH, verificationPath } from '../../contract/manifest/paths';
import { undoUnits } from '../../contract/manifest/undo-units';
import type { PlanRoute, Routed, Slot } from '../../contract/routes';
import { FactKeys, gateId } from '../../ledger/fact-keys';
import type { Owner, Plan, RoundOpened } from '../../ledger/facts';
import { advanced, everyAttempt, type RunState, roundOf } from '../../ledger/fold';
import { stopExecutions } from '../attempts/executions';
import { hasTimeFor, isExpress, nextOwner } from '../attempts/handover';
import { awaitLeases, onceQuiet } from '../attempts/leases';
import { businessKeyOf, isSuperseded } from '../core/key-runs';
import type { Runtime } from '../core/ports';
import { findRun, type Run, runOf } from '../core/run';
import { failureBehind } from '../forward/causes';
import { finishCommit, type RunResult } from '../forward/commit';
import { waitAtGate, withdrawGates } from '../gates/gates';
import { approvalReason, authoredPlan, haltsOnFailure } from '../protocol/authored-plan';
import { quietOf } from '../protocol/clearing';
import { planObstacle } from '../protocol/leftovers';
import { standingOf } from '../protocol/standing';
import { lookTasks, pendingTasks } from '../protocol/tasks';
import { adoptPlan, changeOwner, contendVerdict } from '../protocol/transitions/rounds';
import { ORPHANED, startRecovery } from '../rounds/recovery';
import { passOn } from '../rounds/takeover';
import { readPlanState } from './plan-state';

export interface PlanRequest {
  readonly run: Run<Runtime>;
  readonly round: number;
  /** An outline: large inputs and outputs may be left out. */
  readonly state: RunState;
  readonly failure: Failure;
  readonly authored: Plan;
}

/** Returns the plan to adopt: a model's validated one, or the authored one, halted if need be. */
export type Planner = (request: PlanRequest) => Promise<Plan>;

const PARALLEL_UNDOS = 10;

/** What the planner state answers. */
export interface Planned extends Routed<PlanRoute> {
  readonly of: RoundRef;
  readonly request: PlanEvent;
  /** The recovery machine has `undo` in place of slots. */
  readonly todo: Partial<Record<Slot | 'find' | 'undo' | 'verify', UndoTask | UndoTask[] | null>>;
  readonly concurrency: number;
  /** Undos remain that this execution's history has no room for. */
  readonly more: boolean;
  /** An Express execution that has handed its run over succeeds, and says that it goes on. */
  readonly result: RunResult | { readonly run: string; readonly outcome: 'running' } | null;
}

async function roundFor(
  ports: Runtime,
  event: PlanEvent,
): Promise<{ run: Run<Runtime>; round: number; failure: Failure }> {
  if (event.op === 'plan') {
    const run = await runOf(ports, event.caught.at.run);
    return { run, round: FIRST_ROUND, failure: await failureBehind(run, event.caught) };
  }
  const { round } = event.request;
  const run = await findRun(ports, event.request.run);
  if (round === FIRST_ROUND) return { run, round, failure: ORPHANED };
  const opened = await run.ledger.get<RoundOpened>(FactKeys.round(round, 'round'));
  if (!opened) throw new Error(`Round ${round} of run ${run.ref.id} was never opened.`);

  // A start that asks again writes first and looks for this round after, so no key has two runs that commit.
  if (opened.cause === 'finish' && !(await isSuperseded(run)))
    await contendVerdict(run, { round, direction: 'commit', output: null });
  return { run, round, failure: opened.failure };
}

/** Returns the state with the round's plan in it. */
async function withPlan(request: Omit<PlanRequest, 'authored'>, planner: Planner | undefined): Promise<RunState> {
  const { run, round, failure, state } = request;
  const authored = authoredPlan(run.manifest, run.ports.deployed, state);
  const chosen = planner ? await planner({ ...request, authored }) : authored;
  const plan = await adoptPlan(run, round, { ...chosen, needsApproval: approvalReason(run.manifest, state, chosen) });
  run.log('plan', { step: failure.step ?? undefined, round, source: plan.source, steps: plan.entries.length });
  return advanced(state, [plan]);
}

/** Writes the verdict, then plans from the ledger. Running it again, or from two machines, changes nothing. */
export async function planRollback(ports: Runtime, event: PlanEvent, planner?: Planner): Promise<Planned> {
  const { run, round, failure: cause } = await roundFor(ports, event);
  const { step = null, nextItem } = event.op === 'plan' ? event.caught : {};
  const owner = await (nextItem === undefined ? nextOwner(run) : changeOwner(run, { step, why: 'history', nextItem }));
  if (owner) {
    const of = { run: run.ref, round, failure: cause, halt: true };
    const result = { run: businessKeyOf(run.ref), outcome: 'running' } as const;
    return { route: await passOn(run, owner), of, request: event, todo: {}, concurrency: 1, more: false, result };
  }
  const verdict = await contendVerdict(run, { round, direction: 'rollback', failure: cause });
  const failure = verdict.failure ?? cause;
  const of = { run: run.ref, round, failure, halt: true };
  const idle = { of, request: event, todo: {}, concurrency: 1, more: false, result: null };
  if (verdict.direction === 'commit') return { route: 'committed', ...idle, result: await finishCommit(run, verdict) };

  const leave = async (why: Owner['why']): Promise<Planned> => ({
    route: await passOn(run, await changeOwner(run, { step: PLAN_PATH, why })),
    ...idle,
  });
  if (run.manifest.planner && !hasTimeFor(run, PLANNER_TIMEOUT_MS)) return leave('attempt');
  let state = await readPlanState(run);
  if (roundOf(state, round).closing) return { route: 'close', ...idle };
  await withdrawGates(run, state, (gate) => gate.kind !== 'plan');
  if (!roundOf(state, round).plan) {
    state = advanced(state, await stopExecutions(run, state.steps));
    state = advanced(state, await awaitLeases(run, [...state.steps.values()].flatMap(everyAttempt)));
    const { hasLooked } = event.op === 'plan' ? event.caught : event.request;
    const find = hasLooked ? [] : lookTasks(standingOf(run.manifest, state).steps, round);
    if (find.length > 0)
      return { ...idle, route: 'find', of: { ...of, halt: false }, todo: { find }, concurrency: PARALLEL_UNDOS };
    state = await withPlan({ run, round, state, failure }, planner);
  }
  const plan = roundOf(state, round).plan as Plan;
  const isDecided = state.steps.get(PLAN_PATH)?.gates.get(gateId('plan', round))?.decision;
  if (plan.needsApproval && !isDecided) return isExpress(run) ? leave('gate') : { route: 'ask', ...idle };
  if (planObstacle(state, roundOf(state, round))) return { route: 'close', ...idle };

  const standing = standingOf(run.manifest, state);
  const tasks = pendingTasks(standing, plan, round);
  if (event.op === 'plan' && tasks.length > inlineLimit(run.manifest, state)) {
    await startRecovery(run, round);
    return { route: 'recover', ...idle };
  }
  if (tasks.length > 0 && !hasTimeFor(run, Math.max(0, quietOf(standing.live) - ports.now()))) return leave('wait');
  const verify = run.manifest.rollback.verify.map(({ action }, index) => ({
    path: verificationPath(round, index),
    action,
    step: VERIFICATION,
  }));
  const { route, ...work } = event.op === 'plan' ? bySlot(run, tasks, verify) : asOneList(ports, tasks, verify);
  return {
    ...idle,
    ...work,
    ...onceQuiet(run, event, tasks.length + verify.length > 0 ? quietOf(standing.live) : 0, route),
    of: { ...of, halt: haltsOnFailure(run.manifest, plan) },
    // A covered step is looked for after the undo that covers it, so those two cannot run side by side.
    concurrency: plan.order === 'parallel' && tasks.every(({ action, find }) => action !== find) ? PARALLEL_UNDOS : 1,
  };
}

/** Loops that were short have left room in the execution's history, in proportion to the fullest of them. */
function inlineLimit({ steps, undoLimit }: Manifest, state: RunState): number {
  const shares = steps.map((step) => {
    const items = state.steps.get(step.id)?.entered?.value;
    return step.kind === 'loop' && Array.isArray(items) ? Math.min(1, items.length / (step.slice ?? step.maxItems)) : 0;
  });
  return undoLimit.inline + (1 - Math.max(...shares)) * (undoLimit.inlineWithoutItems - undoLimit.inline);
}

type Work = Pick<Planned, 'route' | 'todo' | 'more'>;

function asOneList({ deployed }: Runtime, tasks: UndoTask[], verify: UndoTask[]): Work {
  const limit = deployed.undoLimit.recovery;
  const more = tasks.length > limit;
  const todo = { undo: tasks.slice(0, limit), verify: more ? [] : verify };
  return { route: tasks.length > 0 ? 'undo' : 'verify', todo, more };
}

function bySlot(run: Run, tasks: UndoTask[], verify: UndoTask[]): Work {
  const units = undoUnits(run.manifest);
  const slots = new Map(units.flatMap((unit) => unit.steps.map((step) => [step.position, unit.slot] as const)));
  const todo: Planned['todo'] = { verify };
  for (const unit of units) todo[unit.slot] = unit.single ? null : [];
  for (const task of tasks) {
    const slot = slots.get(task.step) as Slot;
    const list = todo[slot];
    if (Array.isArray(list)) list.push(task);
    else todo[slot] = task;
  }
  const first = tasks[0] && slots.get(tasks[0].step);
  return { route: first ?? (verify.length > 0 ? 'verify' : 'close'), todo, more: false };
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
