import { awaitsExecution, isJob } from '../contract/manifest/jobs';
import {
  actionOf,
  canEscalate,
  findOf,
  handlesFailure,
  isOutsideAgent,
  stepOf,
  stepsWithin,
  toolsOf,
  undoCalls,
} from '../contract/manifest/lookup';
import type { ActionStep, AgentStep, Call, LoopStep, Manifest, Step } from '../contract/manifest/manifest';
import { undoUnits } from '../contract/manifest/undo-units';
import { EXECUTION_LOOKS } from '../contract/targets';
import type { Draft } from './lower';
import { UNSTATED_LIMIT } from './lower-steps';
import { pollsToOutlast } from './retries';
import { longestQuietMs, mostAttempts } from './tasks';

export const MAX_HISTORY_EVENTS = 25_000;

// History events by kind of state.
const TASK = 5;
const RETRY = 3;
const GATE = 6;
const PLAIN = 2;
const BLOCK = 4;
const ITEM = 2;
/** Open, Commit, the planner with its gate, Close, and room for some retries of throttling and crashes. */
const OVERHEAD = 300;

const MAX_DEFAULT_ITEMS = 2500;
/** A rollback reads all of a run's facts, however many executions wrote them. */
const [MAX_ITEMS, MAX_SLICES] = [10_000, 6];
const MAX_DEFAULT_POLLS = 1000;
/** The planner's answer must fit a payload. */
const MAX_TASKS_BYTES = 180_000;

function itemsOf(stated: number, cap: number): number {
  return stated === UNSTATED_LIMIT ? cap : stated;
}

function pollsOf({ until }: ActionStep, cap: number): number {
  return until ? itemsOf(until.maxPolls, Math.min(cap, MAX_DEFAULT_POLLS)) : 1;
}

function hasOpenTool(draft: Draft, agent: AgentStep): boolean {
  return toolsOf(draft, agent).some((tool) => tool.tool?.maxCalls === undefined);
}

function toolCallsOf(draft: Draft, agent: AgentStep, cap: number): number {
  return hasOpenTool(draft, agent) ? Math.min(agent.maxCalls, cap) : agent.maxCalls;
}

/** A call can be of any tool, so an agent answers for its tools: each call as the dearest of them. */
function mostOf(draft: Draft, step: Step, cap: number, measure: (step: Step) => number): number {
  if (step.kind === 'action' && step.tool) return 0;
  if (step.kind !== 'agent') return measure(step);
  return toolCallsOf(draft, step, cap) * Math.max(...toolsOf(draft, step).map(measure));
}

/** A job's answer wakes its Task, which then runs once more to read it. */
function jobEvents(draft: Draft, call: Call, attempts: number): number {
  const action = actionOf(draft, call.action);
  return isJob(action) ? (RETRY + 2) * (attempts + (awaitsExecution(action) ? EXECUTION_LOOKS : 0)) : 0;
}

function undoEvents(draft: Draft, call: Call, settleMs: number): number {
  const settling = settleMs > 0 ? RETRY * (pollsToOutlast(settleMs + call.timeoutMs) + call.retry.attempts) : 0;
  return (
    ITEM +
    2 * PLAIN +
    TASK +
    RETRY * (call.retry.attempts - 1) +
    settling +
    jobEvents(draft, call, call.retry.attempts * (settleMs > 0 ? 2 : 1))
  );
}

/** How many times a step can run, within its loops from `depth` on. */
function timesOf(draft: Draft, step: Step, cap: number, depth = 0): number {
  return step.loops.slice(depth).reduce((times, id) => {
    const loop = stepOf(draft, id);
    return times * ('maxItems' in loop ? itemsOf(loop.maxItems, cap) : 1);
  }, 1);
}

/** One inquiry of a step's `find`, with the Choices around it and the polls until the step is quiet. */
function findEvents(draft: Draft, step: Step): number {
  if (step.kind !== 'action' || !step.find) return 0;
  const attempts = 2 * step.find.retry.attempts;
  const retries = attempts + pollsToOutlast(longestQuietMs(draft, step));
  return ITEM + 2 * PLAIN + TASK + RETRY * retries + jobEvents(draft, step.find, attempts);
}

function dearestUndo(draft: Draft, step: Step): number {
  const undos = undoCalls(step).map((call) => undoEvents(draft, call, (step as ActionStep).settleMs));
  return undos.length > 0 ? Math.max(...undos) + findEvents(draft, step) : 0;
}

function agentEvents(draft: Draft, agent: AgentStep, cap: number): number {
  const visit = TASK + PLAIN;
  const turn = isOutsideAgent(agent) ? visit + GATE : RETRY * (agent.retry.attempts - 1);
  const turns = (agent.maxTurns + 1) * (visit + turn);
  return turns + mostOf(draft, agent, cap, (tool) => visit + BLOCK + ITEM + PLAIN + GATE + ownEvents(draft, tool, cap));
}

/** The events of all the passes that a run can make through a step. */
function totalEvents(draft: Draft, step: Step, cap: number): number {
  return step.kind === 'action' && step.tool ? 0 : ownEvents(draft, step, cap) * timesOf(draft, step, cap);
}

/** The events of one pass through a step's own states, with every declared retry used and its failure handled. */
function ownEvents(draft: Draft, step: Step, cap: number): number {
  let events = step.kind !== 'action' && step.when ? TASK + PLAIN : 0;
  if (step.kind === 'action') {
    // A poll that fails is retried too, but not every one of them: that run would be left to recovery.
    events += (step.approval ? GATE : 0) + TASK + RETRY * (pollsOf(step, cap) + mostAttempts(step) - 2);
    events += jobEvents(draft, step.call, pollsOf(step, cap) + mostAttempts(step) - 1);
    // After each attempt that is not simply retried; and once more, from a state of its own, before it is undone.
    const inquiries = (step.idempotent ? 1 : mostAttempts(step)) + 1;
    if (step.find) events += inquiries * (findEvents(draft, step) + TASK) + BLOCK + PLAIN;
  } else if (step.kind === 'loop') events += TASK + BLOCK + PLAIN + ITEM * itemsOf(step.maxItems, cap);
  else if (step.kind === 'agent') events += agentEvents(draft, step, cap);
  else if (step.kind === 'wait') events += PLAIN + (step.until && !step.when ? TASK : 0);
  else if (step.kind === 'signal') events += GATE + (step.check ? TASK : 0);
  else events += { group: 0, parallel: BLOCK, child: 2 * TASK, fail: TASK }[step.kind];
  if (!handlesFailure(step)) return events;
  if (draft.express && 'steps' in step) events += TASK;
  const clearing =
    step.kind === 'action'
      ? dearestUndo(draft, step)
      : stepsWithin(draft, step).reduce(
          (sum, inner) =>
            sum +
            mostOf(draft, inner, cap, (each) => dearestUndo(draft, each)) *
              timesOf(draft, inner, cap, step.loops.length),
          0,
        );
  const asking = canEscalate(step) ? GATE + TASK + PLAIN + events : 0;
  return events + BLOCK + TASK + 2 * PLAIN + (clearing > 0 ? clearing + BLOCK + TASK + PLAIN : 0) + asking;
}

function forwardEvents(draft: Draft, cap: number): number {
  const chain =
    (TASK + BLOCK) * undoUnits(draft).length +
    draft.rollback.verify.reduce((sum, call) => sum + undoEvents(draft, call, 0), 0);
  return draft.steps.reduce((sum, step) => sum + totalEvents(draft, step, cap), OVERHEAD + chain);
}

export interface Budget {
  /** The most history events that going forward can take. */
  readonly forwardEvents: number;
  /** With the longest rollback that the same execution would run; a longer one goes to the recovery machine. */
  readonly historyEvents: number;
  /** The step that takes the most. */
  readonly dearest: Step;
  readonly steps: Step[];
  readonly undoLimit: Manifest['undoLimit'];
}

/**
 * Gives loops and polls without a stated limit the largest one, alike for all, that the history has room for. A loop at
 * the top level may have more: each execution takes that many, and a fresh one goes on.
 */
export function budgetOf(draft: Draft): Budget {
  const whole = ofOneExecution(draft);
  const canSlice = (step: Step): step is LoopStep =>
    step.kind === 'loop' && draft.root.includes(step.id) && !handlesFailure(step);
  const opened = draft.steps.map((step) => (canSlice(step) ? { ...step, maxItems: UNSTATED_LIMIT } : step));
  const fits = whole.forwardEvents <= MAX_HISTORY_EVENTS;
  const budget = fits ? whole : ofOneExecution({ ...draft, steps: opened });
  const steps = budget.steps.map((step, index) => {
    if (!canSlice(step)) return step;
    const slice = step.maxItems;
    const stated = (draft.steps[index] as LoopStep).maxItems;
    const maxItems = itemsOf(stated, Math.min(MAX_ITEMS, MAX_SLICES * slice));
    return maxItems > slice ? { ...step, maxItems, slice } : { ...step, maxItems };
  });
  const isTooLong = steps.some(
    (step) => canSlice(step) && step.slice && step.maxItems > Math.min(MAX_ITEMS, MAX_SLICES * step.slice),
  );
  return isTooLong ? whole : { ...budget, steps };
}

function ofOneExecution(draft: Draft): Budget {
  const isOpenEnded = draft.steps.some((step) =>
    step.kind === 'agent'
      ? hasOpenTool(draft, step)
      : ('maxItems' in step ? step.maxItems : step.kind === 'action' && step.until?.maxPolls) === UNSTATED_LIMIT,
  );
  let [cap, tooMany] = [1, isOpenEnded ? MAX_DEFAULT_ITEMS + 1 : 2];
  while (tooMany - cap > 1) {
    const middle = (cap + tooMany) >>> 1;
    if (forwardEvents(draft, middle) <= MAX_HISTORY_EVENTS) cap = middle;
    else tooMany = middle;
  }
  const forward = forwardEvents(draft, cap);
  const undoable = draft.steps.filter((step) => undoCalls(step).length > 0);
  const perUndo = Math.max(1, ...undoable.map((step) => dearestUndo(draft, step)));
  const undosOf = (step: Step): number => mostOf(draft, step, cap, (each) => Math.min(1, undoCalls(each).length));
  const undos = draft.steps.reduce((sum, step) => sum + undosOf(step) * timesOf(draft, step, cap), 0);
  const findBytes = Math.max(0, ...undoable.map((step) => JSON.stringify({ find: findOf(step)?.action }).length - 2));
  const taskBytes =
    150 + findBytes + Math.max(0, ...undoable.map((step) => [...step.loops, step.id].join('[0000].').length));
  const fitting = (events: number): number =>
    Math.max(0, Math.floor(Math.min(events / perUndo, MAX_TASKS_BYTES / taskBytes)));
  const costs = draft.steps.map((step) => totalEvents(draft, step, cap));
  const isLooped = ({ loops: [outer] }: Step): boolean => outer !== undefined && stepOf(draft, outer).kind === 'loop';
  const ofItems = draft.steps.reduce((sum, step, index) => sum + (isLooped(step) ? (costs[index] as number) : 0), 0);
  const undoLimit = {
    inline: fitting(MAX_HISTORY_EVENTS - forward),
    inlineWithoutItems: fitting(MAX_HISTORY_EVENTS - forward + ofItems),
    recovery: Math.max(1, fitting(MAX_HISTORY_EVENTS - OVERHEAD)),
  };

  return {
    forwardEvents: forward,
    historyEvents: forward + Math.min(undos, undoLimit.inline) * perUndo,
    dearest: draft.steps[costs.indexOf(Math.max(...costs))] as Step,
    steps: draft.steps.map((step) => {
      if (step.kind === 'agent') return { ...step, maxCalls: toolCallsOf(draft, step, cap) };
      if ('maxItems' in step) return { ...step, maxItems: itemsOf(step.maxItems, cap) };
      return step.kind === 'action' && step.until
        ? { ...step, until: { ...step.until, maxPolls: pollsOf(step, cap) } }
        : step;
    }),
    undoLimit,
  };
}
