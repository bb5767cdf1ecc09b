import type { Json } from '../../contract/data/json';
import { stepOf, stepsWithin } from '../../contract/manifest/lookup';
import type { Manifest, Step } from '../../contract/manifest/manifest';
import { pathOf } from '../../contract/manifest/paths';
import { FactKeys } from '../../ledger/fact-keys';
import type { StepState } from '../../ledger/fold';
import { presentUndos, recordedOutput } from '../../ledger/step-status';
import type { Run } from '../core/run';

export type StepStates = ReadonlyMap<string, StepState>;

/** The facts of a step and of all that it contains. */
export async function readWithin(run: Run, step: Step, indices: readonly number[]): Promise<StepStates> {
  const prefixes = stepsWithin(run.manifest, step)
    .filter((inner) => inner.loops.length === step.loops.length)
    .flatMap((inner) => {
      const path = pathOf(inner, indices);
      return inner.kind === 'loop' || inner.kind === 'agent'
        ? [FactKeys.step(path), FactKeys.loopItems(path)]
        : [FactKeys.step(path)];
    });
  const parts = await Promise.all(prefixes.map((prefix) => run.ledger.read(prefix)));
  return new Map(parts.flatMap((part) => [...part.steps]));
}

/** What `$steps.<id>` is. A step that did not run, or was skipped, has the output null. */
export function outputOf(manifest: Manifest, states: StepStates, step: Step, indices: readonly number[]): Json {
  const state = states.get(pathOf(step, indices));
  if (state?.skipped) return null;
  switch (step.kind) {
    case 'action': {
      const undoneToGoOn = state && presentUndos(state).some(({ begin }) => begin.round === 0);
      return (state && !undoneToGoOn ? recordedOutput(state) : undefined) ?? null;
    }
    case 'signal':
      return (
        [...(state?.gates.values() ?? [])].find((gate) => gate.decision?.choice === 'signalled')?.decision?.data ?? null
      );
    case 'agent':
    case 'child':
      return state?.left?.value ?? null;
    case 'loop': {
      const items = state?.entered?.value;
      const outer = indices.slice(0, step.loops.length);
      return Array.isArray(items)
        ? items.map((_, index) => outputsById(manifest, states, step, [...outer, index]))
        : null;
    }
    case 'group':
    case 'parallel':
      return outputsById(manifest, states, step, indices);
    case 'wait':
      return null;
  }
}

function outputsById(manifest: Manifest, states: StepStates, block: Step, indices: readonly number[]): Json {
  const depth = block.loops.length + (block.kind === 'loop' ? 1 : 0);
  const visible = stepsWithin(manifest, stepOf(manifest, block.id)).filter(
    (inner) =>
      inner !== block &&
      inner.loops.length === depth &&
      inner.child === block.child &&
      inner.kind !== 'group' &&
      inner.kind !== 'parallel',
  );
  return Object.fromEntries(visible.map((inner) => [inner.name, outputOf(manifest, states, inner, indices)]));
}
