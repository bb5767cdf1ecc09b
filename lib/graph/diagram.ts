import { formatDuration } from '../contract/data/durations';
import { expressionIn } from '../contract/data/expression';
import { EXPRESS_MS, HANDOVER_MS } from '../contract/express';
import { leaseMs } from '../contract/limits';
import { isJob } from '../contract/manifest/jobs';
import { STEP_TRAITS } from '../contract/manifest/kinds';
import { actionOf, findAction, isOutsideAgent, stepOf, stepsWithin, undoCalls } from '../contract/manifest/lookup';
import type { ActionStep, ErrorRule, Manifest, Step } from '../contract/manifest/manifest';
import type { Leftover } from '../ledger/facts';
import type { Tone } from './palette';
import { type PathStatus, type Progress, progressByStep } from './progress';

export interface DiagramOptions {
  /** A run's steps, as its report lists them. Steps that are not listed are drawn as not reached. */
  readonly steps?: readonly PathStatus[];
  readonly leftovers?: readonly Leftover[];
}

interface StepItem {
  readonly id: string;
  readonly title: string;
  readonly notes: readonly string[];
  readonly description?: string;
  readonly progress?: Progress;
  readonly fallbacks: readonly Frame[];
}

/** A step that contains no others. */
export interface Card extends StepItem {
  readonly kind: 'card';
  /** What a rollback does about it. */
  readonly undo?: { readonly text: string; readonly tone: Tone; readonly runs: boolean };
}

/** A block. Its lanes stand side by side: the branches of a `parallel`, or an agent's tools. */
export interface Frame extends StepItem {
  readonly kind: 'frame';
  readonly lanes: readonly (readonly Item[])[];
}

export interface Mark {
  readonly kind: 'gate' | 'boundary' | 'pivot' | 'start' | 'end';
  readonly title: string;
  /** Of a gate: the step that it guards. */
  readonly id?: string;
  readonly isOpen?: boolean;
}

export type Item = Card | Frame | Mark;

/** What a picture of a saga says, whatever draws it. */
export interface Diagram {
  readonly saga: string;
  readonly items: readonly Item[];
  readonly order: 'reverse' | 'parallel';
  readonly showsRun: boolean;
}

function isBeyondUndo(step: Step): boolean {
  return step.kind === 'action' && (step.pivot || step.effect.kind === 'irreversible');
}

function undoOf(step: ActionStep): Card['undo'] {
  const { effect, residue } = step;
  const actions = undoCalls(step).map((call) => call.action);
  switch (effect.kind) {
    case 'read-only':
      return { text: 'read-only', tone: 'muted', runs: false };
    case 'undo':
      return { text: `${residue ? 'partial undo' : 'undo'}: ${actions[0]}`, tone: 'undo', runs: true };
    case 'choose':
      return { text: `planned undo: ${actions.join(' or ')}`, tone: 'undo', runs: true };
    case 'irreversible':
      return {
        text: effect.mitigate ? `irreversible; mitigate: ${actions[0]}` : 'irreversible',
        tone: 'bad',
        runs: effect.mitigate !== undefined,
      };
    case 'unstated':
      return { text: 'forward only', tone: 'muted', runs: false };
  }
}

function errorsOf(rule: ErrorRule): string {
  return `on ${rule.errors?.join(', ') ?? 'any error'}`;
}

function detailsOf(manifest: Manifest, step: Step): (string | false | undefined)[] {
  const action = step.kind === 'action' ? findAction(manifest, step.call.action) : undefined;
  switch (step.kind) {
    case 'action':
      return [
        step.call.action !== step.name && step.call.action,
        step.until && `every ${formatDuration(step.until.everyMs)} until ready`,
        action?.callback && `ends by callback, within ${formatDuration(action.callback.timeoutMs)}`,
        action?.target.kind === 'stateMachine' && 'runs a state machine',
        action?.target.kind === 'mcp' && 'calls an MCP tool',
        step.supersedes && `supersedes ${step.supersedes}`,
        step.waiver !== undefined && 'approval waived',
      ];
    case 'wait':
      return [
        expressionIn(step.until?.value) !== undefined
          ? 'wait, for as long as its expression says'
          : `wait ${formatDuration(step.waitMs)}`,
      ];
    case 'fail':
      return [`fail with ${step.error}`];
    case 'signal':
      return [`signal "${step.signal}", within ${formatDuration(step.timeoutMs)}`, step.check && 'its data is checked'];
    case 'loop':
      return [step.concurrency > 1 ? `for each item, ${step.concurrency} at a time` : 'for each item'];
    case 'child':
      return [`saga ${step.saga}`];
    case 'parallel':
      return ['in parallel'];
    case 'group':
      return [];
    case 'agent':
      return [
        step.idleMs === undefined
          ? 'agent: a model picks among these tools'
          : 'an outside agent picks among these tools',
      ];
  }
}

/** Whether the step can need what only a Standard execution has, however early in the run it comes. */
function leavesExpress(manifest: Manifest, step: Step): boolean {
  if (step.kind === 'wait')
    return expressionIn(step.until?.value) !== undefined || step.waitMs + HANDOVER_MS > EXPRESS_MS;
  if (step.kind !== 'action') return step.kind === 'signal' || (step.kind === 'agent' && isOutsideAgent(step));
  const action = actionOf(manifest, step.call.action);
  return step.approval !== undefined || isJob(action) || leaseMs(action.timeoutMs) + HANDOVER_MS > EXPRESS_MS;
}

function notesOf(manifest: Manifest, step: Step): string[] {
  // A tool's rules are the compiler's, not the author's.
  const written = step.kind === 'action' && step.tool ? [] : step.onError;
  const rules = written.filter((rule) => rule.then === 'skip' || rule.then === 'escalate');
  return [
    ...detailsOf(manifest, step),
    manifest.express && leavesExpress(manifest, step) && 'may leave Express here',
    step.when && 'only if its condition holds',
    ...rules.map((rule) => `${rule.then} ${errorsOf(rule)}`),
  ].filter((note) => typeof note === 'string');
}

function gateTitle({ by, quorum, when }: NonNullable<ActionStep['approval']>): string {
  return `${quorum > 1 ? `${quorum} approvals` : 'approval'}${by ? ` by ${by}` : ''}${when ? ', if needed' : ''}`;
}

export function diagramOf(manifest: Manifest, options: DiagramOptions = {}): Diagram {
  const byStep = progressByStep(options.steps ?? [], options.leftovers ?? []);
  let hasBoundary = false;

  /** Lines cross the whole picture, so they are drawn only where steps run one after another. */
  function linesBefore(step: Step, fallbacks: readonly Step[]): Mark[] {
    const within = STEP_TRAITS[step.kind].runs === 'in-sequence' ? [] : [step];
    const crosses = [...within, ...fallbacks].some((each) => stepsWithin(manifest, each).some(isBeyondUndo));
    const isFirst = crosses && !hasBoundary;
    hasBoundary ||= crosses;
    if (step.kind === 'action' && step.pivot)
      return [{ kind: 'pivot', title: isFirst ? 'pivot and compensation boundary' : 'pivot: only forward from here' }];
    return isFirst ? [{ kind: 'boundary', title: 'compensation boundary' }] : [];
  }

  function laneOf(step: Step): Item[] {
    const isBare = step.kind === 'group' && !step.when && step.onError.length === 0;
    return isBare ? sequenceOf(step.steps, false) : itemsOf(step, false);
  }

  function sequenceOf(ids: readonly string[], isMainLine: boolean): Item[] {
    return ids.flatMap((id) => itemsOf(stepOf(manifest, id), isMainLine));
  }

  function itemsOf(step: Step, isMainLine: boolean): Item[] {
    const rules = step.onError.flatMap((rule) =>
      rule.fallback ? [{ rule, to: stepOf(manifest, rule.fallback) }] : [],
    );
    const lines = isMainLine
      ? linesBefore(
          step,
          rules.map(({ to }) => to),
        )
      : [];
    const progress = byStep.get(step.id);
    const fallbacks = rules.map(
      ({ rule, to }): Frame => ({
        kind: 'frame',
        id: to.id,
        title: 'fallback',
        notes: [errorsOf(rule)],
        lanes: [laneOf(to)],
        fallbacks: [],
      }),
    );
    const common = {
      id: step.id,
      title: step.name,
      notes: notesOf(manifest, step),
      description: step.description,
      progress,
      fallbacks,
    };
    if ('steps' in step) {
      const { runs } = STEP_TRAITS[step.kind];
      const inSequence = runs === 'in-sequence';
      const lanes =
        inSequence || runs === 'for-each-item'
          ? [sequenceOf(step.steps, isMainLine && inSequence)]
          : step.steps.map((id) => laneOf(stepOf(manifest, id)));
      return [...lines, { ...common, kind: 'frame', lanes }];
    }
    if (step.kind !== 'action') return [{ ...common, kind: 'card' }, ...lines];
    const gates: Mark[] = step.approval
      ? [{ kind: 'gate', id: step.id, title: gateTitle(step.approval), isOpen: progress?.isAtGate }]
      : [];
    return [...gates, ...lines, { ...common, kind: 'card', undo: undoOf(step) }];
  }

  return {
    saga: manifest.saga,
    items: [
      { kind: 'start', title: manifest.saga },
      ...sequenceOf(manifest.root, true),
      { kind: 'end', title: 'commit' },
    ],
    order: manifest.rollback.order,
    showsRun: options.steps !== undefined,
  };
}

/** An item and all that it holds, fallbacks included, in the order of the spec. */
export function itemsWithin(item: Item): Item[] {
  if (item.kind !== 'card' && item.kind !== 'frame') return [item];
  const inner = item.kind === 'frame' ? item.lanes.flat() : [];
  return [item, ...[...inner, ...item.fallbacks].flatMap(itemsWithin)];
}
