import type { Json } from '../../contract/data/json';
import { actionOf } from '../../contract/manifest/lookup';
import type { ActionStep } from '../../contract/manifest/manifest';
import { parsePath } from '../../contract/manifest/paths';
import { resultOfReply } from '../../runtime/attempts/replies';
import type { CallRequest } from '../../runtime/core/ports';
import { Variables } from '../../runtime/values/variables';
import { callOf, errorText, verdictOn } from '../calls/endpoints';
import type { Stage } from '../stage';

/** The step's output on a hit, null on a miss, and nothing if the `find` failed. */
export type Sight = Json | undefined;

/** Asks a step's real `find`, beside the run and with no fault. */
export type Probe = () => Promise<Sight>;

function blame({ trace }: Stage, { action, context }: CallRequest, cause: string): undefined {
  trace.breach('real', `${action.name} failed as the find of ${context.step}, with no fault in it: ${cause}`);
}

export function sightAfter(stage: Stage, request: CallRequest, error: unknown): Sight {
  return verdictOn(callOf(stage.manifest, request), error) === 'done' ? null : blame(stage, request, errorText(error));
}

export async function sightIn(stage: Stage, request: CallRequest, reply: unknown): Promise<Sight> {
  const { context } = request;
  const run = await stage.run();
  const result = run && (await resultOfReply(run, { path: context.step, phase: 'find', key: context.key }, reply));
  if (!result) return undefined;
  return result.outcome === 'done'
    ? (result.output ?? null)
    : blame(stage, request, `${result.error}: ${result.message}`);
}

/** The question about what the step's call `made` did. Its input is fixed now, while the run still has the data. */
export async function probeFor(stage: Stage, step: ActionStep, made: CallRequest): Promise<Probe | undefined> {
  const { find } = step;
  const [run, call] = [await stage.run(), find && stage.setup.real.get(find.action)];
  if (!find || !run || !call || !stage.setup.stubs.hasRealFind(step)) return undefined;
  const items = parsePath(made.context.step).indices.map((index) => ({ index }));
  const { key } = made.context;
  const input = find.with
    ? await new Variables(run, step, items).inputFrom(find.with, { key }).catch(() => undefined)
    : made.input;
  if (input === undefined) return undefined;
  const request: CallRequest = {
    ...made,
    action: actionOf(stage.manifest, find.action),
    input,
    isInputExplicit: find.with !== undefined,
    timeoutMs: find.timeoutMs,
    isUnknown: (error) => verdictOn(find, error) === 'unknown',
    ref: { ...made.ref, phase: 'find' },
  };
  return () =>
    call(request).then(
      (reply) => sightIn(stage, request, reply),
      (error) => sightAfter(stage, request, error),
    );
}
