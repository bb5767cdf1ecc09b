import { MINUTE_MS } from '../contract/data/durations';
import { groupedBy } from '../contract/data/grouped';
import { Errors, messageOf } from '../contract/errors';
import { FactKeys } from '../ledger/fact-keys';
import type { GateOpened } from '../ledger/facts';
import { everyAttempt, type RunState } from '../ledger/fold';
import type { GateWork, Work } from '../ledger/lists/work';
import { worklist } from '../ledger/lists/worklist';
import type { Ports } from '../runtime/core/ports';
import { findRun, type Run } from '../runtime/core/run';
import { sagaNameOf } from '../runtime/operate/backend';
import { reportOf } from '../view/report';
import type { Workspace } from './workspace';

/** An open run that goes nowhere without a person. */
export interface Stalled {
  readonly saga: string;
  readonly run: string;
  /** Why the sweeper's turn at it failed. Absent where it was left half-way, with nothing due. */
  readonly problem?: string;
}

/** What a run is owed, in words that change when it is owed more. */
type Debt = `${'expired' | 'unfinished' | 'reminder' | 'notice'} ${string}` | 'tidying';

interface Note {
  readonly debts: string;
  readonly againAtMs: number;
  readonly stalled?: Stalled;
}

/** A turn at a run loads its handlers, so one that changed nothing is not soon repeated. */
const AGAIN_AFTER_MS = MINUTE_MS;
const TURNS_AT_ONCE = 4;

async function debtsAt(run: Run, work: GateWork): Promise<Debt[]> {
  const place = `${work.path} ${work.gate}`;
  const gate = await run.ledger.get<GateOpened>(FactKeys.gate(work, 'gate'));
  if (!gate) return [];
  if (await run.ledger.get(FactKeys.gate(work, 'decision'))) return [`unfinished ${place}`];
  const nowMs = run.ports.now();
  if (nowMs >= gate.expiresAtMs) return [`expired ${place}`];
  const reminder = gate.remindMs ? Math.floor((nowMs - gate.atMs) / gate.remindMs) : 0;
  return reminder > 0 ? [`reminder ${reminder} ${place}`] : [];
}

/** Whoever ends the job takes the run on. */
function awaitsJob({ steps }: RunState, nowMs: number): boolean {
  return [...steps.values()]
    .flatMap(everyAttempt)
    .some(({ begin, end }) => begin.job && !end && nowMs < begin.atMs + begin.timeoutMs);
}

/**
 * For local runs, what the scheduled sweeper is on AWS: it gives a turn to each run that time has made due. A run whose
 * command was interrupted is only listed, since somebody may have meant to stop it.
 */
export class LocalSweeper {
  private readonly notes = new Map<string, Note>();
  private readonly turns = new Map<string, Promise<unknown>>();

  constructor(private readonly workspace: Workspace) {}

  get stalled(): Stalled[] {
    return [...this.notes.values()].flatMap(({ stalled }) => stalled ?? []);
  }

  /** Starts the turns and does not wait for them, since one may sit out a request in flight. */
  async sweep(sagas: readonly Ports[], signal?: AbortSignal): Promise<void> {
    const open = new Set<string>();
    for (const ports of sagas) {
      const listed = (await worklist(ports).list()).filter(({ kind }) => kind !== 'attention');
      for (const [id, items] of groupedBy(listed, ({ run }) => run)) {
        if (signal?.aborted) return;
        const key = `${ports.scope}/${id}`;
        open.add(key);
        if (this.turns.has(key)) continue;
        await this.consider(key, ports, id, items).catch((error: Error) => {
          const stalled = { saga: sagaNameOf(ports), run: id, problem: messageOf(error) };
          if (error.name !== Errors.unknownRun) this.notes.set(key, { debts: '', againAtMs: 0, stalled });
        });
      }
    }
    for (const key of this.notes.keys()) if (!open.has(key)) this.notes.delete(key);
  }

  /** Returns once the turns in progress are over. */
  async idle(): Promise<void> {
    await Promise.all(this.turns.values());
  }

  private async consider(key: string, ports: Ports, id: string, items: readonly Work[]): Promise<void> {
    const run = await findRun(ports, id);
    const named = { saga: sagaNameOf(ports), run: id };
    const owed = await this.owedTo(run, items);
    if (owed === 'a person') return void this.notes.set(key, { debts: '', againAtMs: 0, stalled: named });
    if (owed.length === 0) return void this.notes.delete(key);
    const [debts, last] = [owed.join(), this.notes.get(key)];
    if (last?.debts === debts && Date.now() < last.againAtMs) return;

    if (this.turns.size >= TURNS_AT_ONCE) await Promise.race(this.turns.values());
    const soon = (): Note => ({ debts, againAtMs: Date.now() + AGAIN_AFTER_MS });
    // A reminder that has been sent still looks due, until the next one is.
    const isOnce = owed.every((debt) => debt.startsWith('reminder'));
    const turn = this.workspace
      .act(run, async () => {})
      .then(
        () => this.notes.set(key, isOnce ? { debts, againAtMs: Number.POSITIVE_INFINITY } : soon()),
        (error: unknown) => this.notes.set(key, { ...soon(), stalled: { ...named, problem: messageOf(error) } }),
      )
      .finally(() => this.turns.delete(key));
    this.turns.set(key, turn);
  }

  private async owedTo(found: Run, items: readonly Work[]): Promise<Debt[] | 'a person'> {
    const driver = await this.workspace.driverOf(found);
    if (driver === 'alive') return [];
    const run = await this.workspace.current(found);
    const debts: Debt[] = [];
    for (const work of items) {
      if (work.kind === 'gate') debts.push(...(await debtsAt(run, work)));
      if (work.kind === 'notice') debts.push(`notice ${work.notice.id}`);
    }
    if (debts.length > 0 || (driver === 'none' && items.some(({ kind }) => kind === 'gate'))) return debts;
    const state = await run.ledger.read();
    const { outcome } = await reportOf(run, state);
    if (outcome !== 'running' && outcome !== 'waiting') return ['tidying'];
    return (outcome === 'waiting' && driver === 'none') || awaitsJob(state, run.ports.now()) ? [] : 'a person';
  }
}
