import { expressionIn } from '../../contract/data/expression';
import { TARGET_TRAITS } from '../../contract/manifest/kinds';
import { stepOf } from '../../contract/manifest/lookup';
import type { ActionStep, Call } from '../../contract/manifest/manifest';
import { actionStepAt } from '../../contract/manifest/paths';
import type { CallRequest } from '../../runtime/core/ports';
import { type CallPhase, callOf } from '../calls/endpoints';
import { staleAnswers } from '../calls/finds';
import type { Stage } from '../stage';
import { STUB_POLLS } from '../stand-ins/stubs';
import type { Endpoint } from '../world/request';
import type { FaultKind } from './scenario';

const ANY_CALL: readonly FaultKind[] = ['error', 'outage', 'timeout', 'busy', 'busy-long', 'stop'];
const WITH_EFFECT: readonly FaultKind[] = ['error-after', 'outage-after', 'late', 'error-late', 'outage-late'];

/** Errors that the rules of a step, or of a block around it, name, and that its target could give. */
function namedErrors({ manifest }: Stage, step: ActionStep): string[] {
  return [step.id, ...step.sealedBy].flatMap((id) =>
    stepOf(manifest, id).onError.flatMap((rule) => rule.errors?.find((name) => !name.startsWith('Saga.')) ?? []),
  );
}

function kindsAt(request: CallRequest, call?: Call, step?: ActionStep, endpoint?: Endpoint): FaultKind[] {
  const kinds = [...ANY_CALL];
  if (call?.rejects.length) kinds.push('reject');
  if (call?.tolerates.length) kinds.push('gone');
  if (!step) return [...kinds, 'miss'];
  if (endpoint) kinds.push(...WITH_EFFECT);
  if (endpoint?.honoursKeys) kinds.push('in-use');
  // Such a function has ended by the time that the work begins.
  if (endpoint && !TARGET_TRAITS[request.action.target.kind].answersLater) kinds.push('dies');
  if (request.context.undoing) return kinds;
  kinds.push('cancel', 'oversize');
  if (expressionIn(step.check?.value) !== undefined || step.until || step.outputSchema) kinds.push('miss');
  if (step.until && step.until.maxPolls <= STUB_POLLS) kinds.push('never');
  return kinds;
}

/** A tolerated error would be a miss, and so is no fault. A real `find` is not made to lie. */
function kindsOfFind(stage: Stage, request: CallRequest, step: ActionStep): FaultKind[] {
  return [
    ...ANY_CALL,
    ...(step.find?.rejects.length ? (['reject'] as const) : []),
    ...(stage.setup.stubs.hasRealFind(step) ? [] : staleAnswers(stage, request)),
  ];
}

export function placeOfCall({ action, context }: CallRequest, phase: CallPhase): string {
  if (phase === 'find') return `${context.step}:find`;
  return phase === 'do' ? context.step : phase === 'verify' ? `verify:${action.name}` : `${context.step}:undo`;
}

/** What goes wrong with a call, and the error's name where the spec gives it. */
export function faultOfCall(
  stage: Stage,
  request: CallRequest,
  phase: CallPhase,
  endpoint: Endpoint | undefined,
): { fault?: FaultKind; error?: string } {
  const { manifest, injector } = stage;
  const path = request.context.step;
  const [call, step] = [callOf(manifest, request), actionStepAt(manifest, path)];
  for (const error of step && phase === 'do' ? namedErrors(stage, step) : []) {
    const fault = injector.visit(`${path}=${error}`, ['named']);
    if (fault) return { fault, error };
  }
  const kinds = step && phase === 'find' ? kindsOfFind(stage, request, step) : kindsAt(request, call, step, endpoint);
  // Only a `find` can catch an undo that lies.
  if (phase === 'undo' && step?.find && !stage.setup.real.has(request.action.name)) kinds.push('hollow');
  const fault = injector.visit(placeOfCall(request, phase), kinds);
  if (fault === 'busy' || fault === 'busy-long') return { fault, error: call?.busy?.[0] };
  return { fault, error: fault === 'gone' ? call?.tolerates[0] : call?.rejects[0] };
}
