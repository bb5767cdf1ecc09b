import type { Scenario, SimulatedFault } from './faults/scenario';
import { Play } from './play';

/** A copy costs as much as the run is long, so checkpoints grow further apart. */
const LEAST_GROWTH = 1.02;

function isSame(a: SimulatedFault, b: SimulatedFault | undefined): boolean {
  return a.kind === b?.kind && a.at === b.at && a.visit === b.visit;
}

/**
 * Lets a scenario go on from a checkpoint: a copy of an earlier scenario at rest. A run depends on its order and its
 * faults alone, so two scenarios are the same run until one of them comes to a fault that the other does not have.
 */
export class Prefixes {
  private scenario: Scenario = { faults: [], order: 0 };
  /** By how many of the scenario's faults had fired, oldest first. Only for faults that the one before began with too. */
  private checkpoints: Play[][] = [];

  /** Forgets what this scenario does not begin with, and returns the latest checkpoint on its way. */
  turnTo(scenario: Scenario): Play | undefined {
    const { faults, order } = scenario;
    const before = this.scenario;
    const differsAt = faults.findIndex((fault, at) => !isSame(fault, before.faults[at]));
    const kept = order === before.order ? this.checkpoints : [];
    this.scenario = scenario;
    this.checkpoints = faults.slice(0, differsAt < 0 ? undefined : differsAt + 1).map((_, fired) => kept[fired] ?? []);
    for (let fired = this.checkpoints.length - 1; fired >= 0; fired--) {
      const ahead = faults.slice(fired);
      const found = this.checkpoints[fired]?.findLast(
        ({ injector }) => !ahead.some((each) => injector.hasPassed(each)),
      );
      if (found) return found;
    }
    return undefined;
  }

  /** `play` is at rest, in the scenario that was turned to. */
  keep(play: Play): void {
    const fired = play.injector.firedPrefix;
    const kept = fired === undefined ? undefined : this.checkpoints[fired];
    if (!kept || play.injector.passed <= (kept.at(-1)?.injector.passed ?? 0) * LEAST_GROWTH) return;
    kept.push(new Play(play.setup, play.scenario, play.deployment.ports.scope, false).copyFrom(play));
  }
}
