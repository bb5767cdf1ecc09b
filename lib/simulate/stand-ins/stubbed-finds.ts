import { undoCalls } from '../../contract/manifest/lookup';
import type { ActionStep, Manifest } from '../../contract/manifest/manifest';

/** A stubbed `find` gives the step's output itself, so its `output` has nothing to map. */
export function withPlainFinds(manifest: Manifest, isReal: (step: ActionStep) => boolean): Manifest {
  const steps = manifest.steps.map((step) =>
    step.kind === 'action' && step.find?.output && !isReal(step)
      ? { ...step, find: { ...step.find, output: undefined } }
      : step,
  );
  return { ...manifest, steps };
}

/** Whether all that makes and removes a step's effect really runs. Otherwise only the simulator's books know of it. */
export function actsForReal(manifest: Manifest, step: ActionStep, isReal: (action: string) => boolean): boolean {
  return (
    [step.call, ...undoCalls(step)].every(({ action }) => isReal(action)) &&
    manifest.steps.every(
      (other) => other.kind !== 'action' || other.supersedes !== step.id || actsForReal(manifest, other, isReal),
    )
  );
}
