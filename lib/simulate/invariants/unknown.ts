import { Errors } from '../../contract/errors';
import { undoCalls } from '../../contract/manifest/lookup';
import { actionStepAt } from '../../contract/manifest/paths';
import { wasSeen } from './found';
import type { Observed } from './observed';

/** G2: only a refusal or a `find` proves that nothing happened, and whatever may have happened is undone. */
export function* unknownIsNotNo(observed: Observed): Iterable<string> {
  const { manifest, report, callsByPath } = observed;
  const rows = new Map(report?.steps.map((row) => [row.path, row]));
  for (const [path, calls] of callsByPath) {
    const step = actionStepAt(manifest, path);
    if (!step || step.effect.kind === 'read-only') continue;
    if (observed.facts('resolution').some(({ fact }) => fact.path === path)) continue;
    const undone = new Set(calls.flatMap((call) => (call.verdict === 'done' ? call.request.context.undoing?.key : [])));
    const open = calls.find(
      (call) =>
        call.phase === 'do' &&
        call.verdict !== 'rejected' &&
        !undone.has(call.request.context.key) &&
        !wasSeen(observed, 'miss', call),
    );
    const how = open?.error ? `ended in ${open.error}` : 'succeeded';
    const isCovered = manifest.steps.some((other) => other.kind === 'action' && other.supersedes === step.id);
    if (open && rows.get(path)?.status === 'not-done') yield `${path} is reported as not-done, and a call of it ${how}`;
    else if (open && report?.outcome === 'rolled-back' && !isCovered)
      yield `${path} was never undone, and a call of it ${how}`;

    for (const { request } of calls) {
      const { undoing } = request.context;
      const own = undoing && calls.filter((call) => call.phase === 'do' && call.request.context.key === undoing.key);
      if (own?.length === 0) {
        // An attempt that died between its begin and its call is unknown too, and was never seen here.
        if (calls.some((call) => call.phase === 'do') && undoing?.status === 'done')
          yield `The undo of ${path} was given a key that the step never ran with.`;
      } else if (
        undoing?.status === 'done' &&
        !own?.some((call) => call.verdict === 'done' || wasSeen(observed, 'hit', call))
      )
        yield `The undo of ${path} was told that the step was done, and no call of it succeeded.`;
    }
  }
}

/** A conflict that follows an unknown attempt only says that the target is still at work, so it ends no step early. */
export function* conflictIsAskedAgain(observed: Observed): Iterable<string> {
  for (const { path, endpoint, isConflict, error, index } of observed.calls) {
    if (!isConflict || !endpoint || endpoint.isUndo || endpoint.step.onError.some((rule) => rule.retry)) continue;
    const attempts = observed.state?.steps.get(path)?.attempts ?? [];
    const isCause = [...observed.facts('seal'), ...observed.facts('verdict')].some(
      ({ fact, index: at }) => at > index && fact.failure?.step === path && error?.startsWith(`${fact.failure.error}:`),
    );
    if (isCause && attempts.length < endpoint.call.retry.attempts)
      yield `${path} failed on a conflict with its own earlier request, and had attempts left.`;
  }
}

/** An undo's `with` can be evaluated, with or without the step's output. Made-up data proves nothing either way. */
export function* undosCanRun(observed: Observed): Iterable<string> {
  const { manifest, stubs, state } = observed;
  for (const { fact } of observed.facts('undo-failure')) {
    const step = actionStepAt(manifest, fact.path);
    const hasOutput = state?.steps.get(fact.path)?.attempts.some(({ end }) => end?.output !== undefined);
    // The run is right to hold back an undo that would go to another target, or that a lost output leaves nothing to name.
    const { error } = fact.failure;
    if (error === Errors.definitionChanged || (error === Errors.invalidRequest && !hasOutput)) continue;
    const isMadeUp =
      step &&
      undoCalls(step).some((call) => {
        const read = call.with && {
          ...call.with,
          uses: call.with.uses.filter((name) => hasOutput || name !== 'output'),
        };
        return stubs.readsMadeUp(read, step);
      });
    if (!isMadeUp) yield `The undo of ${fact.path} could not run: ${fact.failure.error}: ${fact.failure.message}`;
  }
}
