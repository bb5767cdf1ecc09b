import { setImmediate as nextTurn } from 'node:timers/promises';
import { misuse } from '../contract/errors';
import type { Manifest } from '../contract/manifest/manifest';
import type { SpecInput } from '../spec/load';
import type { CoverageReport, RealEvidence, UndoEvidence } from './coverage';
import { Explorer, type Sampling } from './explore';
import { parseScenario, type Scenario } from './faults/scenario';
import { Prefixes } from './prefixes';
import { type Played, runScenario } from './run-scenario';
import { openSetup, type SetupOptions } from './setup';
import type { Setup } from './stage';
import { type TimelineEntry, timelineOf } from './timeline';
import { resultOf, type ScenarioResult, type Violation, Violations } from './violations';
import { warningsFor } from './warnings';

export interface Progress {
  readonly scenarios: number;
  readonly budget: number;
  readonly violations: number;
}

export interface SimulateOptions extends SetupOptions {
  /** The most scenarios to run. @default up to 4,000, and fewer the longer a run is */
  readonly budget?: number | 'all';
  /** Stops early, and says so. @default without a `budget`, 2 minutes for single faults and then 20 seconds; with one, none */
  readonly timeLimitMs?: number;
  /** Decides which scenarios a sample has. @default 1 */
  readonly seed?: number;
  /** How many other orders of branches and items are tried. @default 3 where any run side by side */
  readonly orders?: number;
  /** Stop at the first violation. @default false */
  readonly bail?: boolean;
  /** Run only this scenario, as a violation names it. */
  readonly replay?: string;
  readonly onScenario?: (result: ScenarioResult, progress: Progress) => void;
}

export interface Simulation {
  readonly saga: string;
  readonly scenarios: number;
  readonly violations: readonly Violation[];
  /** How many scenarios ended in each way. */
  readonly outcomes: Readonly<Partial<Record<ScenarioResult['outcome'], number>>>;
  /** Each scenario, the one with no fault first. */
  readonly results: readonly ScenarioResult[];
  readonly sampling: Sampling & {
    readonly seed: number;
    /** What kept it from trying everything. */
    readonly limitedBy?: 'budget' | 'time' | 'violation' | 'replay';
  };
  readonly coverage: CoverageReport;
  /** The steps whose effect an undo met, by whether its request showed what it names. */
  readonly undos: UndoEvidence;
  /** With real handlers. No violation says nothing of the steps that are only assumed. */
  readonly real?: RealEvidence;
  /** What the simulation could not try, or found short of a violation. */
  readonly warnings: readonly string[];
  /** Of the scenario that was replayed. */
  readonly timeline?: readonly TimelineEntry[];
}

/** The default budget, in events of the run with no fault, and the scenarios that it is held between. */
const DEFAULT_BUDGET = { events: 112_000, least: 200, most: 4000, mostWithHandlers: 600 };
/** Single faults take seconds, and get so much longer that a slow machine tries as many as a fast one. */
const DEFAULT_TIME_LIMIT_MS = { singles: 120_000, rest: 20_000 };
const DEFAULT_ORDERS = 3;
/** Scenarios never wait for anything real, so without a pause nothing else in the process would run. */
const PAUSE_EVERY_MS = 100;

function defaultBudget(setup: Setup, first: Played): number {
  const { events, least, most, mostWithHandlers } = DEFAULT_BUDGET;
  const fitting = Math.floor(events / Math.max(1, first.observed.events.length));
  return Math.max(least, Math.min(fitting, setup.real.size > 0 ? mostWithHandlers : most));
}

function runsSideBySide({ steps, rollback }: Manifest): boolean {
  const isConcurrent = steps.some((step) => step.kind === 'parallel' || (step.kind === 'loop' && step.concurrency > 1));
  return isConcurrent || rollback.order === 'parallel';
}

function checkCounts({ budget, seed, orders }: SimulateOptions): void {
  const given = { budget: [budget === 'all' ? undefined : budget, 1], seed: [seed, 0], orders: [orders, 0] } as const;
  for (const [name, [value, least]] of Object.entries(given)) {
    if (value === undefined || (Number.isSafeInteger(value) && value >= least)) continue;
    throw misuse(`"${name}" must be a whole number from ${least}, and is ${value}.`);
  }
}

async function simulateWith(setup: Setup, options: SimulateOptions): Promise<Simulation> {
  const { manifest } = setup.subject;
  const { seed = 1, replay, bail } = options;
  const limits = options.timeLimitMs === undefined && !options.budget ? DEFAULT_TIME_LIMIT_MS : undefined;
  let endsAtMs = Date.now() + (options.timeLimitMs ?? limits?.singles ?? Number.POSITIVE_INFINITY);
  const violations = new Violations();
  const results: ScenarioResult[] = [];
  const first = await runScenario(setup, replay === undefined ? { faults: [], order: 0 } : parseScenario(replay), true);
  const wanted = options.budget === 'all' ? Number.POSITIVE_INFINITY : (options.budget ?? defaultBudget(setup, first));
  const budget = replay === undefined ? wanted : 1;
  // What a real target holds cannot be copied.
  const prefixes = setup.real.size === 0 ? new Prefixes() : undefined;
  let unfired = 0;
  let pausedAtMs = Date.now();

  function record(played: Played): void {
    const result = resultOf(played);
    violations.add(played);
    results.push(result);
    if (played.observed.unfired.length > 0) unfired++;
    options.onScenario?.(result, { scenarios: results.length, budget, violations: violations.size });
  }
  async function play(scenario: Scenario, isExtended: boolean): Promise<Played['opportunities']> {
    const played = await runScenario(setup, scenario, isExtended, prefixes);
    record(played);
    if (Date.now() - pausedAtMs > PAUSE_EVERY_MS) pausedAtMs = await nextTurn(Date.now());
    return played.opportunities;
  }

  record(first);
  const hasBailed = (): boolean => bail === true && violations.size > 0;
  const msLeft = (): number => (hasBailed() ? 0 : endsAtMs - Date.now());
  const orders = options.orders ?? (runsSideBySide(manifest) ? DEFAULT_ORDERS : 0);
  const mayEndEarly = bail === true || Number.isFinite(endsAtMs);
  function afterSingles(): void {
    if (limits) endsAtMs = Date.now() + limits.rest;
  }
  const sampling = await new Explorer({ budget, orders, seed, play, msLeft, afterSingles, mayEndEarly }).explore(
    first.opportunities,
  );
  const limit =
    replay !== undefined
      ? 'replay'
      : hasBailed()
        ? 'violation'
        : results.length < budget && msLeft() <= 0
          ? 'time'
          : 'budget';
  const coverage = setup.coverage.report(setup.subject);
  if (replay === undefined) await violations.shorten((scenario) => runScenario(setup, scenario));

  const outcomes: Partial<Record<ScenarioResult['outcome'], number>> = {};
  for (const { outcome } of results) outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  return {
    saga: manifest.saga,
    scenarios: results.length,
    violations: violations.list(),
    outcomes,
    results,
    sampling: { ...sampling, seed, limitedBy: sampling.isExhaustive ? undefined : limit },
    coverage,
    undos: setup.coverage.undoEvidence(setup.isReal),
    real: setup.isReal ? setup.coverage.realEvidence(setup.subject) : undefined,
    warnings: replay === undefined ? warningsFor(setup, results, unfired) : [],
    timeline: replay === undefined ? undefined : timelineOf(first.observed),
  };
}

/** Runs a saga's compiled machines with the real runtime through every fault and pair of faults, and checks each ending. */
export async function simulate(spec: SpecInput, options: SimulateOptions = {}): Promise<Simulation> {
  checkCounts(options);
  const setup = await openSetup(spec, options);
  try {
    return await simulateWith(setup, options);
  } finally {
    await setup.close();
  }
}
