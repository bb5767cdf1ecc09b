import { actionStepAt } from '../../contract/manifest/paths';
import { parseBytes } from '../../targets/bytes';
import { realAnswer } from '../real/answers';
import type { Stage } from '../stage';
import { missing } from '../stand-ins/stubs';
import type { CallEvent } from '../trace';
import { withNumericIds } from '../world/ids';
import { callOf } from './endpoints';
import { hitOn, shownTo } from './finds';

/** The guard reads only an error's fields, and a stack costs more than the rest of a call. */
export function failure(name: string, message = 'A simulated fault.'): Error {
  return { name, message };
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

/** A request reaches its target, which acts and answers. */
export async function arrive(stage: Stage, event: CallEvent): Promise<unknown> {
  const handler = stage.setup.real.get(event.request.action.name);
  if (event.phase === 'find') {
    const step = actionStepAt(stage.manifest, event.path);
    if (!handler || !step || !stage.setup.stubs.hasRealFind(step)) return stubbedFind(stage, event);
  }
  return handler ? realAnswer(stage, event, handler) : stubAnswer(stage, event);
}
