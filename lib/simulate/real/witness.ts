import { messageOf } from '../../contract/errors';
import { findStep } from '../../contract/manifest/lookup';
import type { ActionStep, Manifest } from '../../contract/manifest/manifest';
import { parsePath, pathOf } from '../../contract/manifest/paths';
import type { CallRequest } from '../../runtime/core/ports';
import { verdictOn } from '../calls/endpoints';
import type { Stage } from '../stage';
import { isIdName } from '../stand-ins/made-ids';
import type { CallEvent } from '../trace';
import { type Endpoint, fieldsIn } from '../world/request';
import { isLive } from '../world/world';
import { Accounts, type Change, changeOf, listWith } from './listing';
import { type Probe, probeFor, type Sight } from './probe';

export type Reply = { readonly output: unknown } | { readonly error: unknown };

/** A step under one key, as far as real code has acted for it. */
interface Watched {
  readonly path: string;
  readonly probe?: Probe;
  sight?: Sight;
  answer?: unknown;
  /** Its effect has been seen, so its absence means something. */
  wasThere?: boolean;
}

function supersededBy(manifest: Manifest, step: ActionStep, path: string): string[] {
  const earlier = step.supersedes === undefined ? undefined : findStep(manifest, step.supersedes);
  if (earlier?.kind !== 'action') return [];
  return [pathOf(earlier, parsePath(path).indices), ...supersededBy(manifest, earlier, path)];
}

/** Whether two answers give different ids in a field that the `find` knows the effect by. A request's own id is none. */
function namesAnother(first: unknown, second: unknown, found: Sight): boolean {
  const [before, now] = [fieldsIn(first), fieldsIn(second)];
  return fieldsIn(found).some(({ place, value }) => {
    const ids = [before, now].map((fields) => fields.find((field) => field.place === place)?.value);
    return (
      isIdName(place.split('.').at(-1) as string) &&
      !ids.includes(undefined) &&
      ids[0] !== ids[1] &&
      ids.includes(value)
    );
  });
}

/** Looks at what is really there around each real call of one scenario, and keeps the books true to it. */
export class Witness {
  private readonly watched = new Map<string, Watched>();
  private readonly accounts = new Accounts();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly stage: Stage) {}

  /** One call at a time, so that what changes is that call's doing. */
  call(event: CallEvent, endpoint: Endpoint, act: () => Promise<unknown>): Promise<Reply> {
    const work = this.turn.then(() =>
      endpoint.isUndo ? this.undo(event, endpoint, act) : this.step(event, endpoint, act),
    );
    this.turn = work.catch(() => {});
    return work;
  }

  private async step(
    { request, sent, fault }: CallEvent,
    endpoint: Endpoint,
    act: () => Promise<unknown>,
  ): Promise<Reply> {
    const { trace, world, setup } = this.stage;
    const { path, step, call, honoursKeys } = endpoint;
    const watched = await this.watch(endpoint, request);
    const isRepeat = honoursKeys && this.isThere(sent.key) === true;
    const { reply, change } = await this.around(watched, act);
    this.accounts.step(sent.key, change);
    const output = 'output' in reply ? reply.output : undefined;
    if (
      isRepeat &&
      (change.added.length > change.removed.length || namesAnother(watched.answer, output, watched.sight))
    )
      trace.breach('G4', `${call.action} ignores its key: a second call with the key of ${path} made a second effect.`);
    watched.answer = output ?? watched.answer;

    const isThere = this.isThere(sent.key);
    watched.wasThere ||= isThere;
    if (isThere && step.effect.kind !== 'undo' && step.effect.kind !== 'choose') setup.coverage.seen.add(step.id);
    // An answer that a condition judges may be a polite no.
    const mayDecline = step.check !== undefined || step.until !== undefined;
    if ('output' in reply && watched.sight === null && !mayDecline) {
      const fix = 'The step must record its key, and the find must look by it.';
      trace.breach('real', `${step.find?.action} does not find ${path} just after ${call.action} succeeded. ${fix}`);
    }
    if (isThere || ('output' in reply && !(mayDecline && watched.sight === null)))
      world.make(endpoint, sent, output ?? watched.sight).isDeclined ||= fault === 'miss' || fault === 'never';
    return reply;
  }

  private async undo({ sent }: CallEvent, endpoint: Endpoint, act: () => Promise<unknown>): Promise<Reply> {
    const { trace, world, manifest, setup } = this.stage;
    const { path, step, call } = endpoint;
    const key = sent.undoes as string;
    const isMitigation = step.effect.kind === 'irreversible';
    const coveredPaths = supersededBy(manifest, step, path);
    const covered = [...this.watched].flatMap(([each, { path: own }]) => (coveredPaths.includes(own) ? each : []));
    const others = [...this.watched].filter(([each]) => each !== key && !covered.includes(each) && this.isThere(each));
    const { reply, change } = await this.around(this.watched.get(key), act);

    const [stranger] = this.accounts.undo(key, covered, change, isMitigation || step.residue !== undefined);
    const victim = others.find(([each]) => this.isThere(each) === false)?.[1].path;
    if (victim || (stranger && !isMitigation)) {
      const what = victim ? `the effect of ${victim}` : 'something that the step did not make';
      trace.breach('undo', `${call.action} removed the wrong thing: called for ${path}, it removed ${what}.`);
    }
    if ('error' in reply && verdictOn(call, reply.error) !== 'done') return reply;

    const live = world.live;
    world.undo(endpoint, sent);
    for (const effect of isMitigation ? [] : live) {
      const isThere = this.isThere(effect.request.key);
      if (isThere === false && covered.includes(effect.request.key)) world.remove(effect);
      if (isLive(effect) || isThere === undefined) continue;
      if (this.watched.get(effect.request.key)?.wasThere) setup.coverage.seen.add(effect.step.id);
      if (!isThere) continue;
      effect.removedAt = undefined;
      trace.breach('undo', `${call.action} succeeded for ${path}, and the effect of ${effect.path} is still there.`);
    }
    return reply;
  }

  private async watch({ path, step }: Endpoint, request: CallRequest): Promise<Watched> {
    const watched = this.watched.get(request.context.key) ?? { path, probe: await probeFor(this.stage, step, request) };
    this.watched.set(request.context.key, watched);
    return watched;
  }

  /** Nothing where there is no way to tell. */
  private isThere(key: string): boolean | undefined {
    const sight = this.watched.get(key)?.sight;
    const [isFound, isListed] = [sight === undefined ? undefined : sight !== null, this.accounts.isThere(key)];
    return isFound || (isListed ?? isFound);
  }

  private async around(
    own: Watched | undefined,
    act: () => Promise<unknown>,
  ): Promise<{ reply: Reply; change: Change }> {
    const before = await this.list();
    const reply = await act().then(
      (output) => ({ output }),
      (error) => ({ error }),
    );
    const after = await this.list();
    for (const each of this.watched.values())
      if (each === own || each.sight !== null) each.sight = await each.probe?.();
    return { reply, change: before && after ? changeOf(before, after) : { added: [], removed: [] } };
  }

  private async list(): Promise<string[] | undefined> {
    const { setup, trace } = this.stage;
    return setup.effects && listWith(setup.effects).catch((error) => void trace.breach('real', messageOf(error)));
  }
}
