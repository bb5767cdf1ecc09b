import { byteSize } from '../../contract/data/json';
import { MAX_RESULT_BYTES } from '../../contract/limits';
import { findStep, undoCalls } from '../../contract/manifest/lookup';
import type { ActionStep, Manifest } from '../../contract/manifest/manifest';
import { parsePath } from '../../contract/manifest/paths';
import type { Actor, Resolution } from '../../ledger/facts';
import { openGates, type StepState } from '../../ledger/fold';
import type { Run } from '../core/run';
import { presentAttempts, presentUndos, quietAtMs, succeeded } from '../protocol/effects';
import { standingOf } from '../protocol/standing';
import { resolveStep } from '../protocol/transitions/steps';
import { unrepeatableUndo } from '../protocol/undos';
import { decide } from './decisions';
import { resume } from './operations';
import { refuse, trimmed } from './refusals';

/** With `done`, `output` is what the step would have returned, for later steps and its undo. */
export type ResolveRequest = Pick<Resolution, 'path' | 'as' | 'output'>;

/** Until then, what a person sees at the target may yet be overturned by a request that is on its way. */
function trueFromMs(manifest: Manifest, step: ActionStep, state: StepState, as: Resolution['as']): number {
  if (as === 'not-done' || as === 'undone')
    return step.effect.kind === 'read-only' ? 0 : quietAtMs(presentAttempts(state), step.settleMs);
  const isUndoInDoubt = as === 'done' && undoCalls(step).some((call) => unrepeatableUndo(manifest, call, state));
  return isUndoInDoubt ? quietAtMs(presentUndos(state), step.settleMs) : 0;
}

/** Records what a person found a step really did. Allowed only while nothing can be attempting that step. */
export async function resolve(run: Run, { path, as, output }: ResolveRequest, who: Actor): Promise<void> {
  const actor = trimmed(who);
  const state = await run.ledger.read();
  const [own, step] = [state.steps.get(path), findStep(run.manifest, parsePath(path).id)];
  if (!own || own.attempts.length === 0 || step?.kind !== 'action')
    throw refuse(run, `has no step ${JSON.stringify(path)} that began. "saga show" lists its steps.`);
  const escalation = openGates(state).find(
    (gate) => gate.path === path && gate.kind === 'escalation' && run.ports.now() < gate.expiresAtMs,
  );
  const { outcome } = standingOf(run.manifest, state);
  if (!outcome && !escalation)
    throw refuse(run, `is still at work. Resolve ${path} once it has escalated or the run has closed.`);
  if (as === 'done' && (outcome === 'rolled-back' || outcome === 'mitigated'))
    throw refuse(run, `is ${outcome}, so ${path} cannot be marked as done.`);
  if (as === 'not-done' && presentAttempts(own).some(succeeded))
    throw refuse(run, `has a record of ${path} succeeding. If you have reversed it, resolve it as undone.`);
  if (as === 'mitigated' && (step.effect.kind !== 'irreversible' || outcome !== 'needs-attention'))
    throw refuse(run, `has no rollback that waits for a mitigation of ${path}, so it cannot be marked as mitigated.`);
  if (byteSize(output) > MAX_RESULT_BYTES)
    throw refuse(run, `cannot keep an output of more than ${MAX_RESULT_BYTES} bytes.`);
  const quietMs = trueFromMs(run.manifest, step, own, as);
  if (run.ports.now() < quietMs) {
    const why = `sent a request for ${path} that can still arrive until ${new Date(quietMs).toISOString()}. Look at the target again then, and resolve it.`;
    throw Object.assign(refuse(run, why), { quietAtMs: quietMs });
  }

  if (!(await resolveStep(run, own, { ...actor, as, output })))
    throw refuse(run, `had ${path} resolved by someone else just now. Look again before you overrule them.`);
  if (escalation && as === 'done') await decide(run, { path, gate: escalation.gate, choice: 'retry' }, actor);
  if (outcome !== 'needs-attention') return;
  // With the last leftover gone, a round that has nothing to undo makes the outcome say so.
  const { live, leftovers, may } = standingOf(run.manifest, await run.ledger.read());
  const isClear = live.length === 0 || leftovers.every(({ declared }) => declared);
  if (isClear && may.resume.is === 'allowed') await resume(run, actor);
}
