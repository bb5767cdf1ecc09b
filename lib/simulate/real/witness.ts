import { messageOf } from '../../contract/errors';
import { findStep } from '../../contract/manifest/lookup';
import type { ActionStep, Manifest } from '../../contract/manifest/manifest';
import { parsePath, pathOf } from '../../contract/manifest/paths';
import type { CallRequest } from '../../runtime/core/ports';
import { verdictOn } from '../calls/endpoints';
import type { Stage } from '../stage';
import type { CallEvent } from '../trace';
import type { Endpoint } from '../world/request';
import { isLive } from '../world/world';
import { Accounts, type Change, changeOf, listWith } from './listing';
import { isAccepted, namesAnother, namesItsEffect } from './outputs';
import { type Probe, probeFor, type Sight } from './probe';

export type Reply = { readonly output: unknown } | { readonly error: unknown };

/** A step under one key, as far as real code has acted for it. */
interface Watched {
  readonly path: string;
  readonly find?: string;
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

/** Looks at what is really there around each real call of one scenario, and keeps the books true to it. */
export class Witness {
  private readonly watched = new Map<string, Watched>();
  private readonly accounts = new Accounts();
  /** By a step's key, the keys of the undos that have worked since the step was last called. */
  private readonly served = new Map<string, string[]>();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly stage: Stage) {}

  call(event: CallEvent, endpoint: Endpoint, act: () => Promise<unknown>): Promise<Reply> {
    return this.inTurn(() => (endpoint.isUndo ? this.undo(event, endpoint, act) : this.step(event, endpoint, act)));
  }

  /** A call that is said to change nothing. */
  read({ request, path }: CallEvent, act: () => Promise<unknown>): Promise<unknown> {
    return this.inTurn(() => this.reading(request.action.name, path, act));
  }

  /** One call at a time, so that what changes is that call's doing. */
  private inTurn<T>(task: () => Promise<T>): Promise<T> {
    const work = this.turn.then(task);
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
    this.served.delete(sent.key);
    const output = 'output' in reply ? reply.output : undefined;
    if (
      isRepeat &&
      (change.added.length + change.removed.length > 0 || namesAnother(watched.answer, output, watched.sight))
    )
      trace.breach('G4', `${call.action} ignores its key: a second call with the key of ${path} made a second effect.`);
    watched.answer = output ?? watched.answer;

    const isThere = this.isThere(sent.key);
    watched.wasThere ||= isThere;
    if (isThere && step.effect.kind !== 'undo' && step.effect.kind !== 'choose') setup.coverage.seen.add(step.id);
    if (this.accounts.isThere(sent.key) !== undefined || namesItsEffect(request, output, watched.sight))
      setup.coverage.copiesShow.add(step.id);
    const isMissed = 'output' in reply && watched.sight === null;
    const mayBeDeclined = isMissed && !(await isAccepted(this.stage, step, request, output));
    if (isMissed && !mayBeDeclined) {
      const fix = 'The step must record its key, and the find must look by it.';
      trace.breach('real', `${step.find?.action} does not find ${path} just after ${call.action} succeeded. ${fix}`);
    }
    if (isThere || ('output' in reply && !mayBeDeclined))
      world.make(endpoint, sent, output ?? watched.sight).isDeclined ||= fault === 'miss' || fault === 'never';
    return reply;
  }

  private async undo({ sent }: CallEvent, endpoint: Endpoint, act: () => Promise<unknown>): Promise<Reply> {
    const { trace, world, manifest, setup } = this.stage;
    const { path, step, call, honoursKeys } = endpoint;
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
    const served = this.served.get(key) ?? [];
    if (honoursKeys && served.includes(sent.key) && change.added.length > 0)
      trace.breach('G4', `${call.action} ignores its key: a second call with the same key for ${path} added more.`);
    // A mitigation, such as an apology, is meant to go out even if nobody can tell whether its step happened.
    const hasHappened = world.history.some(({ request }) => [key, ...covered].includes(request.key));
    if (!hasHappened && !isMitigation && change.added.length > 0) {
      const fix = 'An undo must leave nothing where it finds nothing to undo.';
      trace.breach('undo', `${call.action} added something for ${path}, which never happened. ${fix}`);
    }
    if ('error' in reply && verdictOn(call, reply.error) !== 'done') return reply;
    this.served.set(key, [...served, sent.key]);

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
    const watched = this.watched.get(request.context.key) ?? {
      path,
      find: step.find?.action,
      probe: await probeFor(this.stage, step, request),
    };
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
      if (each.probe && (each === own || each.sight !== null))
        each.sight = await this.reading(each.find as string, each.path, each.probe);
    return { reply, change: before && after ? changeOf(before, after) : { added: [], removed: [] } };
  }

  private async reading<T>(action: string, path: string, act: () => Promise<T>): Promise<T> {
    const before = await this.list();
    try {
      return await act();
    } finally {
      const after = await this.list();
      const { added, removed } = changeOf(before ?? [], after ?? []);
      if (before && after && added.length + removed.length > 0)
        this.stage.trace.breach(
          'real',
          `${action} should only read, and it changed what is live when called for ${path}.`,
        );
    }
  }

  private async list(): Promise<string[] | undefined> {
    const { setup, trace } = this.stage;
    return setup.effects && listWith(setup.effects).catch((error) => void trace.breach('real', messageOf(error)));
  }
}
