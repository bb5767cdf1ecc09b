import { canonicalJson } from '../../contract/data/json';
import type { ActionStep } from '../../contract/manifest/manifest';
import { actionStepAt } from '../../contract/manifest/paths';
import type { Traced } from '../trace';
import { wasSeen } from './found';
import type { Observed } from './observed';

const KEY = /^[\w-]{1,64}$/;

function resolutionsOf(observed: Observed, path: string, isBetween: (at: { index: number }) => boolean): string[] {
  return observed
    .facts('resolution')
    .flatMap((each) => (each.fact.path === path && isBetween(each) ? each.fact.as : []));
}

/** An undo that ignores keys is sent again only after a refusal, or once a person has found that it did nothing. */
function* repeatedUndos(observed: Observed, calls: readonly Traced<'call'>[]): Iterable<string> {
  const undos = calls.filter(({ endpoint }) => endpoint?.isUndo && !endpoint.honoursKeys);
  for (const [number, { path, request, index: now }] of undos.entries()) {
    const previous = undos[number - 1];
    if (previous?.verdict !== 'unknown' || previous.request.context.undoing?.key !== request.context.undoing?.key)
      continue;
    if (resolutionsOf(observed, path, ({ index }) => index > previous.index && index < now).length === 0)
      yield `${request.action.name} ignores keys, and was sent again for ${path} while its outcome was unknown.`;
  }
}

function isSameRequest(one: Traced<'call'>, other: Traced<'call'>): boolean {
  return (
    (one.request.input === other.request.input ||
      canonicalJson(one.request.input) === canonicalJson(other.request.input)) &&
    one.sent.bare?.text === other.sent.bare?.text
  );
}

function ownerOf({ phase, path }: Traced<'call'>): string {
  return phase === 'do' ? path : `the undo of ${path}`;
}

function* repeatsOf(observed: Observed, step: ActionStep, calls: readonly Traced<'call'>[]): Iterable<string> {
  const ofStep = calls.filter((call) => call.phase === 'do');
  for (const [number, call] of ofStep.entries()) {
    const previous = ofStep[number - 1];
    if (!previous || step.until) continue;
    const { path, request } = call;
    const isBetween = ({ index }: { index: number }): boolean => index > previous.index && index < call.index;
    const people = observed.events.filter((event) => event.is === 'person' && event.path === path && isBetween(event));
    const resolved = resolutionsOf(observed, path, isBetween);
    if (request.context.key !== previous.request.context.key) {
      const isUndone =
        resolved.includes('undone') ||
        calls.some((undo) => undo.phase === 'undo' && undo.verdict === 'done' && isBetween(undo));
      const hasNoEffect = step.effect.kind === 'read-only' && people.length > 0;
      if (!isUndone && !hasNoEffect) yield `${path} was tried again with another key, and had not been undone.`;
      continue;
    }
    const isCleared = resolved.includes('not-done') || wasSeen(observed, 'miss', previous, call.index);
    if (!step.idempotent && previous.verdict !== 'rejected' && !isCleared)
      yield `${path} is not idempotent, and was tried again while its outcome was not known to be "no".`;
    const isFinished = observed
      .facts('end')
      .some(
        (end) => end.fact.path === path && end.fact.phase === 'do' && end.fact.outcome === 'done' && isBetween(end),
      );
    if (isFinished) yield `${path} had finished, and ran again.`;
  }
}

/** G4: one key and one input for every attempt, in every round, and no second effect. */
export function* once(observed: Observed): Iterable<string> {
  const firstByKey = new Map<string, Traced<'call'>>();
  for (const call of observed.calls) {
    const { key } = call.request.context;
    const [owner, first] = [ownerOf(call), firstByKey.get(key)];
    if (!KEY.test(key)) yield `The key of ${owner} is not 1 to 64 URL-safe characters.`;
    if (!first) firstByKey.set(key, call);
    else if (ownerOf(first) !== owner) yield `One key went to both ${ownerOf(first)} and ${owner}.`;
    else if (!isSameRequest(first, call)) yield `One key went with two inputs to ${owner}.`;
  }
  for (const [path, calls] of observed.callsByPath) {
    const step = actionStepAt(observed.manifest, path);
    if (step && calls.length > 1) yield* [...repeatsOf(observed, step, calls), ...repeatedUndos(observed, calls)];
  }
  for (const { path, step, copies, reversals } of observed.effects) {
    if (copies > 1) yield `${path} took effect ${copies} times.`;
    if (reversals > 1)
      yield `${path} was ${step.effect.kind === 'irreversible' ? 'mitigated' : 'undone'} ${reversals} times.`;
  }
}
