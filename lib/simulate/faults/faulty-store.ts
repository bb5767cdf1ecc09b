import type { Fact } from '../../ledger/facts';
import { holdsFacts, type Item, type Query, type Store } from '../../ledger/store';
import type { Stage } from '../stage';
import type { FaultKind } from './scenario';

const ANY_WRITE: readonly FaultKind[] = ['crash', 'crash-after', 'lost-reply'];
const CONDITIONAL_WRITE: readonly FaultKind[] = [...ANY_WRITE, 'resent'];
const RACED_WRITE: readonly FaultKind[] = [...CONDITIONAL_WRITE, 'slow', 'cancel'];
/** Long enough for a whole rollback to pass a write, and within what a function has for its own calls. */
const SLOW_WRITE_MS = 2000;

export const SIMULATED_STORE_ERROR = 'SimulatedLedgerError';
/** Thrown thousands of times, and nobody reads their stacks. */
const DEAD = Object.assign(new Error('The function has died.'), { name: SIMULATED_STORE_ERROR });
const LOST = Object.assign(new Error("The ledger's reply was lost."), { name: SIMULATED_STORE_ERROR });

/** A write's name, without the numbers, digests and ids that differ from one scenario to the next. */
function nameOf(partition: string, key: string, value?: object): string {
  if (!holdsFacts(partition)) {
    const [, , list, part] = partition.split('#');
    if (list !== 'work') return `${list}`;
    return `work/${part === undefined || part === '2' ? key.slice(0, key.indexOf('/')) : part}`;
  }
  const { type = 'manifest', path, phase } = value as { type?: string; path?: string; phase?: string };
  return path === undefined ? type : phase === undefined ? `${path}/${type}` : `${path}/${phase}/${type}`;
}

/** The ledger as one invocation sees it. Once that has crashed, nothing that its code still does gets through. */
export class FaultyStore implements Store {
  isDead = false;

  constructor(
    private readonly store: Store,
    private readonly stage: Stage,
    private readonly onFact: (fact: Fact, partition: string) => void,
    /** Whether a cancel can race this invocation's writes. */
    private readonly canRace: () => boolean,
  ) {}

  async putIfAbsent(partition: string, key: string, value: object): Promise<boolean> {
    const isFact = holdsFacts(partition) && 'type' in value;
    const kinds = isFact && this.canRace() ? RACED_WRITE : CONDITIONAL_WRITE;
    const fault = this.before('write', partition, key, value, kinds);
    if (fault === 'cancel') this.stage.interrupt('cancel');
    if (fault === 'cancel' || fault === 'slow') await this.stage.clock.sleep(SLOW_WRITE_MS);
    const isNew = await this.store.putIfAbsent(partition, key, value);
    if (isNew && isFact) this.onFact(value as Fact, partition);
    this.after(fault);
    return isNew && fault !== 'resent';
  }

  async put(partition: string, key: string, value: object): Promise<void> {
    if (holdsFacts(partition)) this.stage.trace.breach('G8', `The fact ${key} was overwritten.`);
    const fault = this.before('write', partition, key, value);
    await this.store.put(partition, key, value);
    this.after(fault);
  }

  async delete(partition: string, key: string): Promise<void> {
    if (holdsFacts(partition)) this.stage.trace.breach('G8', `The fact ${key} was deleted.`);
    const fault = this.before('delete', partition, key, {});
    await this.store.delete(partition, key);
    this.after(fault);
  }

  get<T>(partition: string, keys: readonly string[]): Promise<(T | undefined)[]> {
    return this.isDead ? Promise.reject(DEAD) : this.store.get(partition, keys);
  }

  query<T>(partition: string, query?: Query): Promise<Item<T>[]> {
    return this.isDead ? Promise.reject(DEAD) : this.store.query(partition, query);
  }

  private before(
    verb: string,
    partition: string,
    key: string,
    value: object,
    kinds = ANY_WRITE,
  ): FaultKind | undefined {
    const { injector } = this.stage;
    if (this.isDead) throw DEAD;
    const fault = injector.isSpent ? undefined : injector.visit(`${verb}:${nameOf(partition, key, value)}`, kinds);
    if (fault === 'crash') this.die();
    return fault;
  }

  private after(fault: FaultKind | undefined): void {
    if (fault === 'crash-after') this.die();
    if (fault === 'lost-reply') throw LOST;
  }

  die(): never {
    this.isDead = true;
    throw DEAD;
  }
}
