import { ruleFor } from '../../check/step-traits';
import { limitsOf } from '../../check/worst-case';
import { Errors } from '../../contract/errors';
import { isHighRisk } from '../../contract/manifest/lookup';
import type { StepKind } from '../../spec/tree';
import type { Design } from '../design';
import type { Strategy } from '../formats';
import { onErrorYaml } from '../on-error';
import { callsAction, type OutlineStep } from '../outline';

interface Mode {
  readonly mode: string;
  readonly impact: string;
  /** Absent: any error that no other mode names. */
  readonly errors?: string[];
  readonly mayHaveEffect?: boolean;
}

/** How a step fails other than by a call, a gate or a step within it. */
const MODE_OF_KIND: Record<StepKind, Mode | undefined> = {
  signal: { mode: 'The signal never comes', impact: 'No effect.', errors: [Errors.signalExpired] },
  agent: {
    mode: 'The model fails, or runs out of turns',
    impact: 'The calls that it made are live.',
    mayHaveEffect: true,
  },
  fail: undefined,
  action: undefined,
  wait: undefined,
  group: undefined,
  parallel: undefined,
  loop: undefined,
  child: undefined,
};

const SILENT_AGENT: Mode = {
  ...(MODE_OF_KIND.agent as Mode),
  mode: 'The outside agent goes silent',
  errors: [Errors.agentIdle],
};

export function modesOf(step: OutlineStep): Mode[] {
  const { rejects, reversible, spec, isGated, kind } = step;
  const effect =
    reversible === 'none'
      ? 'No effect.'
      : step.undos.length > 0 && reversible !== 'no' && !step.pastPivot
        ? 'Its effect may exist, and can be undone.'
        : 'Its effect may exist, and cannot be undone.';
  const modes: (Mode | false | undefined)[] = [
    spec.agent?.external ? SILENT_AGENT : kind && kind !== 'tool' && MODE_OF_KIND[kind],
    isGated && { mode: 'Rejected at the gate', impact: 'It does not run.', errors: [Errors.rejected] },
    isGated && { mode: 'Nobody answers the gate', impact: 'It does not run.', errors: [Errors.approvalExpired] },
    rejects.length > 0 && { mode: `Refused: ${rejects.join(', ')}`, impact: 'No effect.', errors: [...rejects] },
    spec.fail !== undefined && { mode: `It fails with ${spec.fail}`, impact: 'No effect.', errors: [spec.fail] },
    step.hasCallback && {
      mode: 'The callback never comes',
      impact: effect,
      errors: [Errors.timeout, Errors.heartbeatMissed],
      mayHaveEffect: true,
    },
    step.hasStrictOutput && {
      mode: 'The output misses its schema',
      impact: effect.replace('may exist', 'exists'),
      errors: [Errors.invalidOutput],
      mayHaveEffect: true,
    },
    spec.check !== undefined && {
      mode: 'Wrong output',
      impact: effect.replace('may exist', 'exists'),
      errors: [Errors.checkFailed],
      mayHaveEffect: true,
    },
    spec.until !== undefined && { mode: 'The condition never holds', impact: 'No effect.', errors: [Errors.pollLimit] },
    callsAction(step) && { mode: 'Error, timeout or lost reply', impact: effect, mayHaveEffect: true },
  ];
  return modes.filter((mode) => typeof mode === 'object');
}

const SUCCESS: Record<Strategy['strategy'], string> = {
  retry: 'an attempt succeeds under the same key.',
  skip: 'the run commits without the step.',
  rollback: 'the earlier steps are undone.',
  compensate: 'it is undone, with the earlier steps.',
  escalate: 'a person finds out what happened, and picks the way on.',
};

function blockThatHandles(step: OutlineStep, error: string | undefined): OutlineStep | undefined {
  return step.within.findLast(({ block }) => (ruleFor(block.spec, error)?.then ?? 'rollback') !== 'rollback')?.block;
}

/** Where a failure leads without any rule on the step itself: to an agent's next turn, or to a block's own rule. */
function handledAround(step: OutlineStep, error: string | undefined): string | undefined {
  if (step.kind === 'tool' && error !== Errors.checkFailed && error !== Errors.approvalExpired)
    return 'the model is told, and goes on.';
  const block = blockThatHandles(step, error);
  return block && `${block.id} is undone, and the run goes on by its rule.`;
}

/** A step outside `dropped` that undoing it would take away too, once `failing` has failed. */
function coveredOutside(
  { outline }: Design,
  dropped: OutlineStep,
  failing: OutlineStep,
  mayHaveEffect = false,
): string | undefined {
  const isInside = (step: OutlineStep): boolean =>
    step === dropped || step.within.some(({ block }) => block === dropped);
  const inside = outline.filter(isInside);
  return inside
    .filter((step) => (step === failing ? mayHaveEffect : step.position < failing.position))
    .map(({ spec }) => spec.supersedes)
    .find((name) => name !== undefined && !inside.some(({ spec }) => spec.id === name));
}

/** What the saga already does, except that a step which may have had a lasting effect is better left to a person. */
function choiceFor(
  design: Design,
  step: OutlineStep,
  { errors, mayHaveEffect }: Mode,
): { then: Strategy['strategy']; ending: string; fallback?: string; isRule: boolean } {
  const then = ruleFor(step.spec, errors?.[0])?.then;
  const dropped =
    then === 'skip' || typeof then === 'object'
      ? step
      : then === 'escalate'
        ? undefined
        : blockThatHandles(step, errors?.[0]);
  const covered =
    dropped && !step.pastPivot && step.kind !== 'tool' && coveredOutside(design, dropped, step, mayHaveEffect);
  if (covered)
    return {
      then: 'compensate',
      ending: `the run rolls back, because going on would take ${covered} away.`,
      isRule: false,
    };
  if (typeof then === 'object')
    return {
      then: 'skip',
      fallback: then.fallback.id,
      ending: `${then.fallback.id} runs in its place.`,
      isRule: false,
    };
  if (then === 'skip' || then === 'escalate') return { then, ending: SUCCESS[then], isRule: true };
  const around = step.pastPivot && step.kind !== 'tool' ? undefined : handledAround(step, errors?.[0]);
  if (around) return { then: 'skip', ending: around, isRule: false };
  const hasEffect = mayHaveEffect && (step.reversible !== 'none' || step.kind === 'agent');
  // A tool takes no rules.
  const isRule = step.kind !== 'tool';
  if (step.pastPivot && (hasEffect || !step.isPivot)) return { then: 'escalate', ending: SUCCESS.escalate, isRule };
  if (isRule && hasEffect && step.reversible === 'no')
    return {
      then: 'escalate',
      ending: `${SUCCESS.escalate} This is a proposal: as written, the run rolls back.`,
      isRule,
    };
  const usual = hasEffect ? 'compensate' : 'rollback';
  return { then: usual, ending: SUCCESS[usual], isRule };
}

export function strategyOf(design: Design, step: OutlineStep, mode: Mode): Strategy & { on_error: string } {
  const { errors } = mode;
  const { then, ending, fallback, isRule } = choiceFor(design, step, mode);
  const stated = ruleFor(step.spec, errors?.[0])?.retry;
  const { attempts } = limitsOf(step.file, step.spec, stated);
  const isRetried = !errors && callsAction(step) && step.isIdempotent && attempts > 1;
  const retry = stated || isRetried ? { ...stated, attempts } : undefined;
  const isWatched = step.spec.critical === true || isHighRisk(design.file?.spec.risk);
  const notify = isWatched && then !== 'escalate' && !errors ? design.file?.spec.escalation?.to : undefined;
  const strategy = {
    step_id: step.id,
    mode: mode.mode,
    strategy: then,
    parameters: { errors, retry, notify, fallback },
    success_criteria: retry ? `An attempt succeeds; or else ${ending}` : `Then ${ending}`,
  };
  return { ...strategy, on_error: isRule ? onErrorYaml(strategy) : '' };
}
