import { groupedBy } from '../contract/data/grouped';
import type { Opportunity } from './faults/injector';
import { isOfMachinery, type Scenario, type SimulatedFault } from './faults/scenario';
import { seededRandom, shuffled, shuffledRange } from './random';

export interface Share {
  readonly run: number;
  readonly total: number;
}

/** How much of what there is to try was tried. */
export interface Sampling {
  /** Each fault at each place, after the fewest other faults that lead there: an undo's fault needs a failure first. */
  readonly singles: Share;
  /** Each single that ran, followed by each fault that can still happen after it. */
  readonly pairs: Share;
  /** Singles again, in other orders of branches and items. */
  readonly reordered: Share & { readonly orders: number };
  readonly isExhaustive: boolean;
}

export interface Exploration {
  readonly budget: number;
  readonly orders: number;
  readonly seed: number;
  /** Runs a scenario. For one that is to be extended, it returns where a further fault could go. */
  play(scenario: Scenario, isExtended: boolean): Promise<readonly Opportunity[]>;
  /** Infinite with no time limit, and 0 once no more is wanted. */
  msLeft(): number;
  /** Told when the single faults in the first order are over. */
  afterSingles?(): void;
  /** Whether `msLeft` can run out. If not, pairs are played in the order that is quickest. */
  readonly mayEndEarly?: boolean;
}

interface Candidate {
  readonly fault: SimulatedFault;
  /** The same at each visit. */
  readonly place: string;
  /** The same in each item of a loop, too. */
  readonly sort: string;
}

/** A scenario that has run, and the faults that can follow it. */
interface Stem {
  readonly scenario: Scenario;
  readonly next: readonly Candidate[];
}

interface Pair {
  readonly stem: Stem;
  readonly candidate: Candidate;
}

/** Of what is left of the budget and the time, so that each kind of scenario leaves room for those after it. */
const SHARE_OF_LEVEL = 0.5;
const SHARE_OF_REPEATS = 0.4;
const SHARE_OF_ORDERS = 0.3;
const SHARE_OF_OPERATIONS = 0.3;
const SHARE_OF_OUTSIDE = 0.5;

function extended({ faults, order }: Scenario, { fault }: Candidate): Scenario {
  return { faults: [...faults, fault], order };
}

function candidateOf(fault: SimulatedFault): Candidate {
  const place = `${fault.kind}@${fault.at}`;
  return { fault, place, sort: place.replace(/\[\d+\]/g, '[]') };
}

/** What a person may do at an escalation depends on whether the step was refused, so that makes it another place. */
function sightOf({ faults }: Scenario, candidate: Candidate): Pick<Candidate, 'place' | 'sort'> {
  const isAfterRefusal = faults.at(-1)?.kind === 'reject' && candidate.fault.at.startsWith('escalation:');
  return isAfterRefusal ? { place: `${candidate.place}/refused`, sort: `${candidate.sort}/refused` } : candidate;
}

/**
 * A small budget goes to what says most about a user's own saga: first an outage of each call, which has its undo meet
 * an unknown step; then other faults of targets and people; and last those of the ledger and the machine.
 */
function rankOf({ faults }: Scenario): number {
  const last = faults.at(-1);
  return last?.kind === 'outage' ? 0 : last && isOfMachinery(last) ? 2 : 1;
}

function byInterest(scenarios: readonly Scenario[]): Scenario[] {
  return scenarios.toSorted((a, b) => rankOf(a) - rankOf(b));
}

/** Leaves the rest for later. */
function* taken<T>(items: Iterator<T>, most: number): Generator<T> {
  for (let count = 0; count < most; count++) {
    const next = items.next();
    if (next.done) return;
    yield next.value;
  }
}

/** Pairs with one stem share its run, if they are played one after another. */
function byStem(pairs: Iterable<Pair>): Pair[] {
  return [...groupedBy(pairs, ({ stem }) => stem).values()].flat();
}

/** Chooses scenarios: all of them where the budget allows, and otherwise a seeded sample. */
export class Explorer {
  private readonly random: () => number;
  private readonly interned = new Map<string, readonly Candidate[]>();
  private played = 0;

  constructor(private readonly task: Exploration) {
    this.random = seededRandom(task.seed);
  }

  /** `first` is what the run with no fault passed. */
  async explore(first: readonly Opportunity[]): Promise<Sampling> {
    const { orders } = this.task;
    this.played = 1;
    const root = { scenario: { faults: [], order: 0 }, next: this.faultsAt(first) };
    const singles = await this.singles([root], 1);
    this.task.afterSingles?.();
    const roots: Stem[] = [];
    for (let order = 1; order <= orders && this.left > 0; order++) roots.push(await this.run({ faults: [], order }));
    const reordered = await this.singles(roots, SHARE_OF_ORDERS);
    const pairs = await this.pairs(singles.stems);
    const shares = [singles, reordered, pairs];
    return {
      singles: { run: singles.run, total: singles.total },
      pairs,
      reordered: { run: reordered.run + roots.length, total: reordered.total + orders, orders },
      isExhaustive: roots.length === orders && shares.every(({ run, total }) => run === total),
    };
  }

  private get left(): number {
    return this.task.msLeft() <= 0 ? 0 : this.task.budget - this.played;
  }

  /** Most scenarios pass the same places, so they share the faults' objects. */
  private faultsAt(opportunities: readonly Opportunity[]): Candidate[] {
    const faults: Candidate[] = [];
    for (const { at, visit, kinds } of opportunities) {
      const name = `${at}#${visit}/${kinds}`;
      const known = this.interned.get(name) ?? kinds.map((kind) => candidateOf({ kind, at, visit }));
      this.interned.set(name, known);
      faults.push(...known);
    }
    return faults;
  }

  private async run(scenario: Scenario): Promise<Stem> {
    this.played++;
    return { scenario, next: this.faultsAt(await this.task.play(scenario, true)) };
  }

  private async runSome(scenarios: readonly Scenario[], share: number): Promise<Stem[]> {
    const most = Math.ceil(this.left * share);
    const keptMs = this.task.msLeft() * (1 - share);
    const stems: Stem[] = [];
    for (const scenario of byInterest(scenarios.length <= most ? scenarios : shuffled(scenarios, this.random))) {
      if (stems.length >= most || this.left <= 0 || this.task.msLeft() < keptMs) break;
      stems.push(await this.run(scenario));
    }
    return stems;
  }

  /** Breadth first: a scenario that comes to a new place is extended by each fault of that place. */
  private async singles(roots: readonly Stem[], share: number): Promise<Share & { stems: Stem[] }> {
    const seenByOrder = new Map(roots.map(({ scenario }) => [scenario.order, new Set<string>()]));
    const repeats: Scenario[] = [];
    const stems: Stem[] = [];
    let total = 0;
    for (let level = roots; level.length > 0; ) {
      const fresh: Scenario[] = [];
      const pairedOnly = level.map(({ scenario, next }) => ({
        scenario,
        next: next.filter((candidate) => {
          const { sort, place } = sightOf(scenario, candidate);
          const seen = seenByOrder.get(scenario.order) as Set<string>;
          if (seen.has(place) && scenario.faults.length > 0) return true;
          (seen.has(sort) ? repeats : fresh).push(extended(scenario, candidate));
          seen.add(sort).add(place);
          return false;
        }),
      }));
      if (level !== roots) stems.push(...pairedOnly);
      total += fresh.length;
      level = await this.runSome(fresh, share * SHARE_OF_LEVEL);
    }
    for (const stem of await this.runSome(repeats, share * SHARE_OF_REPEATS)) stems.push(stem);
    return { run: stems.length, total: total + repeats.length, stems };
  }

  /**
   * Most pairs have a fault of the machinery in them, and would crowd the others out of a sample. So first comes what an
   * operator does after a fault outside, then a second fault outside, and then all that is left.
   */
  private async pairs(stems: readonly Stem[]): Promise<Share> {
    const tierOf = ({ scenario }: Stem, { fault }: Candidate): number =>
      isOfMachinery(fault) || scenario.faults.some(isOfMachinery) ? 2 : fault.at.startsWith('end:') ? 0 : 1;
    const turns = [0, 1, 2].map((tier) =>
      this.inTurns(stems.map((stem) => ({ ...stem, next: stem.next.filter((next) => tierOf(stem, next) === tier) }))),
    );
    let run = 0;
    for (const [tier, share] of [SHARE_OF_OPERATIONS, SHARE_OF_OUTSIDE, 1, 1, 1].entries()) {
      const [most, keptMs] = [run + this.left * share, share === 1 ? 0 : this.task.msLeft() * (1 - share)];
      const pairs = taken(turns[tier % turns.length] as Generator<Pair>, most - run);
      for (const { stem, candidate } of this.task.mayEndEarly ? pairs : byStem(pairs)) {
        this.played++;
        run++;
        await this.task.play(extended(stem.scenario, candidate), false);
        if (this.left <= 0 || this.task.msLeft() < keptMs) break;
      }
    }
    return { run, total: stems.reduce((sum, { next }) => sum + next.length, 0) };
  }

  /** In turns, so that each single gets its share of a sample. */
  private *inTurns(stems: readonly Stem[]): Generator<Pair> {
    let open = shuffled(stems, this.random).map((stem) => ({
      stem,
      picks: shuffledRange(stem.next.length, this.random),
    }));
    while (open.length > 0) {
      const still: typeof open = [];
      for (const turn of open) {
        const pick = turn.picks.next();
        if (pick.done) continue;
        yield { stem: turn.stem, candidate: turn.stem.next[pick.value] as Candidate };
        still.push(turn);
      }
      open = still;
    }
  }
}
