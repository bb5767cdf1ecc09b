import { SagaError } from '../contract/errors';
import { FactKeys, keyOf } from './fact-keys';
import { type Fact, type FactBody, FORMAT_VERSION, type Stamp } from './facts';
import { emptyStep, fold, type RunState, type StepState } from './fold';
import { Partitions, type Store } from './store';

export interface Written<T extends FactBody> {
  /** The fact that stands under the key: this writer's, or the one that got there first. */
  readonly fact: Fact<T>;
  readonly won: boolean;
}

/** One invocation's view of one run's facts. */
export class RunLedger {
  private readonly partition: string;

  constructor(
    private readonly store: Store,
    scope: string,
    run: string,
    private readonly writer: string,
    private readonly now: () => number,
  ) {
    this.partition = Partitions.facts(scope, run);
  }

  async write<T extends FactBody>(body: T): Promise<Written<T>> {
    const key = keyOf(body);
    const fact: Fact<T> = { ...body, format: FORMAT_VERSION, atMs: this.now(), writer: this.writer };
    if (await this.store.putIfAbsent(this.partition, key, fact)) return { fact, won: true };
    const standing = await this.get<T>(key);
    if (!standing) throw new Error(`The fact ${key} is taken, yet cannot be read.`);
    return { fact: standing, won: standing.writer === this.writer };
  }

  async get<T extends FactBody>(key: string): Promise<Fact<T> | undefined> {
    return (await this.getAll<T>([key]))[0];
  }

  async getAll<T extends FactBody>(keys: readonly string[]): Promise<(Fact<T> | undefined)[]> {
    return (await this.store.get<Fact<T>>(this.partition, keys)).map((fact) => fact && readable(fact));
  }

  /** The fold of the facts under a prefix; by default, of them all. */
  async read(prefix = ''): Promise<RunState> {
    return fold((await this.store.query<Fact>(this.partition, { prefix })).map((item) => readable(item.value)));
  }

  async readStep(path: string): Promise<StepState> {
    return (await this.read(FactKeys.step(path))).steps.get(path) ?? emptyStep(path);
  }
}

function readable<T extends Stamp>(fact: T): T {
  if (fact.format <= FORMAT_VERSION) return fact;
  throw new SagaError(
    'Saga.NewerFormat',
    `The ledger holds format ${fact.format}, and this cdk-saga reads up to ${FORMAT_VERSION}. Upgrade cdk-saga.`,
  );
}
