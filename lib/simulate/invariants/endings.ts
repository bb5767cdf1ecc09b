import { authoredUndo } from '../../contract/manifest/lookup';
import type { Closing } from '../../ledger/facts';
import { actionStepAt } from '../world';
import type { Observed } from './observed';

/** Whether anything happened, seen from outside, that entitles a round to give up. */
function hadCause(observed: Observed, closing: Closing, index: number): boolean {
  const { manifest, events } = observed;
  const isOutOfReach = closing.leftovers.some(({ path }) => {
    const step = actionStepAt(manifest, path);
    return step?.pastPivot || (step?.effect.kind === 'choose' && !authoredUndo(step));
  });
  return (
    isOutOfReach ||
    observed.effects.some(({ step }) => step.pivot) ||
    events.some((event) => {
      if (event.index > index) return false;
      if (event.is === 'call') return event.phase === 'verify' || (event.phase !== 'do' && event.verdict !== 'done');
      if (event.is === 'model') return !event.isValid;
      if (event.is === 'fault') {
        const { kind, at } = event.fault;
        // An attempt that dies counts against its undo's retries, and an answer that is lost lets the gate expire.
        return kind === 'throttled' || at === 'gate:plan' || /^write:(job|plan\/|.*\/undo\/)/.test(at);
      }
      if (event.is !== 'fact') return false;
      const { fact } = event;
      return fact.type === 'undo-failure' || (fact.type === 'plan' && fact.modelProblem !== undefined);
    })
  );
}

/** G5: whatever happens, the run comes to one of its four endings; and it gives up only with cause. */
export function* everyEndingCovered(observed: Observed): Iterable<string> {
  const { report } = observed;
  if (report?.outcome === 'waiting' || report?.outcome === 'running')
    yield `The run never closed: it is still ${report.outcome}.`;
  else if (report && report.waiting.length > 0)
    yield `The run closed with its gate at ${report.waiting[0]?.path} open.`;
  for (const { fact, index } of observed.facts('closing')) {
    if (fact.outcome !== 'needs-attention' || hadCause(observed, fact, index)) continue;
    const { path, reason } = fact.leftovers.find((leftover) => !leftover.declared) ?? {};
    yield `The rollback gave up although nothing stood in its way. ${path}: ${reason}`;
  }
}

/** Short of a pivot, no step begins once the deadline has passed. */
export function* withinDeadline(observed: Observed): Iterable<string> {
  const deadlineAtMs = observed.state?.opening?.deadlineAtMs;
  if (!deadlineAtMs || observed.facts('verdict').some(({ fact }) => fact.direction === 'forward')) return;
  for (const { fact, index } of observed.facts('begin')) {
    if (fact.phase !== 'do' || fact.atMs < deadlineAtMs) continue;
    const calls = observed.callsByPath.get(fact.path) ?? [];
    if (calls.some((call) => call.phase === 'do' && call.index > index)) yield `${fact.path} began after the deadline.`;
  }
}
