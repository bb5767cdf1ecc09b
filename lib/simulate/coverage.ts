import { type Flow, statesOf } from '../local/engine/states';
import type { Subject } from './subject';

export interface Covered {
  readonly covered: number;
  readonly total: number;
  readonly missed: readonly string[];
}

/** Of the saga's machine and of its recovery machine, whose names begin with `recovery/`. */
export interface CoverageReport {
  readonly states: Covered;
  readonly catches: Covered;
}

export interface UndoEvidence {
  readonly observed: number;
  /** Taken to work, because the request has no key, id, URL or value of the step. */
  readonly assumed: number;
  readonly assumedSteps: readonly string[];
}

/** Of the steps that have an effect, when real code runs. */
export interface RealEvidence {
  /** A `find` or `effects` showed the effect, and what its undo, if it has one, did to it. */
  readonly observed: number;
  readonly assumed: number;
  readonly assumedSteps: readonly string[];
  /** The observed steps that are said to honour keys, where a second effect under one key would not have shown. */
  readonly assumedKeys: readonly string[];
}

export const RECOVERY = 'recovery/';

function covered(all: readonly string[], seen: ReadonlySet<string>): Covered {
  const missed = all.filter((name) => !seen.has(name));
  return { covered: all.length - missed.length, total: all.length, missed };
}

/** Which states, Catch edges and steps the scenarios have reached. */
export class Coverage {
  readonly states = new Set<string>();
  readonly calledPaths = new Set<string>();
  /** Ids of the steps that were judged by what is really there. */
  readonly seen = new Set<string>();
  /** Ids of the steps whose second effect under one key would be seen. */
  readonly copiesShow = new Set<string>();
  /** Why a plan that the stand-in model meant to be valid was refused, if one was. */
  refusedPlan?: string;
  private readonly catches = new Set<string>();
  private readonly assumedUndos = new Map<string, boolean>();

  undid(step: string, isAssumed: boolean): void {
    if (!this.assumedUndos.get(step)) this.assumedUndos.set(step, isAssumed);
  }

  /** Where real code runs, a request that names its effect is not enough. */
  undoEvidence(isReal: boolean): UndoEvidence {
    const assumedSteps = [...this.assumedUndos]
      .flatMap(([step, isAssumed]) => ((isReal ? !this.seen.has(step) : isAssumed) ? step : []))
      .sort();
    return { observed: this.assumedUndos.size - assumedSteps.length, assumed: assumedSteps.length, assumedSteps };
  }

  realEvidence({ manifest }: Subject): RealEvidence {
    const assumedSteps = manifest.steps
      .filter((step) => step.kind === 'action' && step.effect.kind !== 'read-only' && !this.seen.has(step.id))
      .map(({ id }) => id);
    const assumedKeys = manifest.steps
      .filter((step) => step.kind === 'action' && step.idempotent && this.seen.has(step.id))
      .flatMap(({ id }) => (this.copiesShow.has(id) ? [] : id));
    return { observed: this.seen.size, assumed: assumedSteps.length, assumedSteps, assumedKeys };
  }

  caught(state: string, next: string): void {
    this.catches.add(`${state} -> ${next}`);
  }

  report({ definition, recovery }: Subject): CoverageReport {
    const named = (flow: Flow, prefix: string) =>
      [...statesOf(flow)].map(([name, state]) => ({ name: prefix + name, state }));
    const states = [...named(definition, ''), ...named(recovery, RECOVERY)];
    const edges = states.flatMap(({ name, state }) => state.Catch?.map(({ Next }) => `${name} -> ${Next}`) ?? []);
    return {
      states: covered(
        states.map(({ name }) => name),
        this.states,
      ),
      catches: covered([...new Set(edges)], this.catches),
    };
  }
}
