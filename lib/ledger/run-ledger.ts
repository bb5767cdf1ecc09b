import { Errors, SagaError } from '../contract/errors';
import { FactKeys, keyOf } from './fact-keys';
import { maskFact, secretsOfFacts } from './fact-masks';
import { type Fact, type FactBody, FORMAT_VERSION } from './facts';
import { emptyStep, fold, type RunState, type StepState } from './fold';
import { type Item, Partitions, type Store } from './store';
import { type Encrypted, Vault } from './vault';
import { remembered } from './warm-reads';

export interface Written<T extends FactBody> {
  /** The fact that stands under the key: this writer's, or the one that got there first. */
  readonly fact: Fact<T>;
  readonly won: boolean;
}

export type StoredFact<T extends FactBody = FactBody> = Fact<T> & { readonly sealed?: Encrypted };

/** A page of the largest facts is some 25 MB. */
const PAGE_FACTS = 100;

/** One invocation's view of one run's facts. */
export class RunLedger {
  readonly vault: Vault;
  private readonly partition: string;
  private hasReadOpening = false;

  constructor(
    private readonly store: Store,
    scope: string,
    run: string,
    private readonly writer: string,
    private readonly now: () => number,
    readonly sensitive: readonly string[] = [],
  ) {
    this.partition = Partitions.facts(scope, run);
    this.vault = new Vault(store, scope, run, sensitive);
  }

  /** Only for the protocol's transitions. */
  async write<T extends FactBody>(body: T): Promise<Written<T>> {
    const key = keyOf(body);
    // A leading spread would give each fact a shape of its own in V8, which slows every reader.
    const fact: Fact<T> = Object.assign({}, body, { format: FORMAT_VERSION, atMs: this.now(), writer: this.writer });
    const stored = this.sensitive.length > 0 ? await this.vault.encrypt(key, fact) : fact;
    if (await this.store.putIfAbsent(this.partition, key, stored)) return { fact, won: true };
    const standing = await this.get<T>(key);
    if (!standing) throw new Error(`The fact ${key} is taken, yet cannot be read.`);
    return { fact: standing, won: standing.writer === this.writer };
  }

  async get<T extends FactBody>(key: string): Promise<Fact<T> | undefined> {
    return (await this.getAll<T>([key]))[0];
  }

  async getAll<T extends FactBody>(keys: readonly string[]): Promise<(Fact<T> | undefined)[]> {
    const facts: (Fact<T> | undefined)[] = [];
    this.hasReadOpening ||= keys.includes(FactKeys.opening);
    for (const fact of await this.store.get<StoredFact<T>>(this.partition, keys)) {
      facts.push(fact && isEncrypted(fact) ? await this.vault.decrypt(keyOf(fact), fact) : fact);
    }
    return facts;
  }

  /** As `get`, for a fact that each item of a loop needs. A warm function reads a large one once. */
  async getLasting<T extends FactBody>(key: string): Promise<Fact<T> | undefined> {
    this.hasReadOpening ||= key === FactKeys.opening;
    const [fact] = await this.remembered(key, () => this.store.get<StoredFact<T>>(this.partition, [key]));
    return fact && isEncrypted(fact) ? this.vault.decrypt(key, fact) : fact;
  }

  /** Only for what can no longer change, and is not sensitive in the clear. */
  remembered<T>(name: string, read: () => Promise<T>): Promise<T> {
    return remembered(this.store, `${this.partition}#${name}`, read);
  }

  /** The fold of the facts under a prefix; by default, of them all. A warm function reads them once for one `reader`. */
  async read(prefix = '', reader?: string): Promise<RunState> {
    const facts: Fact[] = [];
    const stored = (): Promise<Item<StoredFact>[]> => this.readStored(prefix);
    for (const { key, value } of await (reader ? this.remembered(`${reader}#${prefix}`, stored) : stored()))
      facts.push(isEncrypted(value) ? await this.vault.decrypt(key, value) : value);
    return fold(facts, this.vault.isErased);
  }

  /** Visits every fact in key order, and holds only a page of them at a time. */
  async scan(visit: (fact: Fact) => unknown): Promise<void> {
    let after: string | undefined;
    do {
      const page = await this.store.query<StoredFact>(this.partition, { after, limit: PAGE_FACTS });
      for (const { key, value } of page) visit(isEncrypted(value) ? await this.vault.decrypt(key, value) : value);
      after = page[PAGE_FACTS - 1]?.key;
    } while (after !== undefined);
  }

  /** A copy of a sensitive value is masked only if its original has been read. By default, this reads them all. */
  async learnSecrets(only?: typeof FactKeys.opening): Promise<void> {
    if (this.sensitive.length === 0 || (only && this.hasReadOpening)) return;
    await (only ? this.getLasting(only) : this.scan(() => {}));
  }

  /** The keys of the facts that hold a copy of a sensitive value in the clear, where no key protects it. */
  async plainCopies(): Promise<string[]> {
    const secrets = secretsOfFacts((await this.read()).facts, this.sensitive);
    const stored = secrets.length > 0 ? await this.readStored() : [];
    const isExposed = (fact: StoredFact): boolean =>
      JSON.stringify(maskFact(fact, this.sensitive, secrets)) !== JSON.stringify(maskFact(fact, this.sensitive, []));
    return stored.filter(({ value }) => isExposed(value)).map(({ key }) => key);
  }

  async readStep(path: string): Promise<StepState> {
    return (await this.read(FactKeys.step(path))).steps.get(path) ?? emptyStep(path);
  }

  /** The facts as they lie in the store. */
  readStored(prefix = ''): Promise<Item<StoredFact>[]> {
    return this.store.query<StoredFact>(this.partition, { prefix });
  }
}

/** Every fact that is read passes here, so this is also where a format from a later release is refused. */
function isEncrypted({ format, sealed }: { format: number; sealed?: Encrypted }): boolean {
  if (format <= FORMAT_VERSION) return sealed !== undefined;
  throw new SagaError(
    Errors.newerFormat,
    `The ledger holds format ${format}, and this cdk-saga reads up to ${FORMAT_VERSION}. Upgrade cdk-saga.`,
  );
}
