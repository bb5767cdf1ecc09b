import { canonicalJson } from '../../contract/data/json';
import type { ActionStep } from '../../contract/manifest/manifest';
import type { Traced } from '../trace';
import { actionStepAt } from '../world';
import type { Observed } from './observed';

const KEY = /^[\w-]{1,64}$/;

function* repeatsOf(observed: Observed, step: ActionStep, calls: readonly Traced<'call'>[]): Iterable<string> {
  const ofStep = calls.filter((call) => call.phase === 'do');
  for (const [number, call] of ofStep.entries()) {
    const previous = ofStep[number - 1];
    if (!previous || step.until) continue;
    const { path, request } = call;
    const isBetween = ({ index }: { index: number }): boolean => index > previous.index && index < call.index;
    const people = observed.events.filter((event) => event.is === 'person' && event.path === path && isBetween(event));
    if (request.context.key !== previous.request.context.key) {
      const isUndone = calls.some((undo) => undo.phase === 'undo' && undo.verdict === 'done' && isBetween(undo));
      const hasNoEffect = step.effect.kind === 'read-only' && people.length > 0;
      if (!isUndone && !hasNoEffect) yield `${path} was tried again with another key, and had not been undone.`;
      continue;
    }
    if (canonicalJson(request.input) !== canonicalJson(previous.request.input))
      yield `${path} was tried again with the same key and another input.`;
    const isCleared = people.some((event) => event.is === 'person' && event.did === 'resolves as not-done');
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

/** G4: one key for every attempt, and no second effect. */
export function* once(observed: Observed): Iterable<string> {
  const owners = new Map<string, string>();
  for (const { path, phase, request } of observed.calls) {
    const { key } = request.context;
    const owner = phase === 'do' ? path : `the undo of ${path}`;
    if (!KEY.test(key)) yield `The key of ${owner} is not 1 to 64 URL-safe characters.`;
    if ((owners.get(key) ?? owner) !== owner) yield `One key went to both ${owners.get(key)} and ${owner}.`;
    owners.set(key, owner);
  }
  for (const [path, calls] of observed.callsByPath) {
    const step = actionStepAt(observed.manifest, path);
    if (step && calls.length > 1) yield* repeatsOf(observed, step, calls);
  }
  for (const { path, copies, mitigations } of observed.effects) {
    if (copies > 1) yield `${path} took effect ${copies} times.`;
    if (mitigations > 1) yield `${path} was mitigated ${mitigations} times.`;
  }
}
