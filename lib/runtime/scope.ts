import type { Cursor, LoopItem } from '../contract/events';
import { isTruthy } from '../contract/expression';
import { byteSize, type Json, type JsonObject } from '../contract/json';
import { MAX_CARRIED_BYTES } from '../contract/limits';
import { stepOf } from '../contract/lookup';
import type { Step, Template } from '../contract/manifest';
import { secretsIn } from '../contract/mask';
import { pathOf } from '../contract/paths';
import { FactKeys } from '../ledger/fact-keys';
import type { Boundary } from '../ledger/facts';
import { type Bindings, evaluate } from './expressions';
import { outputOf, readWithin } from './outputs';
import { openingOf, type Run } from './run';

/** Names in a cursor's cache. */
export const Known = {
  input: 'input',
  vars: 'vars',
  childInput: (path: string): string => `in:${path}`,
  output: (path: string): string => `out:${path}`,
} as const;

/** Hands a value on to later states, if it is small enough. The oldest outputs make room. */
export function carry(at: Cursor, name: string, value: Json, sensitive: readonly string[] = []): Cursor {
  const size = byteSize(value);
  // What rides in the cursor stays in Step Functions' history, where nobody can erase it.
  if (size > MAX_CARRIED_BYTES / 2 || secretsIn(value, sensitive).length > 0) return at;
  const known: JsonObject = { ...at.known, [name]: value };
  let excess = byteSize(known) - MAX_CARRIED_BYTES;
  for (const older of Object.keys(known).toSorted((a, b) => Number(b.includes(':')) - Number(a.includes(':')))) {
    if (excess <= 0) break;
    excess -= byteSize(known[older]) + older.length;
    delete known[older];
  }
  return { ...at, known };
}

type Place = Pick<Step, 'loops' | 'child'>;
export const TOP_LEVEL: Place = { loops: [] };

/** What expressions see from one place in a run: from the cursor where it has it, otherwise from the ledger. */
export class Scope {
  private readonly cache: Map<string, Json>;
  readonly indices: readonly number[];

  constructor(
    private readonly run: Run,
    private readonly place: Place,
    private readonly items: readonly LoopItem[],
    known: JsonObject = {},
  ) {
    this.cache = new Map(Object.entries(known));
    this.indices = items.map((item) => item.index);
  }

  /** `local` holds what only the caller knows: `$key`, `$output`, `$undoing`, `$failure`. */
  async evaluate(template: Template, local: Bindings = {}): Promise<Json | undefined> {
    const bindings = { ...local };
    for (const name of template.uses) {
      if (!(name in local)) bindings[name] = await this.variable(name, template);
    }
    return evaluate(template.value, bindings);
  }

  async holds(condition: Template | undefined, local?: Bindings): Promise<boolean> {
    return !condition || isTruthy(await this.evaluate(condition, local));
  }

  /** A `with`; without one, the saga's input, or the item inside a loop. */
  async inputFrom(template: Template | undefined, local?: Bindings): Promise<Json> {
    if (template) return (await this.evaluate(template, local)) ?? null;
    const positionOf = (id?: string): number => (id ? stepOf(this.run.manifest, id).position : -1);
    return positionOf(this.place.loops.at(-1)) > positionOf(this.place.child) ? this.item() : this.input();
  }

  async vars(): Promise<JsonObject> {
    return (await this.cached(Known.vars, async () => (await openingOf(this.run)).vars)) as JsonObject;
  }

  private async variable(name: string, template: Template): Promise<unknown> {
    if (name === 'input') return this.input();
    if (name === 'vars') return this.vars();
    if (name === 'run') return this.run.ref.id;
    if (name === 'item') return this.item();
    if (name === 'index') return this.indices[this.place.loops.length - 1];
    if (name !== 'steps') return undefined;
    return Object.fromEntries(await Promise.all(template.steps.map(async ([as, id]) => [as, await this.output(id)])));
  }

  private input(): Promise<Json> {
    if (!this.place.child) return this.cached(Known.input, async () => (await openingOf(this.run)).input);
    const path = this.pathOf(this.place.child);
    return this.cached(Known.childInput(path), () => this.entered(path));
  }

  private async item(): Promise<Json> {
    const depth = this.place.loops.length - 1;
    const { index, value } = this.items[depth] as LoopItem;
    if (value !== undefined) return value;
    const path = this.pathOf(this.place.loops[depth] as string);
    return ((await this.cached(`items:${path}`, () => this.entered(path))) as Json[])[index] ?? null;
  }

  private output(id: string): Promise<Json> {
    const step = stepOf(this.run.manifest, id);
    return this.cached(Known.output(this.pathOf(id)), async () =>
      outputOf(this.run.manifest, await readWithin(this.run, step, this.indices), step, this.indices),
    );
  }

  private async entered(path: string): Promise<Json> {
    return (await this.run.ledger.get<Boundary>(FactKeys.boundary(path, 'entered')))?.value ?? null;
  }

  private pathOf(id: string): string {
    return pathOf(stepOf(this.run.manifest, id), this.indices);
  }

  private async cached(name: string, read: () => Promise<Json>): Promise<Json> {
    if (!this.cache.has(name)) this.cache.set(name, await read());
    return this.cache.get(name) as Json;
  }
}
