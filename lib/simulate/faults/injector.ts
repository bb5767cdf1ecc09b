import type { FaultKind, SimulatedFault } from './scenario';

/** A place that a run came to, and what could have gone wrong there. */
export interface Opportunity {
  readonly at: string;
  readonly visit: number;
  readonly kinds: readonly FaultKind[];
}

const LASTING: ReadonlySet<FaultKind> = new Set([
  'reject',
  'outage',
  'outage-after',
  'outage-late',
  'busy-long',
  'named',
  'late',
  'never',
  'stale-miss',
  'stale-hits',
  'absent',
  'invalid',
  'drops',
  'swaps',
] as const);

/**
 * Fires a scenario's faults. Places are found by running and not from the spec: what a run passes after its last fault
 * is where a further one can go, so no scenario has a fault that it cannot reach.
 */
export class Injector {
  readonly unfired: Set<SimulatedFault>;
  readonly opportunities: Opportunity[] = [];
  /** How many places the run has come to, for as long as they are counted. */
  passed = 0;
  private visits = new Map<string, number>();
  private lasting = new Map<string, FaultKind>();
  private isOpen = true;

  constructor(
    private readonly faults: readonly SimulatedFault[],
    private readonly onFire: (fault: SimulatedFault) => void,
    /** Whether a further fault may follow in another scenario. */
    private readonly isExtended: boolean,
  ) {
    this.unfired = new Set(faults);
  }

  /** Whether nothing is left to fire or to note, so that a caller can spare itself naming its place. */
  get isSpent(): boolean {
    return !this.isExtended && this.unfired.size === 0;
  }

  /** How many faults have fired, if they are the scenario's first and another is still to come. */
  get firedPrefix(): number | undefined {
    const count = this.faults.length - this.unfired.size;
    const isPrefix = this.unfired.size > 0 && this.faults.every((fault, at) => this.unfired.has(fault) === at >= count);
    return isPrefix ? count : undefined;
  }

  hasPassed({ at, visit }: SimulatedFault): boolean {
    return (this.visits.get(at) ?? 0) >= visit;
  }

  /** The faults that `other` has fired must be this scenario's first. */
  copyFrom(other: Injector): void {
    this.passed = other.passed;
    this.visits = new Map(other.visits);
    this.lasting = new Map(other.lasting);
    for (const fault of this.faults.slice(0, other.firedPrefix)) this.unfired.delete(fault);
  }

  /** What goes wrong this time, if anything. */
  visit(at: string, kinds: readonly FaultKind[]): FaultKind | undefined {
    if (this.isSpent) return this.lasting.get(at);
    const visit = (this.visits.get(at) ?? 0) + 1;
    this.visits.set(at, visit);
    this.passed++;
    const lasting = this.lasting.get(at);
    if (lasting || !this.isOpen) return lasting;
    if (this.unfired.size === 0) this.opportunities.push({ at, visit, kinds });
    for (const fault of this.unfired) {
      if (fault.at !== at || fault.visit !== visit || !kinds.includes(fault.kind)) continue;
      this.unfired.delete(fault);
      if (LASTING.has(fault.kind)) this.lasting.set(at, fault.kind);
      this.onFire(fault);
      return fault.kind;
    }
    return undefined;
  }

  /** Ends every outage. */
  mend(): void {
    this.lasting.clear();
  }

  /** Nothing more goes wrong. */
  close(): void {
    this.mend();
    this.isOpen = false;
  }
}
