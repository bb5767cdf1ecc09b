import { Errors } from '../../contract/errors';
import type { Undoing } from '../../contract/handler';
import type { CallAction } from '../../runtime/core/ports';
import { errorText, verdictOn } from '../calls/endpoints';
import type { Stage } from '../stage';
import { missing } from '../stand-ins/stubs';
import type { CallEvent } from '../trace';
import type { Endpoint } from '../world/request';
import { sightAfter, sightIn } from './probe';
import { type Reply, Witness } from './witness';

const witnesses = new WeakMap<Stage, Witness>();

function witnessOf(stage: Stage): Witness {
  const witness = witnesses.get(stage) ?? new Witness(stage);
  witnesses.set(stage, witness);
  return witness;
}

function outputIn(reply: Reply): unknown {
  if ('error' in reply) throw reply.error;
  return reply.output;
}

function circumstanceOf({ status, output }: Undoing): string {
  if (status === 'unknown') return 'when the step was unknown';
  return output === undefined ? "when the step's output was too large to keep" : 'with no fault in it';
}

async function realFind(stage: Stage, event: CallEvent, call: CallAction): Promise<unknown> {
  try {
    const reply = await witnessOf(stage).read(event, () => call(event.request));
    const sight = await sightIn(stage, event.request, reply);
    if (sight !== undefined) event.saw = sight === null ? 'miss' : 'hit';
    return reply;
  } catch (error) {
    if (sightAfter(stage, event.request, error) === null) event.saw = 'miss';
    throw error;
  }
}

/** The second call is one with nothing left to undo. */
async function realUndo(stage: Stage, event: CallEvent, endpoint: Endpoint, call: CallAction): Promise<unknown> {
  const { request, path } = event;
  const { action, context } = request;
  const undoing = context.undoing as Undoing;
  function isSound(reply: Reply, when: string): boolean {
    if (!('error' in reply) || verdictOn(endpoint.call, reply.error) === 'done') return true;
    // An undo may count on its `find` for the output, and a request that cannot be built without one is never sent.
    const isUnsent = (reply.error as Error | undefined)?.name === Errors.invalidRequest;
    if (undoing.output !== undefined || !(endpoint.step.find || isUnsent))
      stage.trace.breach('undo', `${action.name} failed for ${path} ${when}: ${errorText(reply.error)}`);
    return false;
  }
  const witness = witnessOf(stage);
  const reply = await witness.call(event, endpoint, () => call(request));
  if (isSound(reply, circumstanceOf(undoing)) && 'output' in reply && endpoint.honoursKeys) {
    const again = { ...request, context: { ...context, attempt: context.attempt + 1 } };
    isSound(await witness.call(event, endpoint, () => call(again)), 'when it was called a second time');
  }
  return outputIn(reply);
}

/** A request reaches the user's own code or service. */
export async function realAnswer(stage: Stage, event: CallEvent, call: CallAction): Promise<unknown> {
  const { request, endpoint, fault, phase } = event;
  if (phase === 'find') return realFind(stage, event, call);
  if (endpoint?.isUndo) return realUndo(stage, event, endpoint, call);
  const output = endpoint
    ? outputIn(await witnessOf(stage).call(event, endpoint, () => call(request)))
    : await (phase === 'do' ? witnessOf(stage).read(event, () => call(request)) : call(request));
  return fault === 'miss' || fault === 'never' ? missing(output) : output;
}
