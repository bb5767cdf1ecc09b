import { stepOf, stepsWithin } from '../../contract/manifest/lookup';
import type { Manifest, Step } from '../../contract/manifest/manifest';
import { actionStepAt } from '../../contract/manifest/paths';
import { isOfMachinery } from '../faults/scenario';
import type { Observed } from './observed';

/** A cancel may lose to a pivot's attempt that begins this soon after it. */
const RACE_MS = 5000;

const pivots = new WeakMap<Manifest, Set<string>>();

function withReplacements(manifest: Manifest, step: Step): Step[] {
  const fallbacks = step.onError.flatMap(({ fallback }) => (fallback ? stepOf(manifest, fallback) : []));
  return [...stepsWithin(manifest, step), ...fallbacks.flatMap((each) => withReplacements(manifest, each))];
}

/** Ids of the steps that there is no way back from: a pivot, what takes its place, and a later step with no undo. */
export function pivotsIn(manifest: Manifest): ReadonlySet<string> {
  const isPivot = (step: Step): boolean => step.kind === 'action' && step.pivot;
  const known =
    pivots.get(manifest) ??
    new Set(
      [
        ...manifest.steps.filter(isPivot).flatMap((step) => withReplacements(manifest, step)),
        ...manifest.steps.filter((step) => step.kind === 'action' && step.effect.kind === 'unstated'),
      ].map(({ id }) => id),
    );
  pivots.set(manifest, known);
  return known;
}

/** Attempts that may hold the run to its course, each with the place of the proof, if any, that it did nothing. */
function pivotAttempts(observed: Observed): { path: string; index: number; atMs: number; refutedAt: number }[] {
  const { manifest } = observed;
  return observed.facts('begin').flatMap(({ fact: { path, phase, attempt, atMs }, index }) => {
    const step = actionStepAt(manifest, path);
    const isFinal =
      step && (pivotsIn(manifest).has(step.id) || (step.pastPivot && step.effect.kind === 'irreversible'));
    if (!isFinal || phase !== 'do') return [];
    const end = observed
      .facts('end')
      .find(({ fact }) => fact.path === path && fact.phase === phase && fact.attempt === attempt);
    const isRefuted = end?.fact.outcome === 'rejected' || end?.fact.outcome === 'fenced';
    return [{ path, index, atMs, refutedAt: isRefuted ? end.index : Number.POSITIVE_INFINITY }];
  });
}

/** Once a pivot has happened, no rollback undoes anything. */
export function* forwardPastPivot(observed: Observed): Iterable<string> {
  const { manifest, calls, effects } = observed;
  for (const { path, step, landedAt, removedAt = Number.POSITIVE_INFINITY } of effects) {
    if (!pivotsIn(manifest).has(step.id)) continue;
    const isPast = ({ index }: { index: number }): boolean => index > landedAt && index < removedAt;
    const undo = calls.find((call) => call.round && isPast(call));
    if (undo) yield `${undo.path} was undone after ${path}, which is or counts as a pivot, had taken effect.`;
    else if (observed.facts('plan').some((plan) => isPast(plan) && !plan.fact.halted))
      yield `A rollback began after ${path}, which is or counts as a pivot, had taken effect.`;
  }
}

/** A cancel is refused only by a commit, or by a pivot that may have happened. */
export function* cancellable(observed: Observed): Iterable<string> {
  // A function that is cut short may have claimed the way forward, and never used it.
  if (observed.scenario.faults.some((fault) => fault.kind !== 'cancel' && isOfMachinery(fault))) return;
  for (const refusal of observed.events) {
    if (refusal.is !== 'cancel' || refusal.isAccepted) continue;
    const isDecided = observed
      .facts('verdict')
      .some(({ fact, index }) => fact.direction !== 'forward' && index < refusal.index);
    const isHeld = pivotAttempts(observed).some(
      ({ atMs, refutedAt }) => atMs <= refusal.atMs + RACE_MS && refutedAt > refusal.askedAt,
    );
    if (!isDecided && !isHeld) yield 'A cancel was refused, although no pivot can have happened.';
  }
}

/** While no pivot can have happened, no step begins once the deadline has passed. */
export function* withinDeadline(observed: Observed): Iterable<string> {
  const deadlineAtMs = observed.state?.opening?.deadlineAtMs;
  if (!deadlineAtMs) return;
  for (const { fact, index } of observed.facts('begin')) {
    if (fact.phase !== 'do' || fact.atMs < deadlineAtMs) continue;
    if (!observed.callsByPath.get(fact.path)?.some((call) => call.phase === 'do' && call.index > index)) continue;
    const earlier = pivotAttempts(observed).filter((attempt) => attempt.index < index);
    // The way forward may be won in time, and the attempt that it was won for begin only after the deadline.
    const isWon = observed
      .facts('verdict')
      .some(
        (verdict) =>
          verdict.fact.direction === 'forward' &&
          verdict.fact.atMs < deadlineAtMs &&
          earlier.every((attempt) => attempt.index < verdict.index),
      );
    if (!isWon && earlier.every(({ refutedAt }) => refutedAt < index)) yield `${fact.path} began after the deadline.`;
  }
}
