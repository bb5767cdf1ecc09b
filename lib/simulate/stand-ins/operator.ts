import type { Json } from '../../contract/data/json';
import { Errors } from '../../contract/errors';
import { leaseMs } from '../../contract/limits';
import { undoCalls } from '../../contract/manifest/lookup';
import type { ActionStep } from '../../contract/manifest/manifest';
import { actionStepAt } from '../../contract/manifest/paths';
import type { Actor, Leftover, Resolution } from '../../ledger/facts';
import type { Run } from '../../runtime/core/run';
import { finish, resume, undo } from '../../runtime/operate/operations';
import { resolve } from '../../runtime/operate/resolve';
import type { RunReport } from '../../view/report';
import type { FaultKind } from '../faults/scenario';
import type { Stage } from '../stage';
import { isLive } from '../world/world';

export const OPERATOR: Actor = { by: 'operator', via: 'simulation' };

type Sight = { readonly as: Resolution['as']; readonly output?: Json };

/** What a person sees who looks a step up in the world. Nothing where no resolution would be true of it. */
export function lookUp({ world, setup }: Stage, path: string, step: ActionStep): Sight | undefined {
  if (step.effect.kind === 'read-only') return { as: 'done', output: setup.stubs.output(path, step.call.action) };
  const effects = world.effectsOf(path);
  const live = effects.findLast(isLive);
  if (!live) return { as: effects.length > 0 ? 'undone' : 'not-done' };
  if (live.isDeclined) return undefined;
  if (step.effect.kind === 'irreversible' && live.reversals > 0) return { as: 'mitigated' };
  return { as: 'done', output: live.answer as Json };
}

function longestFlightMs(step: ActionStep): number {
  return leaseMs(Math.max(...[step.call, ...undoCalls(step)].map(({ timeoutMs }) => timeoutMs))) + step.settleMs;
}

/**
 * A person records what the world shows of a step, after clearing it away if `isByHand`. They do not know of requests
 * in flight: it is for the run to refuse them, and then they look again later.
 */
export async function resolveStep(stage: Stage, run: Run, path: string, isByHand = false): Promise<Sight | undefined> {
  const step = actionStepAt(stage.manifest, path);
  if (!step) return undefined;
  for (const waitMs of [0, longestFlightMs(step)]) {
    if (waitMs > 0) await stage.clock.sleep(waitMs);
    if (isByHand) stage.world.removeByHand(path);
    const sight = lookUp(stage, path, step);
    if (!sight) return undefined;
    stage.trace.add({ is: 'person', did: `resolves as ${sight.as}`, path });
    try {
      await resolve(run, { path, ...sight }, OPERATOR);
      return sight;
    } catch (error) {
      if ((error as Error).name !== Errors.refused) throw error;
      stage.trace.add({ is: 'person', did: 'is refused', path });
    }
  }
  return undefined;
}

/** What an operator may try on a run that has closed. The run is left to refuse what it must. */
export function operationsOn({ setup }: Stage, { outcome, leftovers }: RunReport): FaultKind[] {
  // What a real handler made is out of a simulated person's reach.
  const byHand: FaultKind[] = setup.real.size === 0 ? ['by-hand'] : [];
  if (outcome === 'needs-attention') return ['resume', 'resolve', 'finish', ...byHand];
  if (outcome !== 'committed') return [];
  return leftovers.length > 0 ? ['undo', 'resolve'] : ['undo'];
}

export async function operate(
  stage: Stage,
  run: Run,
  kind: FaultKind,
  leftovers: readonly Leftover[],
): Promise<unknown> {
  if (kind === 'undo') return undo(run, OPERATOR);
  if (kind === 'resume') return resume(run, OPERATOR);
  if (kind === 'finish') return finish(run, { ...OPERATOR, reason: 'The rest was done by hand.' });
  for (const { path, declared } of leftovers) await resolveStep(stage, run, path, kind === 'by-hand' && !declared);
}
