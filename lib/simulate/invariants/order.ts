import { stepOf } from '../../contract/manifest/lookup';
import type { Manifest, Step } from '../../contract/manifest/manifest';
import { parsePath } from '../../contract/manifest/paths';
import { isPlanApproved } from './gated';
import type { Observed } from './observed';

const lineages = new WeakMap<Manifest, Map<string, Step[]>>();

/** Each step with the blocks around it, outermost first. A fallback stands where the step that it replaces does. */
function lineagesOf(manifest: Manifest): Map<string, Step[]> {
  const known = lineages.get(manifest) ?? new Map<string, Step[]>();
  function add(id: string, around: readonly Step[], place = stepOf(manifest, id)): void {
    const step = stepOf(manifest, id);
    const lineage = place === step ? [...around, step] : [...around, { ...step, position: place.position }];
    known.set(id, lineage);
    for (const inner of 'steps' in step ? step.steps : []) add(inner, lineage);
    for (const { fallback } of step.onError) if (fallback) add(fallback, around, place);
  }
  if (known.size === 0) for (const id of manifest.root) add(id, []);
  lineages.set(manifest, known);
  return known;
}

/** Whether two steps are in different branches, or in different items of a loop that runs several at once. */
function runSideBySide(manifest: Manifest, one: string, other: string): boolean {
  const [a, b] = [parsePath(one), parsePath(other)];
  const [ofA = [], ofB = []] = [lineagesOf(manifest).get(a.id), lineagesOf(manifest).get(b.id)];
  for (const [depth, block] of ofA.entries()) {
    if (block.id !== ofB[depth]?.id) return false;
    if (block.kind === 'parallel' && ofA[depth + 1]?.position !== ofB[depth + 1]?.position) return true;
    if (block.kind === 'loop' && a.indices[block.loops.length] !== b.indices[block.loops.length])
      return block.concurrency > 1;
  }
  return false;
}

/** A plan may leave a step to a person. Like an irreversible one, it is crossed only once someone has approved that. */
function isLeftToPeople(observed: Observed, path: string, before: number): boolean {
  return observed
    .facts('plan')
    .some(
      ({ fact }) =>
        fact.entries.some((entry) => entry.path === path && entry.kind === 'manual') &&
        isPlanApproved(observed, fact.round, before),
    );
}

/** G3: no step is undone while one that ran after it is still to be. */
export function* reverseOrder(observed: Observed): Iterable<string> {
  const { manifest, calls, effects } = observed;
  if (manifest.rollback.order === 'parallel') return;
  const ranAt = new Map<string, number>();
  const firstUndos = new Map<string, (typeof calls)[number]>();
  for (const call of calls) {
    const { key, undoing } = call.request.context;
    if (call.phase === 'do' && !ranAt.has(key)) ranAt.set(key, call.index);
    if (undoing && call.round && !firstUndos.has(`${call.round}/${undoing.key}`))
      firstUndos.set(`${call.round}/${undoing.key}`, call);
  }
  const halts = manifest.rollback.onUndoFailure === 'halt';
  // `continue` goes past an undo whose function cannot be invoked, and a recovery may then come back for it.
  if (!halts && observed.scenario.faults.some(({ kind, at }) => kind === 'throttled' && at.includes('Undo'))) return;
  for (const undo of firstUndos.values()) {
    const since = ranAt.get(undo.request.context.undoing?.key as string) ?? Number.POSITIVE_INFINITY;
    const overtaken = effects.find(
      ({ request: { key }, path, step, landedAt, removedAt = Number.POSITIVE_INFINITY }) => {
        if (removedAt < undo.index || (ranAt.get(key) ?? 0) <= since) return false;
        // It also goes past an undo that could not run, which another execution may then get through.
        const hasFailed = observed
          .facts('undo-failure')
          .some(({ fact, index }) => fact.path === path && index < undo.index);
        if (!halts && hasFailed) return false;
        const isUndoneLater = (firstUndos.get(`${undo.round}/${key}`)?.index ?? 0) > undo.index;
        const isPassedOver =
          halts &&
          landedAt < undo.index &&
          step.effect.kind !== 'irreversible' &&
          !isLeftToPeople(observed, path, undo.index);
        return (isUndoneLater || isPassedOver) && !runSideBySide(manifest, undo.path, path);
      },
    );
    if (overtaken) yield `${undo.path} was undone before ${overtaken.path}, which ran after it.`;
  }
}
