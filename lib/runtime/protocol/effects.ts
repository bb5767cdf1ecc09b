import type { Json } from '../../contract/data/json';
import type { AttemptResult, End, Fact, Late, Resolution } from '../../ledger/facts';
import type { Attempt, StepState } from '../../ledger/fold';

// What a step's own attempts prove. `undos.ts` says the same of its undos.

export type EffectStatus = 'done' | 'not-done' | 'unknown';

export function resultOf(attempt: Attempt): Fact<End | Late> | undefined {
  return attempt.late ?? attempt.end;
}

/** One that has not ended may yet do anything. */
export function outcomeOf(attempt: Attempt): AttemptResult['outcome'] {
  return resultOf(attempt)?.outcome ?? 'unknown';
}

export function succeeded(attempt: Attempt): boolean {
  return outcomeOf(attempt) === 'done';
}

export function wasCalled(attempt: Attempt): boolean {
  return attempt.end?.outcome !== 'fenced';
}

/** How often a person has had the step retried. */
export function takeOf(step: StepState): number {
  return step.retakes.length;
}

/** How many of those retries followed an undo, and so have a new key. */
export function generationOf(step: StepState): number {
  return step.retakes.filter((retake) => retake.undone).length;
}

export function lateCount(step: StepState): number {
  return step.attempts.reduce((sum, { lateReports = 0 }) => sum + lateReports, 0);
}

/** The attempts made with the step's present key. */
export function presentAttempts(step: StepState): readonly Attempt[] {
  if (step.retakes.length === 0) return step.attempts;
  return step.attempts.slice(step.retakes.findLast((retake) => retake.undone)?.afterAttempt ?? 0);
}

/** A person's latest word, unless a new key, a late effect or, for `undone`, a new attempt has overtaken it. */
export function resolutionOf(step: StepState): Fact<Resolution> | undefined {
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
  if (attempts.some(succeeded)) return 'done';
  return attempts.some((attempt) => outcomeOf(attempt) === 'unknown') ? 'unknown' : 'not-done';
}

export function doneResult(step: StepState): AttemptResult | undefined {
  const attempt = presentAttempts(step).findLast(succeeded);
  const result = attempt && resultOf(attempt);
  const resolution = resolutionOf(step);
  if (resolution?.as !== 'done') return effectOf(step) === 'done' ? result : undefined;
  return { outcome: 'done', output: resolution.output ?? result?.output ?? null };
}

export function recordedOutput(step: StepState): Json | undefined {
  return doneResult(step)?.output;
}

/** The attempt that holds the key, the input and the target that the step ran with. */
export function lastCalled(step: StepState): Attempt | undefined {
  return presentAttempts(step).findLast(wasCalled);
}

/** When no request of these attempts can arrive any more, however early its error came; 0 if none is unknown. */
export function quietAtMs(attempts: readonly Attempt[], settleMs: number): number {
  return attempts.reduce((latest, { begin, end }) => {
    if (end && (end.outcome !== 'unknown' || end.isQuiet)) return latest;
    // A begin is stamped before it is written and fenced, so its request may have left well after that.
    const sentByMs = Math.min(end?.atMs ?? Number.POSITIVE_INFINITY, begin.leaseEndsAtMs - begin.timeoutMs);
    return Math.max(latest, sentByMs + begin.timeoutMs + settleMs);
  }, 0);
}

/** A person found the step not done and retried it, on a target that does not merge the two by their key. */
export function hasActedTwice(step: StepState, isIdempotent: boolean): boolean {
  return !isIdempotent && presentAttempts(step).filter(succeeded).length > 1;
}

/** An effect landed under a key that had been undone and replaced, so no undo will find it. */
export function hasStrayEffect(step: StepState): boolean {
  const retake = step.retakes.findLast((each) => each.undone);
  if (!retake) return false;
  return step.attempts.slice(0, retake.afterAttempt).some(({ begin, late }) => {
    const undo = step.undos.findLast((each) => each.begin.undoes === begin.key && each.end?.outcome === 'done');
    return late && (!undo || undo.begin.atMs <= late.atMs);
  });
}
