import { findAction, findStep } from '../../contract/manifest/lookup';
import type { ActionStep, Manifest } from '../../contract/manifest/manifest';
import { parsePath, pathOf } from '../../contract/manifest/paths';
import { type Naming, namingOf, type Origin } from './naming';
import type { Endpoint, Request } from './request';

/** What a step left in the world. */
export interface Effect extends Origin {
  readonly path: string;
  readonly step: ActionStep;
  readonly landedAt: number;
  /** More than one where the target ignores keys, or an undo repeated the step's request. */
  copies: number;
  /** The service recorded the request and said no, so the effect replaces no earlier one. */
  isDeclined: boolean;
  removedAt?: number;
  isRemovedByHand?: boolean;
  /** An undo has answered that it worked, and left it there. */
  isIgnored?: boolean;
  /** How often a mitigation, or an undo that ignores keys, has acted on it. */
  reversals: number;
}

export interface WorldOptions {
  /** Numbers each change, so that it can be put in order with other events. */
  readonly tick?: () => number;
  /** Told of each undo that comes for an effect that is there. */
  readonly onUndo?: (endpoint: Endpoint, request: Request, naming: Naming) => void;
}

export function isLive(effect: Effect): boolean {
  return effect.removedAt === undefined;
}

/**
 * The services that a saga acts on. They know the spec and the requests that reach them, and nothing of the run.
 * They are the least helpful that the spec allows: a step's key is remembered only while its effect is there, as with
 * a PUT, and an undo's key for good, so an undo that came too early is not carried out again.
 */
export class World {
  /** Every effect that there has been, oldest first. */
  readonly history: Effect[] = [];
  private readonly byPath = new Map<string, Effect[]>();
  /** By key, whether the undo found anything. */
  private readonly servedUndos = new Map<string, boolean>();
  private readonly tick: () => number;

  constructor(
    private readonly manifest: Manifest,
    private readonly options: WorldOptions = {},
  ) {
    let changes = 0;
    this.tick = options.tick ?? (() => ++changes);
  }

  get live(): Effect[] {
    return this.history.filter(isLive);
  }

  copyFrom(other: World): void {
    for (const effect of other.history) this.add({ ...effect });
    for (const [key, isFound] of other.servedUndos) this.servedUndos.set(key, isFound);
  }

  effectsOf(path: string): readonly Effect[] {
    return this.byPath.get(path) ?? [];
  }

  /** A step's request arrives. Returns its effect, which is an earlier request's if the key is known. */
  make({ path, step, honoursKeys }: Endpoint, request: Request, answer: unknown): Effect {
    const known = this.effectsOf(path).find(
      (effect) => isLive(effect) && effect.request.key === request.key && effect.request.system === request.system,
    );
    if (known && !honoursKeys) known.copies++;
    if (known) return known;
    const effect = { path, step, request, answer, landedAt: this.tick(), copies: 1, isDeclined: false, reversals: 0 };
    this.add(effect);
    return effect;
  }

  /** An undo's or a mitigation's request arrives. Returns false if the service finds nothing by it. */
  undo(endpoint: Endpoint, request: Request): boolean {
    const { step, honoursKeys } = endpoint;
    const served = `${request.system}/${request.key}`;
    const before = honoursKeys ? this.servedUndos.get(served) : undefined;
    if (before !== undefined) return before;
    let isFound = false;
    for (const { effect, naming } of this.meantBy(endpoint, request)) {
      if (isLive(effect)) this.options.onUndo?.(endpoint, request, naming);
      if (naming === 'nothing') continue;
      isFound ||= isLive(effect);
      if (naming === 'repeats') effect.copies++;
      else if (step.effect.kind === 'irreversible') effect.reversals++;
      else {
        if (!honoursKeys) effect.reversals++;
        this.remove(effect);
      }
    }
    if (!request.bare?.lacks) this.servedUndos.set(served, isFound);
    return isFound;
  }

  /** An undo's request is answered as if it had worked, and is not carried out. */
  ignore({ path }: Endpoint, request: Request): void {
    this.servedUndos.set(`${request.system}/${request.key}`, true);
    for (const effect of this.effectsOf(path)) effect.isIgnored = isLive(effect);
  }

  /** Nothing is promised of an undo that lies while its `find` fails, so the service then keeps its word after all. */
  keepWord(path: string): void {
    for (const effect of this.effectsOf(path)) if (effect.isIgnored) this.remove(effect);
  }

  /** A person takes away all that a step left. */
  removeByHand(path: string): void {
    for (const effect of this.effectsOf(path)) this.remove(effect, true);
  }

  private add(effect: Effect): void {
    this.history.push(effect);
    this.byPath.set(effect.path, [...this.effectsOf(effect.path), effect]);
  }

  /** A key or an id leaves no doubt. Without one, a request can only mean what is still there. */
  private meantBy(endpoint: Endpoint, request: Request): { effect: Effect; naming: Naming }[] {
    const { call, path } = endpoint;
    const written = request.bare ? JSON.stringify([call.with, findAction(this.manifest, call.action)?.target]) : '';
    const all = this.effectsOf(path)
      .filter((effect) => effect.request.system === request.system)
      .map((effect) => ({ effect, naming: namingOf(request, endpoint, effect, written) }));
    const exact = all.filter(({ naming }) => naming === 'exact');
    return exact.length > 0 ? exact : all.filter(({ effect }) => isLive(effect));
  }

  remove(effect: Effect, isByHand = false): void {
    if (!isLive(effect)) return;
    effect.removedAt = this.tick();
    effect.isRemovedByHand = isByHand;
    const earlier = !effect.isDeclined && effect.step.supersedes && findStep(this.manifest, effect.step.supersedes);
    if (!earlier) return;
    for (const each of this.effectsOf(pathOf(earlier, parsePath(effect.path).indices)))
      if (each.landedAt < effect.landedAt) this.remove(each, isByHand);
  }
}
