import { messageOf } from '../../contract/errors';
import type { Undoing } from '../../contract/handler';
import type { CallAction } from '../../runtime/core/ports';
import { parseBytes } from '../../targets/bytes';
import type { Stage } from '../stage';
import { missing } from '../stand-ins/stubs';
import type { CallEvent } from '../trace';
import { withNumericIds } from '../world/ids';
import { actionStepAt, callOf, verdictOn } from './endpoints';
import { hitOn, shownTo } from './finds';

/** The guard reads only an error's fields, and a stack costs more than the rest of a call. */
export function failure(name: string, message = 'A simulated fault.'): Error {
  return { name, message };
}

export function describe(error: unknown): string {
  return `${(error as Error | undefined)?.name ?? 'Error'}: ${messageOf(error)}`;
}

function circumstanceOf({ status, output }: Undoing): string {
  if (status === 'unknown') return 'when the step was unknown';
  return output === undefined ? "when the step's output was too large to keep" : 'with no fault in it';
}

function stubAnswer({ world, setup }: Stage, { request, sent, endpoint, fault }: CallEvent): unknown {
  const answer = setup.stubs.reply(request);
  let isDeclined = fault === 'miss' || fault === 'never';
  if (endpoint && fault === 'hollow') world.ignore(endpoint, sent);
  else if (endpoint?.isUndo) {
    const [notFound] = endpoint.call.tolerates;
    if (!world.undo(endpoint, sent) && sent.bare && notFound) throw failure(notFound, 'The request names nothing.');
  } else if (endpoint) {
    // A key that is known gets the answer that it got before.
    const effect = world.make(endpoint, sent, answer);
    effect.isDeclined ||= isDeclined;
    isDeclined = effect.isDeclined;
  }
  const isHttp = endpoint && request.action.target.kind === 'http' && typeof answer === 'object';
  const output = isHttp ? parseBytes(Buffer.from(withNumericIds(answer))) : answer;
  return isDeclined ? missing(output) : output;
}

function stubbedFind(stage: Stage, event: CallEvent): unknown {
  const effect = shownTo(stage, event.request, event.fault);
  event.saw = effect ? 'hit' : 'miss';
  if (effect) return hitOn(effect);
  const [notFound] = callOf(stage.manifest, event.request)?.tolerates ?? [];
  if (notFound) throw failure(notFound, 'There is none.');
  return null;
}

async function realAnswer({ world, manifest, trace }: Stage, event: CallEvent, handler: CallAction): Promise<unknown> {
  const { request, sent, endpoint, path, fault } = event;
  const { action, context } = request;
  const isFine = (error: unknown): boolean => verdictOn(callOf(manifest, request), error) === 'done';
  const complain = (when: string, error: unknown): void =>
    trace.breach('undo', `${action.name} failed for ${path} ${when}: ${describe(error)}`);
  let output: unknown;
  try {
    output = await handler(request);
  } catch (error) {
    if (endpoint && isFine(error)) world.undo(endpoint, sent);
    else if (context.undoing) complain(circumstanceOf(context.undoing), error);
    throw error;
  }
  if (!endpoint?.isUndo) {
    const isDeclined = fault === 'miss' || fault === 'never';
    if (endpoint) world.make(endpoint, sent, output).isDeclined ||= isDeclined;
    return isDeclined ? missing(output) : output;
  }
  world.undo(endpoint, sent);
  if (!endpoint.honoursKeys) return output;
  try {
    await handler({ ...request, context: { ...context, attempt: context.attempt + 1 } });
  } catch (error) {
    if (!isFine(error)) complain('when it was called a second time', error);
  }
  return output;
}

/** A request reaches its target, which acts and answers. */
export async function arrive(stage: Stage, event: CallEvent): Promise<unknown> {
  const handler = stage.setup.real.get(event.request.action.name);
  if (event.phase === 'find') {
    const step = actionStepAt(stage.manifest, event.path);
    if (!handler || !step || !stage.setup.stubs.hasRealFind(step)) return stubbedFind(stage, event);
    event.saw = shownTo(stage, event.request) ? 'hit' : 'miss';
  }
  return handler ? realAnswer(stage, event, handler) : stubAnswer(stage, event);
}
