import { findStep, undoCalls } from '../contract/manifest/lookup';
import type { ActionStep, Call, Manifest } from '../contract/manifest/manifest';
import { parsePath, pathOf } from '../contract/manifest/paths';
import type { CallRequest } from '../runtime/core/ports';

export type CallPhase = 'do' | 'undo' | 'mitigate' | 'verify';

/** What a step left in the world. */
export interface Effect {
  readonly path: string;
  readonly key: string;
  readonly step: ActionStep;
  readonly landedAt: number;
  /** More than one only where the target ignores keys. */
  copies: number;
  removedAt?: number;
  mitigations: number;
}

export function actionStepAt(manifest: Manifest, path: string): ActionStep | undefined {
  const step = findStep(manifest, parsePath(path).id);
  return step?.kind === 'action' ? step : undefined;
}

export function phaseOf(manifest: Manifest, { context }: Pick<CallRequest, 'context'>): CallPhase {
  if (!context.undoing) return context.failure ? 'verify' : 'do';
  return actionStepAt(manifest, context.step)?.effect.kind === 'irreversible' ? 'mitigate' : 'undo';
}

/** The use of an action that a request comes from. */
export function callOf(manifest: Manifest, request: Pick<CallRequest, 'action' | 'context'>): Call | undefined {
  const step = actionStepAt(manifest, request.context.step);
  const calls = !step ? manifest.rollback.verify : request.context.undoing ? undoCalls(step) : [step.call];
  return calls.find(({ action }) => action === request.action.name);
}

/** What the spec says that an error proves. Kept apart from the guard's own reading, which it is there to check. */
export function verdictOn(call: Call | undefined, error: unknown): 'done' | 'rejected' | 'unknown' {
  const { name, code } = (error ?? {}) as { name?: unknown; code?: unknown };
  const isIn = (names: readonly string[] = []): boolean => names.includes(String(name)) || names.includes(String(code));
  return isIn(call?.tolerates) ? 'done' : isIn(call?.rejects) ? 'rejected' : 'unknown';
}

function counter(): () => number {
  let count = 0;
  return () => ++count;
}

/**
 * The systems that a saga acts on. It sees only the calls that reach it, never the ledger, and is as strict as a real
 * target: a key that it has served is answered without acting again, for an undo too.
 */
export class World {
  private readonly byKey = new Map<string, Effect>();
  private readonly servedUndos = new Set<string>();

  /** `tick` numbers each change, so that it can be put in order with other events. */
  constructor(
    private readonly manifest: Manifest,
    private readonly tick: () => number = counter(),
  ) {}

  /** Every effect that there has been, oldest first. */
  get history(): Effect[] {
    return [...this.byKey.values()];
  }

  get live(): Effect[] {
    return this.history.filter((effect) => effect.removedAt === undefined);
  }

  /** A request arrives and is carried out. */
  apply(request: Pick<CallRequest, 'context'>): void {
    const { step: path, key, undoing } = request.context;
    const step = actionStepAt(this.manifest, path);
    if (!step || step.effect.kind === 'read-only') return;
    if (!undoing) this.land(step, path, key);
    else if (!this.servedUndos.has(key)) {
      this.servedUndos.add(key);
      const effect = this.byKey.get(undoing.key);
      if (effect && step.effect.kind === 'irreversible') effect.mitigations++;
      else if (effect) this.remove(effect, undoing.status === 'done');
    }
  }

  private land(step: ActionStep, path: string, key: string): void {
    const known = this.byKey.get(key);
    if (!known) this.byKey.set(key, { path, key, step, landedAt: this.tick(), copies: 1, mitigations: 0 });
    else if (!step.idempotent) {
      known.copies++;
      known.removedAt = undefined;
    }
  }

  /** An undo covers the step that its own supersedes only once that is known to be done. */
  private remove(effect: Effect, isDone = true): void {
    if (effect.removedAt !== undefined) return;
    effect.removedAt = this.tick();
    const earlier = isDone && effect.step.supersedes && findStep(this.manifest, effect.step.supersedes);
    if (!earlier) return;
    const path = pathOf(earlier, parsePath(effect.path).indices);
    for (const each of this.live) if (each.path === path && each.landedAt < effect.landedAt) this.remove(each);
  }
}
