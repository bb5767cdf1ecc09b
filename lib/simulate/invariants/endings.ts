import { HANDED_OVER, Steering } from '../../contract/errors';
import { authoredUndo, undoCalls } from '../../contract/manifest/lookup';
import { actionStepAt } from '../../contract/manifest/paths';
import { JOB_ANSWERED } from '../../contract/targets';
import type { Closing } from '../../ledger/facts';
import { readsOutput } from '../calls/endpoints';
import { wasSeen } from './found';
import type { Observed } from './observed';
import { pivotsIn } from './pivots';

/** Whether a person's answer to a plan was on its way to the ledger. The sweeper is told before the decision is written. */
function wasAnsweringPlan({ events }: Observed, index: number): boolean {
  const last = events.findLast((event) => event.index < index && (event.is === 'person' || event.is === 'fact'));
  return last?.is === 'person' && last.gate?.startsWith('plan') === true;
}

/** Whether anything happened, seen from outside, that entitles a round to give up. */
function hadCause(observed: Observed, closing: Closing, index: number): boolean {
  const { manifest, events } = observed;
  const isOutOfReach = closing.leftovers.some(({ path }) => {
    const step = actionStepAt(manifest, path);
    if (!step) return false;
    const hasOutput = observed.state?.steps.get(path)?.attempts.some(({ end }) => end?.output !== undefined);
    const lacksOutput = !hasOutput && undoCalls(step).some((call) => readsOutput(call.with?.value, step));
    return (
      step.pastPivot ||
      pivotsIn(manifest).has(step.id) ||
      lacksOutput ||
      (step.effect.kind === 'choose' && !authoredUndo(step))
    );
  });
  return (
    isOutOfReach ||
    observed.effects.some(({ step }) => pivotsIn(manifest).has(step.id)) ||
    events.some((event) => {
      if (event.index > index) return false;
      if (event.is === 'call' && event.phase === 'find') return event.fault?.startsWith('stale-hit') === true;
      if (event.is === 'call')
        return (
          event.phase === 'verify' ||
          (event.phase !== 'do' && (event.verdict !== 'done' || wasSeen(observed, 'hit', event, index)))
        );
      if (event.is === 'model') return !event.isValid;
      if (event.is === 'fault') {
        const { kind, at } = event.fault;
        // An attempt that dies counts against its undo's retries, and an answer that is lost lets the gate expire.
        return (
          kind === 'throttled' ||
          kind.startsWith('deploy') ||
          at === 'gate:plan' ||
          (at.startsWith('write:work/due') && wasAnsweringPlan(observed, event.index)) ||
          /^write:(job|plan\/|.*\/undo\/)/.test(at)
        );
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

const STEERING_ERROR = new RegExp(`^(${[...Object.values(Steering), JOB_ANSWERED, HANDED_OVER].join('|')})\\b`);

/** The errors by which the runtime steers its machine are never why a step or a run failed. */
export function* noSteeringCause({ events }: Observed): Iterable<string> {
  for (const event of events) {
    const failure = event.is === 'fact' && 'failure' in event.fact ? event.fact.failure : undefined;
    if (failure && STEERING_ERROR.test(failure.error))
      yield `${failure.step ?? 'The run'} failed with ${failure.error}, which is internal and matches no rule.`;
  }
}

/** Nobody's answer is not a yes: no rule of an enclosing block goes on after an escalation has expired. */
export function* expiryEndsTheRun(observed: Observed): Iterable<string> {
  if (observed.facts('closing')[0]?.fact.outcome !== 'committed') return;
  for (const { fact } of observed.facts('decision'))
    if (fact.choice === 'expired' && fact.gate.startsWith('escalation'))
      yield `The run committed after the escalation of ${fact.path} had expired.`;
}
