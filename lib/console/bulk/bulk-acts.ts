import { randomUUID } from 'node:crypto';
import { actOnAll, type BulkRequest, type BulkResult, DEFAULT_RATE } from '../../client/bulk/act-on-all';
import { type Tally, tallyOf } from '../../client/bulk/tally';
import type { BulkVerb } from '../../client/bulk/verbs';
import { Errors, messageOf, SagaError } from '../../contract/errors';
import type { Actor } from '../../ledger/facts';
import type { Ports } from '../../runtime/core/ports';
import type { Backend } from '../../runtime/operate/backend';
import type { RunQuery } from '../run-query';
import type { ConsoleSettings } from '../settings';

export interface DryRun extends Tally {
  /** Starts the act, once. */
  readonly id: string;
  readonly defaultRate: number;
}

export interface BulkProgress {
  readonly id: string;
  readonly verb: BulkVerb;
  readonly query: RunQuery;
  readonly state: 'going' | 'stopping' | 'ended';
  readonly handled: number;
  readonly total: number;
  /** Once it has ended, it has a tally, or the problem that broke it off. */
  readonly tally?: Tally;
  readonly problem?: string;
}

interface Proposal {
  readonly sagas: readonly Ports[];
  readonly request: BulkRequest;
  readonly stopping: AbortController;
  progress: BulkProgress;
  /** Present from its start on. */
  ended?: Promise<void>;
}

const KEPT_DRY_RUNS = 50;

/** Acts on many runs in the server, so that they outlive a page. One at a time, so that its rate holds. */
export class BulkActs {
  private readonly backend: Pick<Backend, 'act' | 'current'>;
  private readonly proposals = new Map<string, Proposal>();
  private latest: Proposal | undefined;

  constructor({ backend, stack }: ConsoleSettings) {
    // A stack's runs go on by themselves, and its `act` would only wait for each.
    this.backend =
      stack === undefined ? backend : { act: (run, action) => action(run), current: backend.current?.bind(backend) };
  }

  /** The act that is under way, or has ended and is not yet dismissed. */
  get progress(): BulkProgress | undefined {
    return this.latest?.progress;
  }

  async dryRun(sagas: readonly Ports[], request: BulkRequest, query: RunQuery): Promise<DryRun> {
    const result = await actOnAll(sagas, this.backend, request);
    const id = randomUUID();
    this.proposals.set(id, {
      sagas,
      request: { ...request, confirm: result.confirm },
      stopping: new AbortController(),
      progress: { id, verb: request.verb, query, state: 'going', handled: 0, total: result.runs.length },
    });
    for (const old of [...this.proposals.keys()].slice(0, -KEPT_DRY_RUNS)) this.proposals.delete(old);
    return { ...tallyOf(result), id, defaultRate: DEFAULT_RATE };
  }

  /** Asked again, it only says how far the act has come. */
  start(id: string, actor: Actor, rate?: number): BulkProgress {
    const proposal = this.proposals.get(id);
    if (!proposal) throw new SagaError(Errors.refused, 'The console does not have this dry run any more. Do it again.');
    if (proposal.ended) return proposal.progress;
    if (this.latest && this.latest.progress.state !== 'ended')
      throw new SagaError(Errors.refused, 'Another act on many runs is under way. Wait for it to end, or stop it.');
    const update = (change: Partial<BulkProgress>): void => {
      proposal.progress = { ...proposal.progress, ...change };
    };
    const request = { ...proposal.request, actor, rate, signal: proposal.stopping.signal, onProgress: update };
    proposal.ended = actOnAll(proposal.sagas, this.backend, request).then(
      (result: BulkResult) => update({ state: 'ended', tally: tallyOf(result) }),
      (error: unknown) => update({ state: 'ended', problem: messageOf(error) }),
    );
    this.latest = proposal;
    return proposal.progress;
  }

  /** The acts that have begun are finished and counted. */
  stop(id: string): void {
    const { latest } = this;
    if (latest?.progress.id !== id || latest.progress.state !== 'going') return;
    latest.progress = { ...latest.progress, state: 'stopping' };
    latest.stopping.abort();
  }

  dismiss(id: string): void {
    if (this.progress?.id === id && this.progress.state === 'ended') this.latest = undefined;
  }

  async close(): Promise<void> {
    if (this.progress) this.stop(this.progress.id);
    await this.latest?.ended;
  }
}
