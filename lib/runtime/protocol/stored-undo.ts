import type { UndoTask } from '../../contract/events';
import { authoredUndo, isHighRisk } from '../../contract/manifest/lookup';
import type { Manifest } from '../../contract/manifest/manifest';
import type { Plan } from '../../ledger/facts';
import type { BegunStep } from './begun-steps';

/** What undoes a step while the run goes on. A model's choice at high risk needs a person, and so a rollback's gate. */
export function clearingUndo(manifest: Manifest, { path, step, state }: BegunStep): UndoTask | undefined {
  const { action: chosen, payload } = state.undoPlan ?? {};
  if (step.effect.kind === 'irreversible' || (chosen && isHighRisk(manifest.risk))) return undefined;
  const action = chosen ?? authoredUndo(step)?.action;
  return action === undefined
    ? undefined
    : { path, action, step: step.position, ...(payload !== undefined && { planned: true }) };
}

/** A plan that holds an undo which a model chose before an agent's call is a model's plan, and is approved as one. */
export function authorshipOf(live: readonly BegunStep[]): Pick<Plan, 'source' | 'differences'> {
  const differences = live.flatMap(({ path, step, state }) => {
    const [chosen, usual] = [state.undoPlan?.action, authoredUndo(step)?.action];
    const authored = usual ? `undo with ${usual}` : 'not undone, as no plan chose its undo';
    return chosen ? [{ path, authored, planned: `undo with ${chosen}, as planned before the call` }] : [];
  });
  return differences.length > 0 ? { source: 'model', differences } : { source: 'authored' };
}
