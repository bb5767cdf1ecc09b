import { formatDuration } from '../../contract/data/durations';
import type { FaultKind } from '../faults/scenario';
import type { Observed } from './observed';

/** The ordinary ways for a step to fail. After one of them, only the saga's own settings make its rollback slow. */
const ORDINARY: readonly FaultKind[] = ['reject', 'outage', 'outage-after', 'named', 'late', 'miss', 'refuse', 'undo'];

/** How long each rollback took, from its verdict to its closing. */
export function rollbackTimes(observed: Observed): { round: number; ms: number }[] {
  return observed.facts('verdict').flatMap(({ fact: verdict }) => {
    const closing = observed.facts('closing').find(({ fact }) => fact.round === verdict.round)?.fact;
    return closing && verdict.direction === 'rollback'
      ? [{ round: verdict.round, ms: closing.atMs - verdict.atMs }]
      : [];
  });
}

/** One ordinary failure, and at most one passing error of an undo. */
function isOrdinary({ scenario }: Observed): boolean {
  const [first, second, ...more] = scenario.faults;
  const isPlain = !first || (ORDINARY.includes(first.kind) && !/:undo$|^gate:plan$|^verify:/.test(first.at));
  const isPassing = !second || (second.kind === 'error' && second.at.endsWith(':undo'));
  return scenario.order === 0 && isPlain && isPassing && more.length === 0;
}

/** An ordinary rollback fits in the `rto`. Any other may overrun it, and then a person is told. */
export function* withinRto(observed: Observed): Iterable<string> {
  const { rtoMs } = observed.manifest;
  if (rtoMs === undefined) return;
  for (const { ms } of rollbackTimes(observed)) {
    if (ms <= rtoMs) continue;
    const overrun = `The rollback took ${formatDuration(ms)}, and the rto is ${formatDuration(rtoMs)}`;
    if (!observed.events.some((event) => event.is === 'notice' && event.notice.kind === 'rto'))
      yield `${overrun}. Nobody was told.`;
    else if (isOrdinary(observed)) yield `${overrun}. Raise rto, or shorten settle or the undo's retry interval.`;
  }
}
