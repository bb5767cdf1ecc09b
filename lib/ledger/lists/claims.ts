import { DAY_MS } from '../../contract/data/durations';
import type { ListFormat } from '../../contract/manifest/manifest';
import type { Store } from '../store';
import { shardOf } from './shards';

/** How long a claim or a refusal is kept, at the least. */
export const CLAIM_MS = DAY_MS;

/** Which run an execution opened or found, for the client that started it. */
export interface Claim {
  readonly execution: string;
  readonly run: string;
  readonly isDuplicate: boolean;
  /** When the table's time-to-live removes it, in epoch seconds. */
  readonly expiresAt: number;
}

/** Why an execution opened no run, for the client that started it. */
export interface StartRefusal extends Pick<Claim, 'execution' | 'expiresAt'> {
  readonly error: string;
  /** Already masked. */
  readonly message: string;
}

/** What became of one execution's start, in the format that its client asked for. */
export class StartAnswers {
  private readonly partition: string;
  /** No execution's name has a slash. */
  private readonly refusalKey: string;

  constructor(
    private readonly store: Store,
    scope: string,
    private readonly execution: string,
    format: ListFormat = 2,
  ) {
    this.partition = shardOf(scope, 'claims', execution, format);
    this.refusalKey = `refused/${execution}`;
  }

  async claim(claim: Claim, { replaces }: { replaces: boolean }): Promise<void> {
    await this.store[replaces ? 'put' : 'putIfAbsent'](this.partition, this.execution, claim);
  }

  refuse(refusal: StartRefusal): Promise<void> {
    return this.store.put(this.partition, this.refusalKey, refusal);
  }

  async read(): Promise<{ claim?: Claim; refusal?: StartRefusal }> {
    const [claim, refusal] = await this.store.get<never>(this.partition, [this.execution, this.refusalKey]);
    return { claim, refusal };
  }
}
