import type { Traced } from '../trace';
import type { Observed } from './observed';

/** Whether a `find` gave this answer about a call's key, after the call and before the event at `before`. */
export function wasSeen(
  { finds }: Observed,
  answer: 'hit' | 'miss',
  { request: { context }, index }: Traced<'call'>,
  before = Number.POSITIVE_INFINITY,
): boolean {
  const key = context.undoing?.key ?? context.key;
  return finds.some(
    (find) => find.saw === answer && find.sent.key === key && find.index > index && find.index < before,
  );
}

/** G1: a step that is reported as confirmed is gone, and its `find` has said so. */
export function* confirmedIsGone({ report, live, finds }: Observed): Iterable<string> {
  for (const { path, confirmed, settledByFind } of report?.steps ?? []) {
    if (!confirmed && !settledByFind) continue;
    const answers = finds.flatMap((find) => (find.path === path && find.saw) || []);
    if (confirmed && live.some((effect) => effect.path === path))
      yield `${path} is reported as confirmed while its effect is live.`;
    else if (confirmed && !answers.includes('miss')) yield `${path} is reported as confirmed, and no find missed it.`;
    else if (answers.length === 0) yield `${path} is reported as settled by its find, which never answered.`;
  }
}
