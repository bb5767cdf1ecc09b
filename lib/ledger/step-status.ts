import type { Json } from '../contract/data/json';
import type { AttemptResult } from './facts';
import type { Attempt, StepState } from './fold';

export type EffectStatus = 'done' | 'not-done' | 'unknown';

export function resultOf(attempt: Attempt): AttemptResult | undefined {
  return attempt.late ?? attempt.end;
}

export function wasCalled(attempt: Attempt): boolean {
  return attempt.end?.outcome !== 'fenced';
}

export function takeOf(step: StepState): number {
  return step.retakes.length;
}

export function generationOf(step: StepState): number {
  return step.retakes.filter((retake) => retake.undone).length;
}

export function lateCount(step: StepState): number {
  return step.attempts.reduce((sum, { late, lateReports = 1 }) => sum + (late ? lateReports : 0), 0);
}

/** The attempts made with the step's present key. */
export function presentAttempts(step: StepState): Attempt[] {
  return step.attempts.slice(step.retakes.findLast((retake) => retake.undone)?.afterAttempt ?? 0);
}

/** A person's latest finding, unless a new key, a late effect or, for `undone`, a new attempt has overtaken it. */
export function resolutionOf(step: StepState): StepState['resolutions'][number] | undefined {
  const resolution = step.resolutions.at(-1);
  if (!resolution || resolution.lateSeen < lateCount(step)) return undefined;
  if (resolution.as === 'undone' && step.attempts.slice(resolution.afterAttempt).some(wasCalled)) return undefined;
  return resolution.afterAttempt > step.attempts.length - presentAttempts(step).length ? resolution : undefined;
}

/** Unknown is not "no": a step is not done only if every attempt was fenced or rejected, or a person found so. */
export function effectOf(step: StepState): EffectStatus {
  const resolution = resolutionOf(step);
  if (resolution?.as === 'done') return 'done';
  const attempts = resolution?.as === 'not-done' ? step.attempts.slice(resolution.afterAttempt) : presentAttempts(step);
  const outcomes = attempts.map((attempt) => resultOf(attempt)?.outcome ?? 'unknown');
  if (outcomes.includes('done')) return 'done';
  return outcomes.includes('unknown') ? 'unknown' : 'not-done';
}

export function doneResult(step: StepState): AttemptResult | undefined {
  const result = presentAttempts(step)
    .map(resultOf)
    .findLast((each) => each?.outcome === 'done');
  const resolution = resolutionOf(step);
  if (resolution?.as !== 'done') return effectOf(step) === 'done' ? result : undefined;
  return { outcome: 'done', output: resolution.output ?? result?.output ?? null };
}

export function recordedOutput(step: StepState): Json | undefined {
  return doneResult(step)?.output;
}

/** The attempt that holds the key and the input that the step ran with. */
export function lastCalled(step: StepState): Attempt | undefined {
  return presentAttempts(step).findLast(wasCalled);
}

/** The undo attempts against the step's present key. */
export function presentUndos(step: StepState): Attempt[] {
  const key = lastCalled(step)?.begin.key;
  return step.undos.filter((undo) => undo.begin.undoes === key);
}

/** A begin is stamped before it is written and fenced, so its request may have left well after that. */
function sentByMs({ begin, end }: Attempt): number {
  return Math.min(end?.atMs ?? Number.POSITIVE_INFINITY, begin.leaseEndsAtMs - begin.timeoutMs);
}

/** When a request of an unknown attempt can no longer arrive; 0 where there is no such wait. */
export function quietAtMs(step: StepState, settleMs: number): number {
  if (settleMs === 0) return 0;
  const unknown = presentAttempts(step).filter(({ end }) => (end?.outcome ?? 'unknown') === 'unknown');
  return Math.max(0, ...unknown.map((attempt) => sentByMs(attempt) + attempt.begin.timeoutMs + settleMs));
}

/** An undo counts only if it began after the last moment at which the effect could have landed. */
export function isUndone(step: StepState, settleMs: number): boolean {
  if (resolutionOf(step)?.as === 'undone') return true;
  const undo = presentUndos(step).findLast((each) => resultOf(each)?.outcome === 'done');
  if (!undo) return false;
  return (undo.begin.lateSeen ?? 0) >= lateCount(step) && undo.begin.atMs >= quietAtMs(step, settleMs);
}

/** An effect landed under a key that had been undone and replaced, so no undo will find it. */
export function hasStrayEffect(step: StepState): boolean {
  const retake = step.retakes.findLast((each) => each.undone);
  if (!retake || step.resolutions.at(-1)?.lateSeen === lateCount(step)) return false;
  return step.attempts.slice(0, retake.afterAttempt).some(({ begin, late }) => {
    const undo = step.undos.findLast((each) => each.begin.undoes === begin.key && each.end?.outcome === 'done');
    return late && (!undo || undo.begin.atMs <= late.atMs);
  });
}
