/** A request whose caller has given up on it, and which may still arrive. */
export interface Lingering {
  /** The call's place in a scenario: `pay`, or `pay:undo`. */
  readonly at: string;
  readonly key: string;
  /** The last moment at which it can arrive. */
  readonly untilMs: number;
  /** It arrives at that moment, if it has not before. Otherwise it is then lost. */
  readonly isCertain: boolean;
  /** The service is at work on it, and answers a conflict to another request with its key. */
  readonly holdsKey: boolean;
  arrive(): Promise<void>;
}

interface Timers {
  now(): number;
  at(atMs: number, fire: () => void): () => void;
  track(work: Promise<unknown>): void;
}

/** The requests that are still on their way. */
export class InFlight<Request extends Lingering = Lingering> {
  /** Each with what cancels its arrival at the last moment. */
  private readonly requests = new Map<Request, (() => void) | undefined>();

  constructor(private readonly clock: Timers) {}

  get hasCertain(): boolean {
    return this.all().some(({ isCertain }) => isCertain);
  }

  isInUse(key: string): boolean {
    return this.all().some((request) => request.holdsKey && request.key === key);
  }

  /** Of several of a kind with one key only the last is kept, as it can arrive at any moment that the others can. */
  add(request: Request): void {
    for (const earlier of this.all())
      if (earlier.key === request.key && earlier.isCertain === request.isCertain) this.drop(earlier);
    const arriveAtLast = (): void => this.clock.track(this.land(request));
    this.requests.set(request, request.isCertain ? this.clock.at(request.untilMs, arriveAtLast) : undefined);
  }

  all(): Request[] {
    if (this.requests.size === 0) return [];
    return [...this.requests.keys()].filter(({ untilMs, isCertain }) => isCertain || untilMs >= this.clock.now());
  }

  land(request: Request): Promise<void> {
    this.drop(request);
    return request.arrive();
  }

  private drop(request: Request): void {
    this.requests.get(request)?.();
    this.requests.delete(request);
  }
}
