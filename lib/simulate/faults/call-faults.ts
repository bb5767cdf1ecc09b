import { expressionIn } from '../../contract/data/expression';
import { stepOf } from '../../contract/manifest/lookup';
import type { ActionStep, Call } from '../../contract/manifest/manifest';
import type { CallRequest } from '../../runtime/core/ports';
import type { Stage } from '../stage';
import { STUB_POLLS } from '../stand-ins/stubs';
import { actionStepAt, type CallPhase, callOf } from '../world';
import type { FaultKind } from './scenario';

const ANY_CALL: readonly FaultKind[] = ['error', 'outage', 'timeout', 'busy', 'stop'];
const WITH_EFFECT: readonly FaultKind[] = ['error-after', 'outage-after', 'late'];

/** Errors that the rules of a step, or of a block around it, name, and that its target could give. */
function namedErrors({ manifest }: Stage, step: ActionStep): string[] {
  return [step.id, ...step.sealedBy].flatMap((id) =>
    stepOf(manifest, id).onError.flatMap((rule) => rule.errors?.find((name) => !name.startsWith('Saga.')) ?? []),
  );
}

function kindsAt(phase: CallPhase, call: Call | undefined, step: ActionStep | undefined): FaultKind[] {
  const kinds = [...ANY_CALL];
  if (call?.rejects.length) kinds.push('reject');
  if (call?.tolerates.length) kinds.push('gone');
  if (!step) return [...kinds, 'miss'];
  if (step.effect.kind !== 'read-only') kinds.push(...WITH_EFFECT);
  if (phase !== 'do') return kinds;
  kinds.push('cancel', 'oversize');
  if (expressionIn(step.check?.value) !== undefined || step.until) kinds.push('miss');
  if (step.until && step.until.maxPolls <= STUB_POLLS) kinds.push('never');
  return kinds;
}

/** What goes wrong with a call, and the error's name where the spec gives it. */
export function faultOfCall(
  stage: Stage,
  request: CallRequest,
  phase: CallPhase,
): { fault?: FaultKind; error: string } {
  const { manifest, injector } = stage;
  const path = request.context.step;
  const [call, step] = [callOf(manifest, request), actionStepAt(manifest, path)];
  for (const error of step && phase === 'do' ? namedErrors(stage, step) : []) {
    const fault = injector.visit(`${path}=${error}`, ['named']);
    if (fault) return { fault, error };
  }
  const at = phase === 'do' ? path : phase === 'verify' ? `verify:${request.action.name}` : `${path}:undo`;
  const fault = injector.visit(at, kindsAt(phase, call, step));
  return { fault, error: (fault === 'gone' ? call?.tolerates[0] : call?.rejects[0]) ?? '' };
}
