import type { Failure } from '../contract/errors';
import type { Leftover } from '../ledger/facts';
import type { RunReport } from '../view/report';
import { formatScenario, type Scenario, type SimulatedFault } from './faults/scenario';
import { rollbackTimes } from './invariants/rto';
import type { Played } from './run-scenario';
import { hiderFor, type TimelineEntry, timelineOf } from './timeline';
import type { Breach, Invariant } from './trace';

export interface Violation {
  readonly invariant: Invariant;
  /** The shortest scenario that showed it, as `--replay` takes it. */
  readonly scenario: string;
  readonly message: string;
  /** How many scenarios showed it. */
  readonly count: number;
  readonly timeline: readonly TimelineEntry[];
}

export interface ScenarioFault extends SimulatedFault {
  /** Of a fault at a call: the step's path, and whether it is the step's own call, its undo's or its find's. */
  readonly step?: string;
  readonly phase?: 'do' | 'undo' | 'find';
}

export interface ScenarioResult {
  readonly scenario: string;
  readonly faults: readonly ScenarioFault[];
  /** `not-started`: the execution ended before it opened a run. */
  readonly outcome: RunReport['outcome'] | 'not-started';
  readonly failure: Failure | null;
  readonly leftovers: readonly Leftover[];
  /** The steps whose effect is live in the end. */
  readonly effects: readonly string[];
  /** The longest rollback, from its verdict to its closing, on the virtual clock. */
  readonly rollbackMs?: number;
}

function withStep(fault: SimulatedFault): ScenarioFault {
  const [, step, phase = 'do'] = /^([^:=]+)(?::(undo|find)|=.*)?$/.exec(fault.at) ?? [];
  return step === undefined ? fault : { step, ...fault, phase: phase as ScenarioFault['phase'] };
}

export function resultOf({ scenario, observed }: Played): ScenarioResult {
  const times = rollbackTimes(observed).map(({ ms }) => ms);
  return {
    scenario: formatScenario(scenario),
    faults: scenario.faults.map(withStep),
    outcome: observed.report?.outcome ?? 'not-started',
    failure: observed.report?.failure ?? null,
    leftovers: observed.report?.leftovers ?? [],
    effects: observed.live.map((effect) => effect.path),
    rollbackMs: times.length > 0 ? Math.max(...times) : undefined,
  };
}

/** Breaches that differ only in a number, such as a loop's index or a time, are one violation. */
function sortOf({ invariant, message }: Breach): string {
  return `${invariant}/${message.replace(/(\d+(\.\d+)?(ms|[smhd])? ?)+/g, '')}`;
}

function isShorter(a: Played, b: Played): boolean {
  const lengthOf = ({ faults, order }: Scenario): number => faults.length * 2 + Math.sign(order);
  return (lengthOf(a.scenario) - lengthOf(b.scenario) || a.observed.events.length - b.observed.events.length) < 0;
}

const MAX_VIOLATIONS = 50;

/** Collects breaches into violations, each with the shortest scenario that shows it. */
export class Violations {
  private readonly bySort = new Map<string, { played: Played; breach: Breach; count: number }>();

  get size(): number {
    return this.bySort.size;
  }

  add(played: Played): void {
    if (played.breaches.length === 0) return;
    for (const [sort, breach] of new Map(played.breaches.map((each) => [sortOf(each), each]))) {
      const known = this.bySort.get(sort);
      if (!known && this.size < MAX_VIOLATIONS) this.bySort.set(sort, { played, breach, count: 1 });
      if (known)
        Object.assign(known, { count: known.count + 1 }, isShorter(played, known.played) && { played, breach });
    }
  }

  /** Leaves out each fault, and the order, for as long as the violation stays. */
  async shorten(play: (scenario: Scenario) => Promise<Played>): Promise<void> {
    for (const [sort, found] of this.bySort) {
      for (let before: Played | undefined; before !== found.played; ) {
        before = found.played;
        const { faults, order } = before.scenario;
        const shorter = faults.map((_, index) => ({ faults: faults.toSpliced(index, 1), order }));
        for (const scenario of order > 0 ? [{ faults, order: 0 }, ...shorter] : shorter) {
          const played = await play(scenario);
          const breach = played.breaches.find((each) => sortOf(each) === sort);
          if (breach && played.observed.unfired.length === 0 && isShorter(played, found.played))
            Object.assign(found, { played, breach });
        }
      }
    }
  }

  list(): Violation[] {
    return [...this.bySort.values()]
      .sort((a, b) => Number(isShorter(b.played, a.played)) - Number(isShorter(a.played, b.played)))
      .map(({ played, breach, count }) => ({
        invariant: breach.invariant,
        scenario: formatScenario(played.scenario),
        message: hiderFor(played.observed)(breach.message),
        count,
        timeline: timelineOf(played.observed),
      }));
  }
}
