import { groupedBy } from '../contract/data/grouped';
import { findStep } from '../contract/manifest/lookup';
import type { Manifest } from '../contract/manifest/manifest';
import { parsePath } from '../contract/manifest/paths';
import type { StepStanding } from '../runtime/protocol/step-standing';

const MANY_ITEMS = 100;
const SHOWN_AT_EACH_END = 10;

function byStep(paths: Iterable<string>): Map<string, string[]> {
  return groupedBy(paths, (path) => parsePath(path).id);
}

/**
 * The paths that a long prompt can do without: the middle items of a step that ran very often, in a loop where nothing
 * is to be chosen. `paths` are in the order of running.
 */
export function middleItems(manifest: Manifest, live: readonly StepStanding[], paths: readonly string[]): Set<string> {
  const choosing = new Set(live.flatMap(({ step }) => (step.effect.kind === 'choose' ? [step.id, ...step.loops] : [])));
  return new Set(
    [...byStep(paths)].flatMap(([id, items]) => {
      const isKept = items.length <= MANY_ITEMS || choosing.has(findStep(manifest, id)?.loops.at(-1) ?? id);
      return isKept ? [] : items.slice(SHOWN_AT_EACH_END, -SHOWN_AT_EACH_END);
    }),
  );
}

/** By step id, how many of its items are among these paths. */
export function countsOf(paths: Iterable<string>): Record<string, number> {
  return Object.fromEntries([...byStep(paths)].map(([id, items]) => [id, items.length]));
}
