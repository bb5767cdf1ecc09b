import { Dice } from './dice';
import { type Declared, TIMEOUT_MS } from './generate';
import { now } from './time';

export interface Effect {
  readonly id: string;
  readonly step: Declared;
  readonly path: string;
  readonly ref: string;
  readonly region: string;
  /** Whether it passes its step's check. */
  readonly ok: boolean;
  readonly searchableAtMs: number;
  removedBy?: 'undo' | 'cover' | 'hand';
  /** How many more searches show it although it is gone. */
  staleHits: number;
}

export interface Request {
  readonly region: string;
  readonly verb: 'make' | 'read' | 'undo' | 'mitigate' | 'find';
  readonly step: Declared;
  readonly key?: string;
  readonly input: { path?: string; ref?: string; id?: string; single?: string };
}

/** With the status 0 the connection is cut. */
export interface Reply {
  readonly status: number;
  readonly body?: unknown;
}

/** Ways in which the service breaks its side of the bargain, to show that the soak notices. */
export const LIES = ['undo-removes-nothing', 'ignores-keys', 'rejects-after-acting', 'find-sees-nothing'] as const;
export type Lie = (typeof LIES)[number];

const WRITE_FAULTS = ['error', 'error-after', 'lost-reply', 'throttle', 'late', 'late'];
const FAULTS = {
  make: [...WRITE_FAULTS, 'reject', 'reject', 'conflict'],
  undo: WRITE_FAULTS,
  mitigate: WRITE_FAULTS,
  read: ['error', 'reject'],
  find: ['error', 'throttle'],
};
const STATUS = {
  error: 500,
  'error-after': 500,
  'lost-reply': 0,
  throttle: 429,
  late: 504,
  reject: 402,
  conflict: 409,
};

export const answerFor = ({ id, ok }: Effect) => ({ id, ok });

/** The books of one run's targets. They know what the saga declares and which requests came, and nothing of the run. */
export class Service {
  readonly effects: Effect[] = [];
  /** The keys of the steps that were mitigated, once for each mitigation that went out. */
  readonly mitigations: string[] = [];
  /** Requests that were answered with an error, and have yet to land. */
  inFlight: { atMs: number; request: Request; land(): void }[] = [];
  private readonly undoReplies = new Map<string, Reply>();
  private readonly paths = new Map<string, string>();
  private readonly dice = new Map<string, Dice>();

  constructor(
    private readonly seed: number,
    public faultRates: { forward: number; back: number },
    private readonly log: (line: string) => void,
    private readonly count: (fault: string) => void,
    private readonly lie?: Lie,
  ) {}

  live(path?: string): Effect[] {
    return this.effects.filter((effect) => !effect.removedBy && (path === undefined || effect.path === path));
  }

  /** The path of the step that a request is for, if it names one. */
  pathOf({ input }: Request): string | undefined {
    return input.path ?? this.paths.get(input.ref ?? input.id);
  }

  landDue(): void {
    const due = this.inFlight.filter(({ atMs }) => atMs <= now()).sort((a, b) => a.atMs - b.atMs);
    this.inFlight = this.inFlight.filter((flight) => !due.includes(flight));
    for (const { land } of due) land();
  }

  remove(effect: Effect, by: Effect['removedBy']): void {
    effect.removedBy = by;
    this.log(`    ${effect.path} is removed by ${by}`);
    if (!effect.step.supersedes || !effect.ok) return;
    for (const earlier of this.live(effect.path.replace(/[^.]+$/, effect.step.supersedes)))
      this.remove(earlier, by === 'hand' ? by : 'cover');
  }

  handle(request: Request): Reply {
    const { verb, step, input, region } = request;
    if (verb === 'make') this.paths.set(input.ref, input.path);
    const name = `${verb} ${this.pathOf(request) ?? step.id}`;
    if (!this.dice.has(name)) this.dice.set(name, new Dice(`${this.seed} ${name}`));
    const dice = this.dice.get(name);
    const rate = this.faultRates[verb === 'make' || verb === 'read' ? 'forward' : 'back'];
    const fault = step.isDoomed ? 'reject' : dice.chance(rate) ? dice.pick(FAULTS[verb]) : undefined;
    this.log(`  ${name} in ${region}, key ${(request.key ?? input.ref).slice(-4)}${fault ? `: ${fault}` : ''}`);
    this.count(fault ? `${verb} ${fault}` : `${verb} without fault`);

    // The step's settle has to cover both a request that lingers and the search's lag.
    const settleMs = verb === 'make' ? step.settleMs : 0;
    const lagMs = dice.pick([0, 0.5, 0.98]) * settleMs;
    const atMs = now() + (fault === 'late' ? dice.pick([0.1, 0.6, 0.98]) * (TIMEOUT_MS + settleMs - lagMs) : 0);
    const ok = !(step.hasCheck && dice.chance(rate));
    const staleHits = settleMs ? dice.pick([0, 0, 1, 3]) : 0;
    const land = (): Reply => {
      if (verb === 'make') return this.make(request, { ok, staleHits, searchableAtMs: atMs + lagMs });
      if (verb === 'find') return this.find(request);
      return verb === 'read' ? { status: 200, body: { ok } } : this.undoOnce(request);
    };
    if (!fault) return land();
    if (fault === 'late') this.inFlight.push({ atMs, request, land });
    if (fault === 'error-after' || fault === 'lost-reply') land();
    if (fault === 'reject' && this.lie === 'rejects-after-acting') land();
    return { status: STATUS[fault] };
  }

  /** A key is honoured only while its effect is there, so a duplicate that comes after the undo acts again. */
  private make({ step, region, key, input: { path, ref } }: Request, traits): Reply {
    const honoursKeys = step.honoursKeys && this.lie !== 'ignores-keys';
    const id = honoursKeys ? `id-${key}` : `id-${this.effects.length}`;
    let effect = this.live().find((each) => each.id === id && each.region === region);
    if (!effect) {
      const before = this.effects.find((each) => each.id === id);
      effect = { id, step, path, ref, region, ...traits, ...(before && { ok: before.ok }) };
      this.effects.push(effect);
      this.paths.set(id, path);
      this.log(`    ${path} takes effect${effect.ok ? '' : ', and misses its check'}`);
    }
    return { status: 200, body: answerFor(effect) };
  }

  /** An undo's key is honoured for good, so one that came too early is not carried out again. */
  private undoOnce(request: Request): Reply {
    const key = `${request.region} ${request.key}`;
    if (!request.step.undoHonoursKeys || !this.undoReplies.has(key)) this.undoReplies.set(key, this.undo(request));
    return this.undoReplies.get(key);
  }

  private undo({ verb, step, region, input }: Request): Reply {
    const named = this.live().filter(
      (each) => each.region === region && (each.ref === input.ref || each.id === input.id),
    );
    if (verb === 'mitigate') this.mitigations.push(input.ref);
    else if (this.lie !== 'undo-removes-nothing') for (const effect of named) this.remove(effect, 'undo');
    return { status: named.length === 0 && step.toleratesGone ? 404 : 200, body: {} };
  }

  private find({ region, input }: Request): Reply {
    const own = this.effects.filter((each) => each.region === region && each.ref === input.ref);
    const searchable = own.filter((each) => each.searchableAtMs <= now() && this.lie !== 'find-sees-nothing');
    const hit = searchable.find((each) => !each.removedBy) ?? searchable.find((each) => each.staleHits-- > 0);
    const isStale = hit ? hit.removedBy : own.some((each) => !each.removedBy);
    const answer = `${isStale ? 'stale ' : ''}${hit ? 'hit' : 'miss'}`;
    this.log(`    ${answer}`);
    this.count(`find ${answer}`);
    if (input.single) return hit ? { status: 200, body: answerFor(hit) } : { status: 404 };
    return { status: 200, body: { data: hit ? [answerFor(hit)] : [] } };
  }
}
