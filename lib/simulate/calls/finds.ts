import type { CallRequest } from '../../runtime/core/ports';
import type { FaultKind } from '../faults/scenario';
import type { Stage } from '../stage';
import { missing } from '../stand-ins/stubs';
import type { Traced } from '../trace';
import { type Effect, isLive, type World } from '../world/world';
import { systemOf } from './versions';

/** The latest effect under the key that a `find` asks about, whether or not it is still there. */
export function soughtBy(world: World, { action, context }: CallRequest): Effect | undefined {
  return world
    .effectsOf(context.step)
    .findLast(({ request }) => request.key === context.key && request.system === systemOf(action.target));
}

/** The step's output, unless that would read as "none". */
export function hitOn({ answer, isDeclined }: Pick<Effect, 'answer' | 'isDeclined'>): unknown {
  if (isDeclined) return missing(answer);
  const isTelling = Array.isArray(answer) ? answer.length > 0 : (answer ?? false) !== false;
  return isTelling ? answer : {};
}

/** `settle` bounds a request's lateness and the index's lag together. */
function isIndexed({ trace, clock }: Stage, { step, landedAt, request }: Effect): boolean {
  const sent = trace.events.findLast(
    (event): event is Traced<'call'> =>
      event.is === 'call' &&
      event.index < landedAt &&
      event.phase === 'do' &&
      event.verdict !== 'rejected' &&
      !event.isConflict &&
      event.sent.key === request.key,
  );
  const landedAtMs = trace.events[landedAt]?.atMs ?? 0;
  return clock.now() >= Math.min(landedAtMs, sent ? sent.atMs + sent.request.timeoutMs : 0) + step.settleMs;
}

/** The wrong answers that a search index may give just now. */
export function staleAnswers(stage: Stage, request: CallRequest): FaultKind[] {
  const effect = soughtBy(stage.world, request);
  if (!effect) return [];
  if (!isLive(effect)) return ['stale-hit', 'stale-hits'];
  return isIndexed(stage, effect) ? [] : ['stale-miss'];
}

/** What the books show to a `find`: the effect, or nothing. */
export function shownTo(stage: Stage, request: CallRequest, fault?: FaultKind): Effect | undefined {
  const effect = soughtBy(stage.world, request);
  const isStale = fault !== undefined && staleAnswers(stage, request).includes(fault);
  return effect && isLive(effect) !== isStale ? effect : undefined;
}
