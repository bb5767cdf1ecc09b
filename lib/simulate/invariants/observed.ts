import { groupedBy } from '../../contract/data/grouped';
import type { Json, JsonObject } from '../../contract/data/json';
import type { Manifest } from '../../contract/manifest/manifest';
import type { Fact, FactBody } from '../../ledger/facts';
import type { RunState } from '../../ledger/fold';
import type { Snapshot } from '../../local/engine/snapshot';
import type { RunReport } from '../../view/report';
import type { Scenario, SimulatedFault } from '../faults/scenario';
import type { Play } from '../play';
import type { Stubs } from '../stand-ins/stubs';
import type { Traced } from '../trace';
import type { Effect } from '../world/world';
import type { WrittenGate } from '../written-gates';

/** A scenario's ending, and how it came about. */
export interface Observed {
  readonly manifest: Manifest;
  readonly stubs: Stubs;
  readonly input: Json;
  /** The overrides. */
  readonly vars: JsonObject;
  readonly gates: ReadonlyMap<string, WrittenGate>;
  readonly scenario: Scenario;
  readonly unfired: readonly SimulatedFault[];
  /** Whether any handler really ran. */
  readonly isReal: boolean;
  /** Both are absent if no run opened. */
  readonly report?: RunReport;
  readonly state?: RunState;
  readonly executions: readonly Snapshot[];
  readonly events: readonly Traced[];
  /** All but those of a `find`. */
  readonly calls: readonly Traced<'call'>[];
  readonly finds: readonly Traced<'call'>[];
  /** The calls of each step, and those of its undo or mitigation. */
  readonly callsByPath: ReadonlyMap<string, readonly Traced<'call'>[]>;
  readonly effects: readonly Effect[];
  readonly live: readonly Effect[];
  /** Facts of a type as they were written, each with its place among the events. */
  facts<Type extends FactBody['type']>(type: Type): readonly WrittenFact<Type>[];
}

export interface WrittenFact<Type extends FactBody['type']> {
  readonly fact: Fact & { readonly type: Type };
  readonly index: number;
}

export type Check = (observed: Observed) => Iterable<string>;

export function observe(play: Play, scenario: Scenario, ending: Pick<Observed, 'report' | 'state'>): Observed {
  const events = [...play.trace.events];
  const called = events.filter((event) => event.is === 'call');
  const calls = called.filter(({ phase }) => phase !== 'find');
  const written = events.filter((event) => event.is === 'fact');
  const facts = groupedBy(written, ({ fact }) => fact.type);
  return {
    manifest: play.manifest,
    stubs: play.setup.stubs,
    input: play.setup.input,
    vars: play.setup.vars,
    gates: play.setup.subject.gates,
    scenario,
    unfired: [...play.injector.unfired],
    isReal: play.setup.real.size > 0,
    report: ending.report,
    state: ending.state,
    executions: play.deployment.executions.map(({ data }) => data),
    events,
    calls,
    finds: called.filter(({ phase }) => phase === 'find'),
    callsByPath: groupedBy(calls, ({ path }) => path),
    effects: play.world.history.map((effect) => ({ ...effect })),
    live: play.world.live,
    facts: (type) => (facts.get(type) ?? []) as never,
  };
}
