import type { Slot } from '../routes';
import { followUps, undoCalls } from './lookup';
import type { Manifest, Step } from './manifest';

/** One link of the machine's undo chain: a Task for a plain step, or a Map where the ledger decides how many and which. */
export interface UndoUnit {
  /** The field of the planner's answer that holds this unit's work. */
  readonly slot: Slot;
  /** The id that names the state; absent where all undos share one unit. */
  readonly id?: string;
  readonly single: boolean;
  readonly steps: Step[];
}

const cache = new WeakMap<readonly Step[], UndoUnit[]>();

/** The chain in the order of undoing. The compiler lays it out and the planner fills it, so both ask here. */
export function undoUnits(manifest: Pick<Manifest, 'steps' | 'rollback'>): UndoUnit[] {
  const known = cache.get(manifest.steps);
  if (known) return known;
  const units: UndoUnit[] = [];
  const together = manifest.rollback.order === 'parallel';
  for (const step of manifest.steps.toReversed()) {
    const calls = undoCalls(step);
    if (calls.length === 0) continue;
    const id = together ? undefined : (step.loops[0] ?? step.id);
    const last = units.at(-1);
    if (last && last.id === id) last.steps.push(step);
    else
      units.push({
        slot: `u${units.length}`,
        id,
        single: id === step.id && followUps(step).length === 1,
        steps: [step],
      });
  }
  cache.set(manifest.steps, units);
  return units;
}
