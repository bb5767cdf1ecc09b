import type { Json } from '../contract/data/json';
import type { Failure } from '../contract/errors';
import { findStep } from '../contract/manifest/lookup';
import type { Step } from '../contract/manifest/manifest';
import { comparePositions, parsePath, positionOf } from '../contract/manifest/paths';
import type { Plan, PlanEntry } from '../ledger/facts';
import type { RunState, StepState } from '../ledger/fold';
import { maskerFor } from '../ledger/masker';
import { isLeftOut } from '../ledger/outline';
import { type Cut, fitted, MAX_PROMPT_CHARS } from '../model/fit';
import { asData, type Prompt, renderPrompt } from '../model/prompts';
import { effectOf, lastCalled, recordedOutput, resultOf } from '../runtime/protocol/effects';
import { standingOf } from '../runtime/protocol/standing';
import type { StepStanding } from '../runtime/protocol/step-standing';
import { triedUndo } from '../runtime/protocol/undos';
import { outputOf } from '../runtime/values/outputs';
import type { Hide } from '../view/masking';
import { describeEffect, describeSaga, undoActionsOf } from './describe';
import { Evidence, writtenInSpec } from './grounding';
import { countsOf, middleItems } from './long-loops';
import { type Manifests, needsDecision, obstaclesOf } from './open-steps';

/** A failed run, as far as planning its rollback needs it. */
export interface Situation extends Manifests {
  readonly run: string;
  readonly state: RunState;
  readonly failure: Failure;
  readonly authored: Plan;
}

/** What the model is told, and what its reply is held to. */
export interface Briefing extends Situation {
  /** The steps still to deal with, in the order of undoing. */
  readonly steps: readonly StepStanding[];
  readonly evidence: Evidence;
  /** The run's id as the model sees it. */
  readonly shownRun: string;
  readonly hide: Hide;
  /** The stand-ins of an outline whose values the prompt would show, and has no excerpt of. */
  readonly unread: readonly Json[][];
  /** Absent where the run is too long to send, even with its data cut. */
  readonly prompt?: Prompt;
}

/** Up to this size, a prompt shows every item of every loop. */
const BRIEF_PROMPT_CHARS = MAX_PROMPT_CHARS / 3;

/** What the prompt says of one step, once it is known how its data is to be shown. */
interface StepRecord {
  readonly path: string;
  written(shown: Cut): object;
}

function begunRecord(situation: Situation, begun: StepStanding, authored: PlanEntry, hide: Hide): StepRecord {
  const { path, step, status, state, coveredBy } = begun;
  const last = lastCalled(state);
  const { error, message } = (status === 'unknown' && last && resultOf(last)) || {};
  const obstacles = obstaclesOf(situation, begun);
  const { action, payload } = state.undoPlan ?? {};
  const written = (shown: Cut): object => ({
    step_id: path,
    action: step.call.action,
    status,
    key: last?.begin.key,
    input: shown(last?.begin.input),
    output: shown(recordedOutput(state)),
    error: error && shown({ error, message }),
    ...describeEffect(step, hide),
    covered_by: coveredBy?.path,
    planned_before: action && { action, payload: shown(payload) },
    already_tried: triedUndo(step, state)?.begin.action,
    unavailable: obstacles.size > 0 ? [...obstacles.keys()] : undefined,
    needs_decision: needsDecision(situation, begun, authored) || undefined,
  });
  return { path, written };
}

function otherRecord(
  { manifest, state }: Situation,
  own: StepState,
  step: Step,
  indices: readonly number[],
): StepRecord {
  const isUndone = step.kind === 'action' && step.effect.kind !== 'read-only' && effectOf(own) !== 'not-done';
  const written = (shown: Cut): object => ({
    step_id: own.path,
    status: step.kind !== 'action' ? undefined : isUndone ? 'undone' : effectOf(own),
    input: shown(lastCalled(own)?.begin.input),
    output: shown(recordedOutput(own) ?? outputOf(manifest, state.steps, step, indices)),
  });
  return { path: own.path, written };
}

/** Lookups, signals, answers and refused steps leave nothing to undo, but may hold what an undo needs. */
function otherRecords(situation: Situation, live: readonly StepStanding[]): StepRecord[] {
  const { manifest, state } = situation;
  const livePaths = new Set(live.map(({ path }) => path));
  return [...state.steps.values()]
    .flatMap((own) => {
      const { id, indices } = parsePath(own.path);
      const step = findStep(manifest, id);
      if (!step || livePaths.has(own.path) || !['action', 'signal', 'agent', 'child'].includes(step.kind)) return [];
      return { position: positionOf(manifest, step, indices), record: otherRecord(situation, own, step, indices) };
    })
    .sort((a, b) => comparePositions(a.position, b.position))
    .map(({ record }) => record);
}

/** `excerpts` has, by its stand-in, what is shown of a value that the state leaves out. */
export function briefingOf(situation: Situation, excerpts: ReadonlyMap<unknown, unknown> = new Map()): Briefing {
  const { manifest, state, failure, authored } = situation;
  const steps = standingOf(manifest, state).live;
  const hide = maskerFor(manifest.sensitive, state);
  const shownRun = hide(situation.run);
  const begun = steps
    .map((each, at) => begunRecord(situation, each, authored.entries[at] as PlanEntry, hide))
    .reverse();
  const others = otherRecords(situation, steps);

  const unread = new Set<Json[]>();
  const masked = new Map(excerpts);
  const visible = (data: unknown): unknown => {
    if (!isLeftOut(data)) return masked.has(data) ? masked.get(data) : masked.set(data, hide(data)).get(data);
    if (!excerpts.has(data)) unread.add(data);
    return excerpts.get(data) ?? '[cut]';
  };
  const recorded = (skipped: ReadonlySet<string>, cut: Cut = (data) => data): Record<string, unknown> => {
    const shown: Cut = (data) => cut(visible(data));
    const written = (records: readonly StepRecord[]): object[] =>
      records.flatMap((record) => (skipped.has(record.path) ? [] : record.written(shown)));
    const { input, vars } = state.opening ?? {};
    return {
      run: { workflow_id: shownRun, risk: manifest.risk, input: shown(input), vars: shown(vars) },
      failure: { ...failure, message: hide(failure.message) },
      steps: written(begun),
      others: written(others),
    };
  };

  let skipped = middleItems(
    manifest,
    steps,
    [...begun, ...others].map(({ path }) => path),
  );
  if (skipped.size > 0 && asData(recorded(new Set())).length <= BRIEF_PROMPT_CHARS && unread.size === 0)
    skipped = new Set();
  unread.clear();
  const fixed = {
    definition: describeSaga(manifest, hide),
    actions: undoActionsOf(manifest, [...new Set(steps.map(({ step }) => step))]),
    constraints: manifest.planner?.constraints ?? [],
    skipped: countsOf(skipped),
  };
  const values = fitted(MAX_PROMPT_CHARS, (cut) => ({ ...fixed, ...recorded(skipped, cut) }));
  const evidence = new Evidence(recorded(skipped), writtenInSpec(manifest));
  const prompt = values && renderPrompt('rollback-plan', values);
  return { ...situation, steps, evidence, shownRun, hide, unread: [...unread], prompt };
}
