import type { Json } from '../../contract/data/json';
import { Errors, messageOf } from '../../contract/errors';
import { undoCalls } from '../../contract/manifest/lookup';
import type { ActionStep, Call, Manifest } from '../../contract/manifest/manifest';
import { actionStepAt } from '../../contract/manifest/paths';
import type { CallRequest } from '../../runtime/core/ports';
import { analysesIn } from '../../spec/analyse';
import type { Endpoint } from '../world/request';

// What the spec says of a call. It is read here apart from the runtime's own reading, which it is there to check.

export type CallPhase = 'do' | 'undo' | 'mitigate' | 'verify' | 'find';

export function phaseOf(manifest: Manifest, { context, ref }: CallRequest): CallPhase {
  if (ref.phase === 'find') return 'find';
  if (!context.undoing) return context.failure ? 'verify' : 'do';
  return actionStepAt(manifest, context.step)?.effect.kind === 'irreversible' ? 'mitigate' : 'undo';
}

/** The use of an action that a request comes from. */
export function callOf(manifest: Manifest, request: CallRequest): Call | undefined {
  const step = actionStepAt(manifest, request.context.step);
  if (request.ref.phase === 'find') return step?.find;
  const calls = !step ? manifest.rollback.verify : request.context.undoing ? undoCalls(step) : [step.call];
  return calls.find(({ action }) => action === request.action.name);
}

function undoHonoursKeys({ steps }: Manifest, call: Call): boolean {
  return (
    call.idempotent ??
    !steps.some((step) => step.kind === 'action' && !step.idempotent && step.call.action === call.action)
  );
}

/** Nothing for a call that has no effect. */
export function endpointOf(manifest: Manifest, request: CallRequest): Endpoint | undefined {
  const { step: path, undoing } = request.context;
  const [step, call] = [actionStepAt(manifest, path), callOf(manifest, request)];
  if (!step || !call || step.effect.kind === 'read-only' || request.ref.phase === 'find') return undefined;
  const honoursKeys = undoing ? undoHonoursKeys(manifest, call) : step.idempotent;
  return { path, step, call, isUndo: undoing !== undefined, honoursKeys };
}

export function errorText(error: unknown): string {
  return `${(error as Error | undefined)?.name ?? 'Error'}: ${messageOf(error)}`;
}

/** What an error proves. */
export function verdictOn(call: Call | undefined, error: unknown): 'done' | 'rejected' | 'unknown' {
  const { name, code, className = error?.constructor?.name } = (error ?? {}) as Record<string, unknown>;
  const isIn = (names: readonly string[] = []): boolean =>
    [name, code, className].some((each) => names.includes(String(each)));
  if (name === Errors.invalidRequest) return 'rejected';
  return isIn(call?.tolerates) ? 'done' : isIn(call?.rejects) || isIn(call?.busy) ? 'rejected' : 'unknown';
}

/** Whether an undo's `with`, or a part of it, reads the output of its step. */
export function readsOutput(written: Json | undefined, { name }: ActionStep): boolean {
  return analysesIn(written).some(
    ({ variables, steps, references }) =>
      variables.has('output') ||
      steps.has(name) ||
      references.some(([variable, field]) => variable === 'undoing' && field === 'output'),
  );
}
